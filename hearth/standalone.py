"""A viewer and its data as one HTML file that works offline."""

import base64
import gzip
import html
import json
import re
import secrets
from collections.abc import Mapping
from string import Template

from hearth.reports import printable
from hearth.viewer_files import modules_of, static_text, stylesheets_of

PAGE = Template("""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'nonce-$nonce'; style-src 'nonce-$nonce'; img-src data: blob:; \
connect-src data:">
<title>$title</title><link rel="icon" href="data:,"><style nonce="$nonce">$styles</style>
<body class="fills-screen"><header class="answer"><h1>$title</h1></header>
<main class="viewer" id="viewer" data-module="$viewer"></main>
<script type="application/json" id="embedded-views">$views</script>
<script nonce="$nonce">"use strict";
const MODULES = {$modules};
const loadedModules = {};
const loadModule = (path) => (loadedModules[path] ??= MODULES[path]());
loadModule("hearth/start.js");
</script></body></html>
""")
IMPORT = re.compile(r'^import (?:(\{[^}]*\}) from )?("[^"]+");', re.MULTILINE)
EXPORT = re.compile(r"^export (?=(?:const|class|function|async function) (\w+))", re.MULTILINE)


def standalone_page(title: str, viewer: str, views: Mapping[str, bytes]) -> bytes:
    """`views` is keyed as the viewer asks: "NAME", or "NAME?a=1&b=2" with the parameters sorted by name."""
    sheets = ["hearth/tokens.css", "hearth/controls.css", *stylesheets_of(viewer)]
    embedded = {key: base64.b64encode(gzip.compress(view, 3, mtime=0)).decode() for key, view in views.items()}
    return PAGE.substitute(
        title=html.escape(printable(title.replace("`", ""))),
        nonce=secrets.token_urlsafe(),
        viewer=viewer,
        styles="\n".join(map(static_text, sheets)),
        views=json.dumps(embedded).replace("<", "\\u003c"),
        modules=",\n".join(f'"{path}": {_as_function(code)}' for path, code in modules_of(viewer).items()),
    ).encode()


def _as_function(module: str) -> str:
    """A function that gives the module's exports: browsers load one script far sooner than dozens of data: URLs.

    It knows named imports, `import()` and exported declarations, and no cycle of imports.
    """
    body = IMPORT.sub(lambda found: f"const {found[1] or '{}'} = await import({found[2]});", EXPORT.sub("", module))
    exports = ", ".join(EXPORT.findall(module))
    # The brackets tell the browser to compile it at once, rather than skim it first.
    return f"(async function () {{\n{body.replace('import(', 'loadModule(')}return {{ {exports} }};\n}})"
