"""The build machine's paths as the upload's, by the suffixes that the two share."""

from collections import Counter
from collections.abc import Iterable

from graphs.includes.paths import joined, suffixes
from graphs.includes.scan.upload import Upload


class BuildPaths:
    def __init__(self, upload: Upload, known_files: Iterable[str]) -> None:
        self.upload = upload
        votes = Counter(pair for path in known_files if (pair := self._tops(path)))
        self.tops = [pair for pair, count in votes.most_common(8) if count * 10 >= max(votes.values())]

    def file(self, path: str) -> str | None:
        return next(filter(None, map(self.upload.archive.resolve, self._mapped(path))), None)

    def folder(self, path: str) -> str | None:
        return next((inner for inner in self._mapped(path) if inner in self.upload.folders), None)

    def _mapped(self, path: str) -> list[str]:
        inside = [
            joined(ours, (path + "/")[len(theirs) :]) for theirs, ours in self.tops if (path + "/").startswith(theirs)
        ]
        return [*inside, path.lstrip("/")]

    def _tops(self, path: str) -> tuple[str, str] | None:
        """A folder of the build machine, and the folder of the upload that is the same."""
        for suffix in suffixes(path):
            if suffix and (folders := self.upload.ending_in(suffix)):
                return path[: -len(suffix)], min(folders, key=len)
        return None
