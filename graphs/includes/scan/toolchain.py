"""What g++ knows before it reads a file: its macros, built-ins and headers. `make_toolchain` writes the table."""

from functools import cache
from importlib.resources import files

import msgspec

from graphs.includes.scan.macros import Definitions

DEFAULT_STANDARDS = {True: "gnu++17", False: "gnu17"}
STANDARD_ALIASES = {
    "c++03": "c++98",
    "c++0x": "c++11",
    "c++1y": "c++14",
    "c++1z": "c++17",
    "c++2a": "c++20",
    "c90": "c89",
    "c9x": "c99",
    "c1x": "c11",
    "c18": "c17",
}
BUILT_IN_NAMES = ("__has_include", "__has_include_next", "__FILE__", "__LINE__", "__COUNTER__", "__INCLUDE_LEVEL__")
SYSTEM_FOLDERS = ("bits/", "gnu/", "sys/", "linux/", "asm/", "asm-generic/", "pstl/")


class Toolchain(msgspec.Struct):
    compiler: str
    macros: dict[str, str]
    standards: dict[str, Definitions]  # this and the next two hold changes to `macros`
    extensions: Definitions
    flags: dict[str, Definitions]
    library_macros: dict[str, dict[str, str]]  # by standard
    feature_tests: dict[str, dict[str, int]]
    headers: frozenset[str]
    file_sizes: list[int]
    files_read: dict[str, str]  # per header, a hexadecimal mask over `file_sizes`

    def standard(self, named: str) -> str:
        """The table's name for a -std value. One that is newer than the table gets its latest."""
        strict = named.replace("gnu", "c")
        strict = STANDARD_ALIASES.get(strict, strict)
        return strict if strict in self.standards else "c++23" if "+" in strict else "c2x"

    def predefined(self, standard: str, flags: tuple[str, ...]) -> Definitions:
        definitions: Definitions = dict.fromkeys((*BUILT_IN_NAMES, *self.feature_tests, "__has_c_attribute"), "0")
        definitions |= self.macros | self.standards[self.standard(standard)]
        definitions |= self.extensions if standard.startswith("gnu") else {}
        for flag in flags:
            definitions |= self.flags.get(flag, {})
        return definitions

    def feature(self, test: str, name: str) -> int:
        if test == "__has_builtin":
            return self.feature_tests[test].get(name, 0)
        scope, _, attribute = name.replace(" ", "").rpartition("::")
        known = self.feature_tests.get(test, {}).get(attribute.strip("_"), 0)
        return known if not scope else int(known > 0 and scope.strip("_") == "gnu")

    def is_system(self, name: str) -> bool:
        return name in self.headers or name.startswith(SYSTEM_FOLDERS)

    def provides(self, name: str) -> bool:
        """Whether `__has_include` would find it on a plain Linux machine."""
        return name in self.headers or name.startswith("linux/")


@cache
def toolchain() -> Toolchain:
    return msgspec.json.decode(files("graphs.includes.scan").joinpath("toolchain.json").read_bytes(), type=Toolchain)
