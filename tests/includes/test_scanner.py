import json

import pytest

from hearth.errors import BadRequest
from tests.includes.support import SHOP, database, edges, info, read, tar_of, write

YES = '#include "yes.h"\n'
NO = '#include "no.h"\n'


def reached(text, **options):
    return {included for _, included in edges(read({"main.cpp": text, "yes.h": "", "no.h": ""}, **options))}


@pytest.mark.parametrize(
    "text",
    [
        f"// {NO}{YES}",
        f"/*\n{NO}*/ {YES}",
        f"// continued \\\n{NO}{YES}",
        f'auto text = u8R"x(\n)"\n{NO})x";\n{YES}',
        f'auto glob = "dir/*";\n{YES}// */\n',
        f"int n = 1'000; /* it's\n{NO}*/\n{YES}",
        f"char quote = '\"'; /*\n{NO}*/\n{YES}",
        f'auto FOOR"(";\n{YES}',
        f"#if 0\nit's prose\n{NO}#else\n{YES}#endif\n",
        f"int x; {NO}{YES}",
        '  #  /* a\nb */ include/**/"yes.h" // c\n',
        '#inc\\\nlude \\ \n"yes.h"',
        '#import "yes.h"\n',
        f"#define A /*\n{NO}*/ 1\n#if A\n{YES}#endif\n",
        f"#ifdef A\n{NO}#elifndef A\n{YES}#else\n{NO}#endif\n",
        f'#define A 1\n#pragma push_macro("A")\n#undef A\n#pragma pop_macro("A")\n#if A\n{YES}#endif\n',
        "#define S(x) #x\n#define T(x) S(x)\n#define N(a, ...) T(a##__VA_ARGS__.h)\n#include N(y, es)\n",
        f'#if __has_include(<optional>) && !__has_include(<absent.h>) && __has_include("no.h")\n{YES}#endif\n',
        f"#if __has_builtin(__is_same) && __has_cpp_attribute(gnu::cold) && !__has_attribute(none)\n{YES}#endif\n",
        f"#if __GNUC__ >= 12 && __cplusplus == 201703L && defined __linux__ && !defined(_WIN32)\n{YES}#endif\n",
        f"#if !defined(QT_VERSION) || QT_VERSION < QT_VERSION_CHECK(5, 0, 0)\n{YES}#endif\n",
        f"#endif\n#else\n#if 1\n{YES}",
    ],
)
def test_only_the_real_include_is_followed(text):
    assert reached(text) == {"yes.h"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_however_the_file_is_saved(encoding, line_end):
    text = f"#define A \\\n é\n/* é\n*/\n{YES}".replace("\n", line_end)
    assert read({"main.cpp": text.encode(encoding), "yes.h": ""}).graph.line.tolist() == [5]


def test_follow_all_ignores_conditions_but_not_comments():
    assert reached(f"#if 0\n{YES}#endif\n// {NO}", follow="all") == {"yes.h"}


def test_defines_are_applied():
    text = f"#if ON && LEVEL == 3 && TWICE(2) == 4\n{YES}#endif\n"
    assert reached(text, define=["ON", "LEVEL=3", "TWICE(x)=x*2"]) == {"yes.h"}


def test_a_missing_system_header_still_defines_its_limits():
    assert reached(f"#include <climits>\n#if INT_MAX > 65535\n{YES}#endif\n") == {"climits", "yes.h"}


def test_include_next_resumes_after_the_current_folder():
    files = {"m.c": "#include <w.h>", "a/w.h": "#include_next <w.h>", "b/w.h": "#include_next <w.h>", "c/w.h": ""}
    assert edges(read(files, include=["b", "a", "c"])) == {("m.c", "b/w.h"), ("b/w.h", "a/w.h"), ("a/w.h", "c/w.h")}


def test_roots_and_folders_are_inferred_and_named():
    data = info(read(SHOP))
    assert [unit["path"] for unit in data["units"]] == ["src/cart.cpp", "src/main.cpp", "src/tax.cpp"]
    assert (data["files"], data["edges"], data["external"], data["unresolved"]) == (8, 8, 2, [])
    assert "Inferred include folders: `include`." in data["notes"]
    assert "Inferred roots: the 3 source files." in data["notes"]


def test_headers_alone_start_from_those_that_nothing_includes():
    files = {
        "lib/Top": '#include "a.h"\n',
        "lib/a.h": "",
        "x.h": '#include "y.h"\n',
        "y.h": '#include "x.h"\n',
        "LICENSE": "#1",
    }
    assert read(files, follow="all").graph.paths == ["lib/Top", "lib/a.h", "x.h", "y.h"]


def test_a_library_is_found_under_the_name_of_its_own_folder():
    model = read(tar_of({"lib/a.h": "#include <lib/sub/b.h>", "lib/sub/b.h": ""}), root="lib/a.h")
    assert edges(model) == {("a.h", "sub/b.h")}


def test_a_guess_never_takes_a_namesake_for_a_system_or_library_header():
    files = {"m.cpp": "#include <time.h>\n#include <zlib.h>\n", "util/time.h": "", "include/app/zlib.h": ""}
    data = info(read(files))
    assert (data["external"], data["unresolved"]) == (2, ["zlib.h"])


def test_a_guess_prefers_the_nearest_file():
    files = {f"{part}/{name}": text for part in "ab" for name, text in (("src/m.c", '#include "c.h"'), ("inc/c.h", ""))}
    assert edges(read(files)) == {("a/src/m.c", "a/inc/c.h"), ("b/src/m.c", "b/inc/c.h")}


def test_compile_commands_give_each_unit_its_own_flags():
    commands = [
        {
            "directory": "/ci/app/out",
            "file": "/ci/app/a.cpp",
            "arguments": ["c++", "-I", "/ci/app/x", "-DON", "-std=c++20"],
        },
        {"directory": "/ci/app/out", "file": "../b.c", "command": "cc @flags.rsp -include ../forced.h -c ../b.c"},
    ]
    text = (
        "#if ON && __cplusplus > 201703\n#include <on.h>\n#elif !defined __cplusplus && FORCED\n#include <on.h>\n#endif"
    )
    files = {"a.cpp": text, "b.c": text, "unbuilt.cpp": "", "x/on.h": "", "y/on.h": "", "forced.h": "#define FORCED 1"}
    model = read({**files, "out/compile_commands.json": json.dumps(commands), "out/flags.rsp": "-isystem ../y"})
    assert edges(model) == {("a.cpp", "x/on.h"), ("b.c", "y/on.h"), ("b.c", "forced.h")}
    assert "No unit reaches 1 file: `unbuilt.cpp`." in model.graph.notes


def test_commands_from_windows_are_understood():
    command = {
        "directory": "C:\\app\\out",
        "file": "C:\\app\\a.cpp",
        "command": "cl.exe /IC:\\app\\x /DON /c C:\\app\\a.cpp",
    }
    files = {
        "a.cpp": "#if ON\n#include <s\\on.h>\n#endif",
        "x/s/on.h": "",
        "compile_commands.json": json.dumps([command]),
    }
    assert edges(read(files)) == {("a.cpp", "x/s/on.h")}


def test_a_folder_and_its_archive_agree(tmp_path):
    files = {**SHOP, **database("/elsewhere/shop", SHOP)}
    packed = tar_of({f"./shop-1.0/{path}": text for path, text in files.items()})
    assert info(read(write(tmp_path, files))) == info(read(packed))


def test_a_link_and_its_target_are_one_file():
    files = {"m.c": '#include "inc/a.h"\n#include "real/a.h"\n', "real/a.h": "#pragma once\n"}
    assert read(tar_of(files, {"inc": "real"})).graph.paths == ["m.c", "real/a.h"]


def test_a_root_that_is_absent_is_refused_with_a_hint():
    with pytest.raises(BadRequest, match=r"It holds `src/main\.cpp`"):
        read(SHOP, root="lib/main.cpp")


def test_each_of_many_namesakes_is_found_by_the_source_nearest_it():
    headers = {f"part{n}/include/config.h": "" for n in range(1000)}
    sources = {f"part{n}/src/main.c": '#include "config.h"\n' for n in range(1000)}
    assert edges(read(headers | sources)) == set(zip(sources, headers, strict=True))
