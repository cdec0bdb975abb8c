"""compile_commands.json, and what a compiler's arguments say about includes. Nothing here runs a command."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import msgspec

from graphs.includes.paths import joined
from graphs.includes.sniffing import HEADERS, SOURCES
from hearth.errors import UnreadableInput
from hearth.inputs import Source
from hearth.jsons import read_json

VALUE_FLAG = re.compile(
    r"(-isystem|-iquote|-idirafter|-include(?!-)|-imacros|-external:I|-imsvc|-std[=:]|-FI|-[IDUx])(.*)"
)
MSVC = re.compile(r"(?i)(^|[\\/-])cl(\.exe)?$")
WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]")


class Command(msgspec.Struct):
    file: str
    directory: str = ""
    command: str = ""
    arguments: list[str] = []

    @property
    def path(self) -> str:
        return joined(joined("", self.directory), self.file)

    def words(self, read_file: Callable[[str], str | None]) -> list[str]:
        """The arguments, with those of any @file in its place."""
        words = []
        for word in self.arguments or self._split(self.command):
            listed = read_file(joined(self.directory, word[1:])) if word.startswith("@") else None
            words += [word] if listed is None else self._split(listed)
        return words

    def _split(self, text: str) -> list[str]:
        if WINDOWS_PATH.match(self.directory):
            text = re.sub(r'\\(?!")', "/", text)
        try:
            return shlex.split(text) if re.search(r"""["'\\]""", text) else text.split()
        except ValueError as error:
            raise UnreadableInput(f"The compile command for {self.file} cannot be split: {error}.") from error


@dataclass
class Flags:
    """Folders and files are as the command spells them."""

    quote_folders: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    system_folders: list[str] = field(default_factory=list)
    late_folders: list[str] = field(default_factory=list)
    forced: list[str] = field(default_factory=list)
    definitions: dict[str, str | None] = field(default_factory=dict)
    standard: str = ""
    language: str = ""
    others: list[str] = field(default_factory=list)


def read_commands(source: Source, warnings: list[str]) -> list[Command]:
    """Those for C and C++. Some tools also list assembly, resources and linking."""
    commands: list[Command] = read_json(source.read_utf8(), list[Command], "compile_commands.json", warnings)
    return [command for command in commands if command.file.endswith(SOURCES + HEADERS)]


def parse_flags(words: list[str]) -> Flags:
    flags = Flags(language="c++" if words and "++" in words[0] else "")
    lists = {
        **dict.fromkeys(("-isystem", "-external:I", "-imsvc"), flags.system_folders),
        **dict.fromkeys(("-include", "-imacros", "-FI"), flags.forced),
        "-iquote": flags.quote_folders,
        "-I": flags.folders,
        "-idirafter": flags.late_folders,
    }
    pending = _plain_words(words)
    for word in pending:
        if not (found := VALUE_FLAG.fullmatch(word)):
            flags.others.append(word)
            continue
        flag, value = found[1], found[2] or next(pending, "")
        if flag in lists:
            lists[flag].append(value)
        elif flag == "-D":
            flags.definitions.update([definition_of(value)])
        elif flag == "-U":
            flags.definitions[value] = None
        elif flag == "-x":
            flags.language = value
        else:
            flags.standard = value
    return flags


def definition_of(assignment: str) -> tuple[str, str]:
    """The name and definition that -D gives."""
    head, equals, body = assignment.partition("=")
    name, bracket, parameters = head.partition("(")
    return name.strip(), f"{bracket}{parameters} {body if equals else 1}"


def _plain_words(words: list[str]) -> Iterator[str]:
    is_msvc = bool(words and MSVC.search(words[0]))
    for word in words[1:]:
        if word.startswith("-Wp,"):
            yield from word.split(",")[1:]
        elif word not in ("-Xclang", "-Xpreprocessor"):
            yield "-" + word[1:] if is_msvc and re.match(r"/([IDU]|FI|std:|external:I)", word) else word
