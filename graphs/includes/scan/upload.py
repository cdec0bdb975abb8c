"""The uploaded files as a compiler would see them: which are C or C++, and where their include folders are."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from graphs.includes import sniffing
from graphs.includes.scan.directives import Include, decode, literal_includes
from graphs.includes.scan.toolchain import toolchain
from hearth import limits
from hearth.archives import Archive
from hearth.errors import LimitExceeded

# A file that marks each of g++'s own folders, in the order in which it searches them.
SYSTEM_MARKERS = (
    "bits/stl_vector.h",
    "bits/c++config.h",
    "backward_warning.h",
    "stdint-gcc.h",
    "bits/libc-header-start.h",
    "stdc-predef.h",
)
FILES_SAMPLED = 200


class Upload:
    """`name` is that of its top folder, where it is known."""

    def __init__(self, archive: Archive, name: str) -> None:
        self.archive = archive
        self.name = archive.enclosing.rstrip("/") or name
        self.sizes = archive.sizes
        self._includes: dict[str, list[Include]] = {}

    def text(self, path: str) -> str:
        if self.sizes[path] > self._largest_file:
            raise LimitExceeded(f"{path}: {limits.SOURCE_FILE_BYTES.exceeded()}")
        return decode(self.archive.read(path))

    def includes(self, path: str) -> list[Include]:
        if path not in self._includes:
            self._includes[path] = literal_includes(self.text(path))
        return self._includes[path]

    def ending_in(self, suffix: str) -> list[str]:
        """The folders under which the relative path `suffix` names a file."""
        paths = self._by_name.get(suffix.rpartition("/")[2], ())
        return [path[: -len(suffix)].rstrip("/") for path in paths if path == suffix or path.endswith("/" + suffix)]

    def is_bundled(self, path: str) -> bool:
        """Whether it belongs to the compiler or the C library."""
        for folder in self.system_folders:
            name = path.removeprefix(folder + "/") if folder else path
            if (name != path or not folder) and ("c++/" in folder or toolchain().is_system(name)):
                return True
        return False

    @cached_property
    def system_folders(self) -> list[str]:
        found = (sorted(self.ending_in(marker), key=_natural_order) for marker in SYSTEM_MARKERS)
        return list(dict.fromkeys(folders[-1] for folders in found if folders))

    @cached_property
    def folders(self) -> set[str]:
        found = {""}
        for path in (*self.sizes, *(link + "/" for link in self.archive.links)):
            while (path := path.rpartition("/")[0]) not in found:
                found.add(path)
        return found

    @cached_property
    def code(self) -> list[str]:
        """The files that could be roots. Any file at all can be included."""
        paths = list(sniffing.code_files(self.archive))
        own = [path for path in paths if "CMakeFiles/" not in path and not self.is_bundled(path)]
        return own or paths

    @cached_property
    def own_prefixes(self) -> set[str]:
        """What includes call the top folder, when the upload is `boost/` itself and they say <boost/any.hpp>."""
        hits: dict[str, set[str]] = defaultdict(set)
        named: Counter[str] = Counter()
        sample = self.code[:: len(self.code) // FILES_SAMPLED + 1]
        for name in {include.target[1:-1] for path in sample for include in self.includes(path)}:
            prefix, _, rest = name.partition("/")
            named[prefix] += 1
            if rest in self.sizes and prefix not in self.folders and not toolchain().is_system(name):
                hits[prefix].add(rest)
        return {prefix for prefix, names in hits.items() if len(names) >= max(3, named[prefix] * 0.75)} - {".", ".."}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in (*self.sizes, *filter(self.archive.resolve, self.archive.links)):
            paths[path.rpartition("/")[2]].append(path)
        return paths

    @cached_property
    def _largest_file(self) -> int:
        return limits.SOURCE_FILE_BYTES.value


def _natural_order(path: str) -> list[str]:
    return [part.zfill(8) for part in re.split(r"(\d+)", path)]
