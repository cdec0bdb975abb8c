"""Which files are the units, and with what flags: from the options, from compile_commands.json, or inferred."""

import posixpath
from dataclasses import dataclass
from pathlib import Path

from graphs.includes import sniffing
from graphs.includes.commands import Command, Flags, definition_of, parse_flags, read_commands
from graphs.includes.graph import GraphBuilder
from graphs.includes.paths import is_absolute, joined, suffixes
from graphs.includes.scan.build_paths import BuildPaths
from graphs.includes.scan.roots import inferred_roots
from graphs.includes.scan.search import Guesser, Search
from graphs.includes.scan.toolchain import DEFAULT_STANDARDS, toolchain
from graphs.includes.scan.upload import Upload
from graphs.includes.wording import listed
from hearth.errors import BadRequest
from hearth.options import Options
from hearth.reports import quoted


@dataclass(frozen=True)
class Settings:
    search: Search
    standard: str
    switches: tuple[str, ...]
    definitions: tuple[tuple[str, str | None], ...]
    forced: tuple[str, ...]


class Planner:
    def __init__(self, upload: Upload, options: Options, builder: GraphBuilder, local_top: Path | None) -> None:
        self.upload = upload
        self.options = options
        self.builder = builder
        self.local_top = local_top
        self.guesser: Guesser | None = None
        self.commands = self._commands()
        self.paths = BuildPaths(upload, (command.path for command in self.commands))
        self.given_folders = [found for name in options.all("include") if (found := self._folder(name)) is not None]
        self._searches: dict[tuple[tuple[str, ...], ...], Search] = {}

    def units(self) -> dict[str, Settings]:
        compiled: dict[str, Command] = {}
        for command in self.commands:
            if path := self.paths.file(command.path):
                compiled.setdefault(path, command)
        if absent := [command.file for command in self.commands if not self.paths.file(command.path)]:
            self.builder.warnings.append(f"compile_commands.json names files that the upload lacks: {listed(absent)}.")
        if not compiled and not self.given_folders:
            self.guesser = Guesser(self.upload)
        if given := self.options.all("root"):
            roots = list(dict.fromkeys(map(self._root, given)))
        else:
            roots = list(compiled) or self._inferred_roots()
        if compiled:
            self.builder.notes.append(f"{'Flags' if given else 'Units and flags'} are from compile_commands.json.")
        return {root: self._settings(root, compiled.get(root) or _nearest(root, compiled)) for root in roots}

    def _commands(self) -> list[Command]:
        name = "compile_commands.json"
        paths = [self.upload.archive.resolve(joined(folder, name)) for folder in self.upload.ending_in(name)]
        path = min(filter(None, paths), key=lambda path: path.count("/"), default=None)
        return read_commands(self.upload.archive.source(path), self.builder.warnings) if path else []

    def _settings(self, root: str, command: Command | None) -> Settings:
        flags = parse_flags(command.words(self._response_file)) if command else Flags()
        directory = joined("", command.directory) if command else ""

        def folders(spelled: list[str]) -> list[str]:
            return [inner for name in spelled if (inner := self.paths.folder(joined(directory, name))) is not None]

        system = [*folders(flags.system_folders), *self.upload.system_folders]
        # As in g++, naming a system folder with -I does not move it forward.
        own = [folder for folder in (*self.given_folders, *folders(flags.folders)) if folder not in system]
        is_cpp = not _is_c(root, flags)
        angle = [folder for folder in (*own, *system, *folders(flags.late_folders)) if is_cpp or "c++/" not in folder]
        definitions = {**flags.definitions, **dict(map(definition_of, self.options.all("define")))}
        return Settings(
            self._search(tuple(folders(flags.quote_folders)), tuple(dict.fromkeys(angle))),
            flags.standard if flags.standard and ("++" in flags.standard) == is_cpp else DEFAULT_STANDARDS[is_cpp],
            tuple(flag for flag in flags.others if flag in toolchain().flags),
            tuple(definitions.items()),
            tuple(self.paths.file(joined(directory, name)) or name for name in flags.forced),
        )

    def _search(self, quote: tuple[str, ...], angle: tuple[str, ...]) -> Search:
        if (quote, angle) not in self._searches:
            self._searches[quote, angle] = Search(self._resolve, quote, angle, self.guesser)
        return self._searches[quote, angle]

    def _resolve(self, path: str) -> str | None:
        """A path may go up and come back in by the top folder's name, as with `-I ..`."""
        if path in self.upload.sizes:
            return path
        return self.upload.archive.resolve(path.removeprefix(f"../{self.upload.name}/"))

    def _response_file(self, path: str) -> str | None:
        inner = self.paths.file(path)
        return self.upload.text(inner) if inner else None

    def _readings(self, given: str) -> list[str]:
        """What a path in an option may mean inside the upload."""
        path = joined("", given)
        readings = [path, *([joined("", path.partition("/")[2])] if path.split("/")[0] == self.upload.name else [])]
        if self.local_top and (local := Path(given).resolve()).is_relative_to(self.local_top.resolve()):
            readings.append(joined("", local.relative_to(self.local_top.resolve()).as_posix()))
        return readings + (suffixes(path)[1:] if is_absolute(path) else [])

    def _folder(self, given: str) -> str | None:
        if joined("", given) == "..":
            return ".."
        folder = next((path for path in self._readings(given) if path in self.upload.folders), None)
        if folder is None:
            self.builder.warnings.append(
                f"The include folder {quoted(given)} is not inside the upload, and is left out."
            )
        return folder

    def _root(self, given: str) -> str:
        path = joined("", given)
        holders = self.upload.ending_in(path) if path else []
        searched = [*self.given_folders, *self.upload.system_folders, *(holders if len(holders) == 1 else [])]
        for reading in (*self._readings(given), *(joined(folder, path) for folder in searched)):
            if root := self.upload.archive.resolve(reading):
                return root
        similar = [
            joined(folder, posixpath.basename(path)) for folder in self.upload.ending_in(posixpath.basename(path))
        ]
        hint = f" It holds {listed(similar)}." if similar else " Give its path from the upload's top."
        raise BadRequest(f"The root {quoted(given)} is not one file inside the upload.{hint}")

    def _inferred_roots(self) -> list[str]:
        search = self._search((), tuple(dict.fromkeys([*self.given_folders, *self.upload.system_folders])))
        roots, description = inferred_roots(self.upload, search)
        self.builder.notes.append(f"Inferred roots: {description}.")
        return roots


def _is_c(root: str, flags: Flags) -> bool:
    if flags.language:
        return flags.language in ("c", "c-header", "objective-c")
    return (
        root.endswith((".c", ".m")) if sniffing.is_source(root) else bool(flags.standard) and "++" not in flags.standard
    )


def _nearest(root: str, compiled: dict[str, Command]) -> Command | None:
    """A root with no command of its own borrows that of the file whose path is most like its own."""
    nearest = max(compiled, key=lambda path: len(posixpath.commonprefix([path, root])), default=None)
    return compiled[nearest] if nearest else None
