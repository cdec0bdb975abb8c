"""Writes toolchain.json from this machine's g++, on Debian: `python -m graphs.includes.scan.make_toolchain`."""

import json
import re
import subprocess
from pathlib import Path

STANDARDS = ("c++17", "c++98", "c++11", "c++14", "c++20", "c++23", "c89", "c99", "c11", "c17", "c2x")
FLAGS = (
    "-O1 -O2 -O3 -Os -Og -Ofast -pthread -fopenmp -fno-exceptions -fno-rtti -ffast-math -ffreestanding -fcoroutines "
    "-funsigned-char -fsanitize=address -fsanitize=thread -msse3 -mssse3 -msse4.1 -msse4.2 -mavx -mavx2 -mfma -mf16c "
    "-mbmi -mbmi2 -maes -mpclmul -mpopcnt -mavx512f -mavx512bw -mavx512dq -mavx512vl "
    "-march=x86-64-v2 -march=x86-64-v3 -march=x86-64-v4"
)
# The macros of the system's headers that portable code tests, and the headers that stand for them all.
LIBRARY_MACRO = re.compile(
    r"__cpp_lib_\w+|__GLIBC\w*__|__GLIBC_PREREQ|__GNUC_PREREQ|_GLIBCXX_(RELEASE|HAS_GTHREADS|USE_CXX11_ABI)|CHAR_BIT"
    r"|(U?(CHAR|SHRT|INT|LONG|LLONG|INT\d+|INTPTR|INTMAX)|SCHAR|SIZE|PTRDIFF|WCHAR)_(MAX|MIN)|__U?INT64_C|__WORDSIZE"
    r"|_POSIX_(VERSION|THREADS|TIMERS|MONOTONIC_CLOCK|MAPPED_FILES)|(__)?(BYTE_ORDER|(BIG|LITTLE|PDP)_ENDIAN)"
)
LIBRARY_HEADERS = ("limits.h", "stdint.h", "unistd.h", "endian.h")
PACKAGES = ("libstdc++-{}-dev", "libgcc-{}-dev", "libc6-dev")
INNER_FOLDERS = ("bits/", "ext/pb_ds/", "pstl/", "parallel/", "gnu/", "finclude/")
TESTS = ("__has_builtin", "__has_attribute", "__has_cpp_attribute")


def output_of(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False).stdout


def preprocess(standard: str, *flags: str, text: str = "") -> str:
    return output_of("g++", f"-std={standard}", "-x", "c++" if "+" in standard else "c", *flags, "-", text=text)


def macros(standard: str, *flags: str, text: str = "") -> dict[str, str]:
    return dict(sorted(re.findall(r"#define (\w+)(.*)", preprocess(standard, "-dM", "-E", *flags, text=text))))


def changes(before: dict[str, str], after: dict[str, str]) -> dict[str, str | None]:
    return {name: after.get(name) for name in sorted(before | after) if before.get(name) != after.get(name)}


def library_macros(standard: str) -> dict[str, str]:
    headers = (*LIBRARY_HEADERS, "version") if "+" in standard else LIBRARY_HEADERS
    defined = macros(standard, text="".join(f"#include <{header}>\n" for header in headers))
    return {name: definition for name, definition in defined.items() if LIBRARY_MACRO.fullmatch(name)}


def feature_tests() -> dict[str, dict[str, int]]:
    """g++ lists no built-ins or attributes, so each word in its own binary is put to it."""
    binary = Path(output_of("g++", "-print-prog-name=cc1plus").strip()).read_bytes()
    words = {word.decode() for word in re.findall(rb"[a-z_][a-z0-9_]{2,50}(?=\0)", binary)}
    # The linker stores a word that ends another only once.
    words |= {word[start:] for word in words for start in range(len(word) - 2) if not word[start].isdigit()}
    names = sorted(word for word in words - macros("c++20").keys() if "ia32" not in word and "__has_inc" not in word)
    tests = {}
    for test in TESTS:
        asked = [name for name in names if name.startswith("__") == (test == "__has_builtin") and name.isidentifier()]
        text = "".join(f'#if {test}({name})\n"{name}" {test}({name})\n#endif\n' for name in asked)
        answers = re.findall(r'"(\w+)" (\d+)', preprocess("c++17", "-E", "-P", text=text))
        tests[test] = {name: int(value) for name, value in answers}
    return tests


def system_headers() -> list[str]:
    major = output_of("g++", "-dumpversion").strip()
    listed = output_of("dpkg", "-L", *(package.format(major) for package in PACKAGES)).splitlines()
    folder = re.compile(r".*?/include/(?:[\w-]+-linux-gnu/)?(?:c\+\+/\d+/)?")
    names = {folder.sub("", path, 1) for path in listed if folder.match(path) and Path(path).is_file()}
    return sorted(name for name in names if not name.startswith(INNER_FOLDERS))


def weights(headers: list[str]) -> tuple[list[int], dict[str, str]]:
    """The size of each file of the library, and per header a hexadecimal mask of the files that it reads."""
    places: dict[str, int] = {}
    masks = {}
    for header in headers:
        if "/" not in header or header.startswith("sys/"):
            read = re.findall(r"/\S+", preprocess("c++17", "-M", text=f"#include <{header}>\n"))
            masks[header] = f"{sum({1 << places.setdefault(path, len(places)) for path in read}):x}"
    return [Path(path).stat().st_size for path in places], masks


def main() -> None:
    base, headers = macros(STANDARDS[0]), system_headers()
    sizes, masks = weights(sorted(headers, key=lambda header: "." in header))
    tests = feature_tests()
    table = {
        "compiler": "g++ " + output_of("g++", "-dumpfullversion").strip(),
        "macros": base,
        "standards": {standard: changes(base, macros(standard)) for standard in STANDARDS},
        "extensions": changes(base, macros(STANDARDS[0].replace("c", "gnu"))),
        "flags": {flag: changes(base, macros(STANDARDS[0], flag)) for flag in FLAGS.split()},
        "library_macros": {standard: library_macros(standard) for standard in STANDARDS},
        "feature_tests": tests,
        "headers": headers,
        "file_sizes": sizes,
        "files_read": masks,
    }
    rows = ",\n".join(f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}" for key, value in table.items())
    Path(__file__).with_name("toolchain.json").write_text("{\n" + rows + "\n}\n")


if __name__ == "__main__":
    main()
