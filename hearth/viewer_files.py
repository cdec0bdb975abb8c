"""The static files that a viewer needs: an offline export embeds them, and a page asks for them all at once."""

import posixpath
import re
from functools import cache
from importlib.resources import files

RELATIVE_IMPORT = re.compile(r"""(\bfrom\s+|\bimport\s*\(?\s*)"(\.{1,2}/[^"]+\.js)\"""")
STYLESHEET_LIST = re.compile(r"^export const stylesheets = (\[[^\]]*\])", re.MULTILINE)


@cache
def modules_of(viewer: str) -> dict[str, str]:
    """Code by static path. An embedded module has no folder, so relative imports become those paths."""
    modules: dict[str, str] = {}
    pending = [viewer, "hearth/start.js"]

    def by_name(found: re.Match[str]) -> str:
        pending.append(posixpath.normpath(posixpath.join(posixpath.dirname(path), found[2])))
        return f'{found[1]}"{pending[-1]}"'

    while pending:
        if (path := pending.pop()) not in modules:
            modules[path] = RELATIVE_IMPORT.sub(by_name, static_text(path))
    return modules


def stylesheets_of(viewer: str) -> list[str]:
    lists = [listed for code in modules_of(viewer).values() for listed in STYLESHEET_LIST.findall(code)]
    return list(dict.fromkeys(re.findall(r'"([^"]+)"', " ".join(lists))))


def static_text(path: str) -> str:
    return files(path.partition("/")[0]).joinpath(f"static/{path}").read_text("utf-8")
