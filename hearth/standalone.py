"""A viewer and its data as one HTML file that works offline."""

import base64
import gzip
import html
import json
import posixpath
import re
import secrets
from collections.abc import Mapping
from importlib.resources import files
from string import Template

from hearth.reports import printable

RELATIVE_IMPORT = re.compile(r"""(\bfrom\s+|\bimport\s*\(?\s*)"(\.{1,2}/[^"]+\.js)\"""")
STYLESHEET_LIST = re.compile(r"^export const stylesheets = (\[[^\]]*\])", re.MULTILINE)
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
    modules = _modules_reached_from([viewer, "hearth/start.js"])
    sheets = ["hearth/tokens.css", "hearth/controls.css"]
    for code in modules.values():
        for listed in STYLESHEET_LIST.findall(code):
            sheets += re.findall(r'"([^"]+)"', listed)
    imports = {path: "data:text/javascript;base64," + _base64(code.encode()) for path, code in modules.items()}
    embedded = {key: _base64(gzip.compress(view, 3, mtime=0)) for key, view in views.items()}
    return PAGE.substitute(
        title=html.escape(printable(title.replace("`", ""))),
        nonce=secrets.token_urlsafe(),
        viewer=viewer,
        styles="\n".join(map(_static_text, dict.fromkeys(sheets))),
        views=json.dumps(embedded).replace("<", "\\u003c"),
        imports=json.dumps({"imports": imports}),
    ).encode()


def _modules_reached_from(pending: list[str]) -> dict[str, str]:
    """A module in a data: URL has no folder, so its relative imports become names in the import map."""
    modules: dict[str, str] = {}

    def by_name(found: re.Match[str]) -> str:
        pending.append(posixpath.normpath(posixpath.join(posixpath.dirname(path), found[2])))
        return f'{found[1]}"{pending[-1]}"'

    while pending:
        if (path := pending.pop()) not in modules:
            modules[path] = RELATIVE_IMPORT.sub(by_name, _static_text(path))
    return modules


def _static_text(path: str) -> str:
    return files(path.partition("/")[0]).joinpath(f"static/{path}").read_text("utf-8")


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
