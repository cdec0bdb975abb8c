#!/usr/bin/env python
"""Django's management commands. `hearth manage` does the same from an installed copy."""

import sys

from profiler_site.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "manage")
    main()
