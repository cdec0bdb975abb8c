"""Which file an include names. It asks only `resolve`, which for an upload knows nothing outside it."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from graphs.includes.paths import joined
from graphs.includes.scan.toolchain import toolchain
from graphs.includes.scan.upload import Upload

BESIDE = -1
Candidate = tuple[str, str]  # a folder, and the path that an include names in it


class Found(NamedTuple):
    path: str
    folder: str  # where its own quoted includes look first; through a link, that is the link's folder
    place: int | None  # its folder's place in the search, or BESIDE its includer; None for a root

    @classmethod
    def root(cls, path: str) -> "Found":
        return cls(path, posixpath.dirname(path), None)


class Guesser:
    """Stands in for the -I flags that nobody gave: any folder under which the name exists, the likeliest first."""

    def __init__(self, upload: Upload) -> None:
        self.upload = upload
        self.chosen: dict[str, None] = {}
        self._candidates: dict[str, list[Candidate]] = {}
        self._by_ancestor: dict[str, dict[tuple[str, ...], list[Candidate]]] = {}

    def candidates(self, target: str) -> list[Candidate]:
        if target not in self._candidates:
            self._candidates[target] = self._search(target)
        return self._candidates[target]

    def guess(self, target: str, includer: Found, skip: int) -> tuple[str, int] | None:
        """The path and its rank, once `skip` likelier ones are passed over."""
        candidates = self.candidates(target)
        ranked = self._nearest_first(target, includer.folder) if len(candidates) > 1 and not skip else candidates
        for rank, (folder, path) in enumerate(ranked):
            # A wrapper named after the header that it wraps does not mean itself.
            if rank >= skip and (path != includer.path or "/" in target):
                self.chosen[folder] = None
                return path, rank
        return None

    def _nearest_first(self, target: str, folder: str) -> Iterator[Candidate]:
        """By how many leading folders they share with `folder`. A large project has hundreds of config.h."""
        if target not in self._by_ancestor:
            self._by_ancestor[target] = defaultdict(list)
            for candidate in self.candidates(target):
                for ancestor in _ancestors(candidate[0]):
                    self._by_ancestor[target][ancestor].append(candidate)
        given = set()
        for ancestor in _ancestors(folder):
            for candidate in self._by_ancestor[target].get(ancestor, ()):
                if candidate not in given:
                    given.add(candidate)
                    yield candidate

    def _search(self, target: str) -> list[Candidate]:
        name = joined("", target[1:-1])
        prefix, _, rest = name.partition("/")
        if rest in self.upload.sizes and name not in self.upload.sizes and self._names_top(prefix):
            return [("..", rest)]
        folders = self.upload.ending_in(name)
        if target[0] == "<" and toolchain().is_system(name):
            folders = [folder for folder in folders if posixpath.basename(folder) == "include"]
        elif target[0] == "<" and not rest:
            folders = [folder for folder in folders if not self._is_namespace(folder)]
        folders.sort(key=lambda folder: (posixpath.basename(folder) != "include", folder.count("/"), folder))
        return [(folder, joined(folder, name)) for folder in folders]

    def _names_top(self, prefix: str) -> bool:
        is_own_name = prefix == self.upload.name and prefix not in self.upload.folders
        return is_own_name or prefix in self.upload.own_prefixes

    def _is_namespace(self, folder: str) -> bool:
        """include/shop/zlib.h is there to be called <shop/zlib.h>, and is not what <zlib.h> means."""
        return "include" in folder.split("/")[:-1] or "" in self.upload.system_folders or bool(self.upload.own_prefixes)


class Search:
    def __init__(
        self,
        resolve: Callable[[str], str | None],
        quote_folders: Sequence[str],
        angle_folders: Sequence[str],
        guesser: Guesser | None = None,
    ) -> None:
        self.resolve = resolve
        self.folders = [*quote_folders, *angle_folders]
        self.first_angle_folder = len(quote_folders)
        self.guesser = guesser
        self._settled: dict[tuple[str, int], Found | None] = {}  # answers that hold for any includer

    def find(self, target: str, includer: Found, *, is_next: bool = False) -> Found | None:
        """`target` has its quotes or angle brackets."""
        start = self.first_angle_folder if target[0] == "<" else 0
        if is_next and includer.place is not None:
            start = includer.place + 1
        elif (target[0] == '"' or target[1] == "/") and (
            beside := self._at(joined(includer.folder, target[1:-1]), BESIDE)
        ):
            return beside
        if (target, start) in self._settled:
            return self._settled[target, start]
        tries = (
            self._at(joined(self.folders[place], target[1:-1]), place) for place in range(start, len(self.folders))
        )
        found = next(filter(None, tries), None)
        if not found and self.guesser and (candidates := self.guesser.candidates(target)):
            guess = self.guesser.guess(target, includer, max(0, start - len(self.folders)))
            found = guess and self._at(guess[0], len(self.folders) + guess[1])
            if len(candidates) > 1 or "/" not in target:
                return found
        self._settled[target, start] = found
        return found

    def _at(self, path: str, place: int) -> Found | None:
        real = self.resolve(path)
        return None if real is None else Found(real, path.rpartition("/")[0], place)


def _ancestors(folder: str) -> list[tuple[str, ...]]:
    """From the folder itself up to the top."""
    parts = tuple(folder.split("/"))
    return [parts[:depth] for depth in range(len(parts), -1, -1)]
