from hearth.units import format_value
from tests.includes.support import (
    HEAVIER_SHOP,
    KIND,
    NO_OPTIONS,
    SHOP,
    check,
    database,
    diff,
    drawn,
    over_budget,
    read,
    totals,
    view,
    write,
)

ITEM, MONEY = "include/shop/item.h", "include/shop/money.h"
BIG = {"include/big/all.h": '#include "a.h"\n#include "b.h"\n', "include/big/a.h": " " * 90_000, "include/big/b.h": ""}


def with_line(files, path, line):
    return {**files, path: files[path] + line + "\n"}


def test_a_costly_include_is_named_with_its_cost():
    base = with_line({**SHOP, **BIG}, "src/main.cpp", "#include <big/a.h>")
    head = with_line(base, ITEM, "#include <big/all.h>")
    difference = diff(base, head)
    assert (
        difference.headline()
        == f"`{ITEM}:5` now includes `<big/all.h>`: up to 3 more headers in 2 of 3 units, 87.9 KiB in all."
    )
    assert difference.data(NO_OPTIONS)["causes"][0]["headers"] == {"src/cart.cpp": 3, "src/main.cpp": 2}
    assert (difference.culprits()[0].name, difference.culprits()[0].line) == (f"{ITEM}:5", 5)
    assert "bytes_included" in over_budget(base, head)
    assert "no longer includes `<big/all.h>`: up to 3 fewer headers" in diff(head, base).headline()


def test_sources_alone_name_a_new_library_and_say_that_its_cost_is_unknown():
    difference = diff(SHOP, HEAVIER_SHOP)
    assert difference.headline().startswith(f"`{ITEM}:3` now includes `<regex>`, in 2 of 3 units. Its cost is unknown")
    growth = totals(difference.head)["bytes_estimated"] - totals(difference.base)["bytes_estimated"]
    assert f"g++'s own would come to about {format_value(growth, 'bytes')}" in difference.headline()
    assert "g++" not in diff(SHOP, with_line(SHOP, ITEM, "#include <boost/asio.hpp>")).headline()
    data = difference.data(NO_OPTIONS)
    assert (data["added"], data["added_edges"], data["removed_edges"]) == (["regex"], [(ITEM, "regex")], [])


def test_budgets_catch_heavy_and_unknown_libraries_but_not_light_ones_or_edits():
    assert over_budget(SHOP, HEAVIER_SHOP) == {"bytes_estimated"}
    assert over_budget(SHOP, with_line(SHOP, ITEM, "#include <boost/asio.hpp>")) == {"bytes_estimated"}
    assert over_budget(SHOP, with_line(SHOP, ITEM, "#include <cstddef>")) == set()
    assert over_budget(SHOP, with_line(SHOP, ITEM, "int price();")) == set()


def test_a_comment_in_a_tiny_project_is_within_budget():
    assert check(SHOP, with_line(SHOP, MONEY, "// Money is held in cents.\n" * 20)).verdict == "unchanged"


def test_a_unit_that_comes_or_goes_is_neither_a_regression_nor_an_improvement():
    larger = {**SHOP, "src/new.cpp": "#include <regex>\n"}
    assert check(SHOP, larger).verdict == check(larger, SHOP).verdict == "unchanged"


def test_a_unit_that_comes_or_goes_hides_no_costly_include():
    added = {**HEAVIER_SHOP, "src/new.cpp": "#include <regex>\n#include <future>\n#include <filesystem>\n"}
    assert [culprit.name for culprit in check(SHOP, added).culprits][:1] == [f"{ITEM}:3"]
    assert diff(SHOP, added).headline().startswith(f"`{ITEM}:3` now includes `<regex>`")
    assert check({**SHOP, "src/old.cpp": added["src/new.cpp"]}, HEAVIER_SHOP).verdict == "regressed"


def test_sides_that_share_no_unit_compare_whole():
    assert check({"a.cpp": "#include <map>\n"}, {"b.cpp": "#include <regex>\n"}).verdict == "regressed"


def test_the_headline_gives_the_size_and_the_costliest_line():
    files = {"a.c": '#include "x.h"\n', "b.c": '#include "x.h"\n', "x.h": '#include "y.h"\n', "y.h": " " * 70}
    assert read(files).report(NO_OPTIONS).headline == "2 units read 200 B; `x.h:1` brings in 70.0%."


def test_a_new_cycle_is_caught_at_the_line_that_closes_it():
    base = {path: text for path, text in SHOP.items() if path != "src/tax.cpp"}
    head = with_line(base, MONEY, '#include "cart.h"')
    difference = diff(base, head)
    assert difference.headline() == f"`{MONEY}:4` now includes `include/shop/cart.h`, which closes a cycle of 3 files."
    assert difference.culprits()[0].name == f"{MONEY}:4"
    assert over_budget(base, head) == {"cycles", "files_in_cycles"}
    assert diff(head, head).data(NO_OPTIONS)["new_cycles"] == []


def test_a_moved_and_edited_file_is_not_a_removal_and_an_addition():
    head = {
        path.replace("shop/money", "core/cash"): text.replace("shop/money", "core/cash").replace('"money', '"core/cash')
        for path, text in SHOP.items()
    }
    head["include/core/cash.h"] += "int round();\n"
    difference = diff(SHOP, head)
    data = difference.data(NO_OPTIONS)
    assert data["added"] == data["removed"] == data["added_edges"] == data["removed_edges"] == []
    assert {"base": MONEY, "head": "include/core/cash.h", "fields": ["path", "bytes"]} in data["changed"]
    assert difference.headline() == f"`{MONEY}` moved to `include/core/cash.h`."


def test_an_include_that_a_macro_turns_on_is_the_cause():
    base = with_line({**SHOP, **BIG}, MONEY, "#ifdef ALL\n#include <big/all.h>\n#endif")
    base["src/main.cpp"] = "#define ALL\n" + base["src/main.cpp"]
    head = {**base, "src/tax.cpp": "#define ALL\n" + base["src/tax.cpp"]}
    assert (
        diff(base, head)
        .headline()
        .startswith(f"`{MONEY}:5` now includes `<big/all.h>`: 3 more headers in 1 of 3 units")
    )


def test_small_changes_are_called_what_they_are():
    assert diff(SHOP, SHOP).headline() == "No file or include was added or removed."
    assert diff(SHOP, SHOP).culprits() == []
    assert diff(SHOP, with_line(SHOP, ITEM, "int a;")).headline() == f"`{ITEM}` grew by 7 B in 2 of 3 units."
    assert "its units already read" in diff(SHOP, with_line(SHOP, ITEM, "#include <cstdint>")).headline()
    assert (
        diff(SHOP, {**SHOP, "src/new.cpp": "#include <map>\n"}).headline()
        == "`src/new.cpp` is a new unit, with 1 header."
    )


def test_the_drawing_holds_the_change_and_the_way_to_it():
    difference = diff(SHOP, HEAVIER_SHOP)
    picture = drawn(difference)
    assert {node["id"] for node in picture["nodes"]} == {
        "src/cart.cpp",
        "src/main.cpp",
        "include/shop/cart.h",
        ITEM,
        "regex",
    }
    assert [(edge["from"], edge["to"]) for edge in picture["edges"] if edge["change"]] == [(ITEM, "regex")]
    assert view(difference, "first")["is_diff"]
    assert "now includes <regex>" in view(difference, "panel", select=f"{ITEM}:3")["sections"][0]["links"][0]["label"]
    assert ["Change", "removed"] in view(diff(HEAVIER_SHOP, SHOP), "panel", select="regex")["facts"]


def test_a_shared_licence_does_not_make_two_files_one():
    licence = "".join(f"// Clause {number} of the licence.\n" for number in range(20))
    base = {"m.c": f'{licence}#include "old.h"\n', "old.h": f"{licence}int old();\n"}
    head = {"m.c": f'{licence}#include "new.h"\n', "new.h": f"{licence}int fresh();\n"}
    data = diff(base, head).data(NO_OPTIONS)
    assert (data["added"], data["removed"]) == (["new.h"], ["old.h"])


def test_the_way_to_a_trifle_in_a_library_is_not_drawn(hearth, need, tmp_path):
    need("g++")
    library = {"lib.h": "#ifdef MORE\n#include <trifle.h>\n#endif\n", "trifle.h": "int a;\n"}
    write(tmp_path / "library", library)
    models = []
    for side, first_line in (("base", ""), ("head", '#include "big.h"\n')):
        files = {"m.cpp": f"{first_line}#include <lib.h>\n", "big.h": "#define MORE\n" + " " * 90_000}
        top = tmp_path / side
        write(top, {**files, **database(top, files, flags=f"-I{tmp_path / 'library'}")})
        hearth("includes", "capture", top / "build/compile_commands.json", "--top", top, "-o", top / "out")
        models.append(read(top / "out"))
    difference = KIND.diff(*models, NO_OPTIONS)
    assert len(difference.changes.gains) == 2
    assert [edge["to"] for edge in drawn(difference)["edges"] if edge["from"] == "m.cpp"] == ["big.h"]
