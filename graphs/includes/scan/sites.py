"""Turns what the scanner finds, or fails to find, into the graph's files and sites."""

from graphs.includes.graph import GraphBuilder, Origin
from graphs.includes.paths import is_absolute, joined
from graphs.includes.scan.directives import is_header_name
from graphs.includes.scan.search import Found, Search
from graphs.includes.scan.toolchain import toolchain
from graphs.includes.scan.upload import Upload
from hearth.reports import quoted

LONGEST_NAME = 300


class Sites:
    def __init__(self, upload: Upload, builder: GraphBuilder) -> None:
        self.upload = upload
        self.builder = builder
        self.problems: dict[str, dict[str, None]] = {}  # by sentence, the places that have it

    def file(self, path: str) -> int:
        if path in self.builder.files:
            return self.builder.files[path]
        origin = Origin.BUNDLED if self.upload.is_bundled(path) else Origin.PROJECT
        return self.builder.file(path, origin, self.upload.sizes[path])

    def follow(self, search: Search, includer: Found, word: str, target: str, line: int) -> tuple[int, Found | None]:
        """The site, and the file if the upload holds it."""
        target = target[:LONGEST_NAME]
        found = search.find(target, includer, is_next=word == "include_next") if is_header_name(target) else None
        included = self.file(found.path) if found else self._missing(target, includer, line)
        return self.builder.site(self.file(includer.path), included, line, target), found

    def complain(self, problem: str, path: str, line: int) -> None:
        self.problems.setdefault(problem, {})[f"{path}:{line}"] = None

    def warnings(self) -> list[str]:
        return [
            f"{quoted(next(iter(places)))}{f' (and {len(places) - 1:,} more)' if len(places) > 1 else ''} {problem}."
            for problem, places in self.problems.items()
        ]

    def _missing(self, target: str, includer: Found, line: int) -> int:
        name = joined("", target[1:-1]) or target if is_header_name(target) else target
        if is_absolute(name) or joined(includer.folder, name).startswith("../"):
            self.complain("names a file outside the upload, which is not read", includer.path, line)
        origin = Origin.SYSTEM if toolchain().is_system(name) else Origin.UNRESOLVED
        return self.builder.file(f"<{name}>" if name in self.upload.sizes else name, origin)
