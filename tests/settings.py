"""The real settings on a throw-away data folder, for tests that run in this process and for mypy."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("HEARTH_") or name in ("DATABASE_URL", "REDIS_URL")]:
    del os.environ[name]
os.environ["HEARTH_DATA"] = tempfile.mkdtemp(prefix="hearth-tests-")
atexit.register(shutil.rmtree, os.environ["HEARTH_DATA"], ignore_errors=True)

from profiler_site.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
