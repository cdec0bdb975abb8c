"""Which files are the units, when neither an option nor compile_commands.json says."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from graphs.includes.scan.search import Found, Search
from graphs.includes.scan.upload import Upload
from graphs.includes.sniffing import is_source
from hearth.units import plural

# Sources that reach fewer of the headers than this are strays in a library of headers.
LEAST_SHARE_REACHED = 0.1
FEW_HEADERS = 10


def inferred_roots(upload: Upload, search: Search) -> tuple[list[str], str]:
    """The roots, and words for them."""

    @cache
    def onward(path: str) -> list[str]:
        file = Found.root(path)
        found = (search.find(target, file) for _, target, _ in upload.includes(path))
        return [other.path for other in found if other and other.path != path]

    sources = [path for path in upload.code if is_source(path)]
    headers = [path for path in upload.code if not is_source(path)]
    needed = max(0, math.ceil(LEAST_SHARE_REACHED * (len(headers) - FEW_HEADERS)))
    reached_headers = filter(set(headers).__contains__, _walk(sources, onward, set()))
    if sources and len(list(islice(reached_headers, needed))) == needed:
        return sources, f"the {plural(len(sources), 'source file')}"
    included = {other for path in _walk(upload.code, onward, set()) for other in onward(path)}
    tops = [header for header in headers if header not in included]
    reached = set(_walk(sources + tops, onward, set()))
    # What is left is included only from within a cycle, or from below one.
    for header in headers:
        if header not in reached:
            tops.append(header)
            reached.update(_walk([header], onward, reached))
    also = f", and the {plural(len(sources), 'source file')}" if sources else ""
    return sources + tops, f"the {plural(len(tops), 'header')} that nothing includes{also}"


def _walk(starts: list[str], onward: Callable[[str], list[str]], seen: set[str]) -> Iterator[str]:
    """The files that `starts` lead to, but for those in `seen`, which gains them. It reads no more than is asked."""
    pending = list(starts)
    seen.update(starts)
    for path in pending:
        yield path
        for other in onward(path):
            if other not in seen:
                seen.add(other)
                pending.append(other)
