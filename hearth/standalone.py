"""A viewer and its data as one HTML file that works offline."""

import base64
import gzip
import html
import json
import secrets
from collections.abc import Mapping
from string import Template

from hearth.reports import printable
from hearth.viewer_files import modules_of, static_text, stylesheets_of

PAGE = Template("""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'nonce-$nonce' data:; style-src 'nonce-$nonce'; img-src data: blob:; \
connect-src data:">
<title>$title</title><link rel="icon" href="data:,"><style nonce="$nonce">$styles</style>
<body class="fills-screen"><header class="answer"><h1>$title</h1></header>
<main class="viewer" id="viewer" data-module="$viewer"></main>
<script type="application/json" id="embedded-views">$views</script>
<script type="importmap" nonce="$nonce">$imports</script>
<script type="module" nonce="$nonce">import "hearth/start.js";</script></body></html>
""")


def standalone_page(title: str, viewer: str, views: Mapping[str, bytes]) -> bytes:
    """`views` is keyed as the viewer asks: "NAME", or "NAME?a=1&b=2" with the parameters sorted by name."""
    modules, sheets = modules_of(viewer), ["hearth/tokens.css", "hearth/controls.css", *stylesheets_of(viewer)]
    imports = {path: "data:text/javascript;base64," + _base64(code.encode()) for path, code in modules.items()}
    embedded = {key: _base64(gzip.compress(view, 3, mtime=0)) for key, view in views.items()}
    return PAGE.substitute(
        title=html.escape(printable(title.replace("`", ""))),
        nonce=secrets.token_urlsafe(),
        viewer=viewer,
        styles="\n".join(map(static_text, sheets)),
        views=json.dumps(embedded).replace("<", "\\u003c"),
        imports=json.dumps({"imports": imports}),
    ).encode()


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
