"""Real inputs, against answers from other tools."""

import itertools
import json
import subprocess
import tarfile
from pathlib import Path

import pytest

from hearth.archives import Archive, folder_entries
from hearth.inputs import Source
from hearth.options import Options
from tests.includes.support import KIND, NO_OPTIONS, diff, drawn, edges, info, read, view

COMPILER_FOLDER = "usr/lib/gcc/x86_64-linux-gnu/12/include/"
CASES = ["armnn", "eigen-dense", "absl-map", "llvm-irbuilder", "boost-asio", "boost-variant"]


@pytest.fixture(scope="module")
def system():
    if not Path("/", COMPILER_FOLDER).is_dir():
        pytest.skip("g++ 12 is not installed")
    source = Source.from_bytes(b"")
    folders = (folder_entries(Path("/"), folder) for folder in ("usr/include/", COMPILER_FOLDER))
    source.archive = Archive(itertools.chain(*folders), strip_enclosing=False)
    return source


@pytest.mark.parametrize("name", CASES)
def test_files_and_edges_equal_gccs(shared, system, name):
    case = next(
        case for case in json.loads((shared / "includes/oracles.json").read_text())["cases"] if case["id"] == name
    )
    if not Path("/usr/include", case["root_file"]).exists():
        pytest.skip(f"{case['package']} is not installed")
    options = Options({"root": case["root"], "include": [flag[2:] for flag in case["flags"][1:]] or "usr/include"})
    model, literal = KIND.read(system, options), KIND.read(system, options.with_values(follow="all"))

    def own_edges(model):
        pairs = ((a.removeprefix("usr/include/"), b.removeprefix("usr/include/")) for a, b in edges(model))
        return {pair for pair in pairs if all(path.startswith(tuple(case["package_dirs"])) for path in pair)}

    files = case["gcc"]["files"]
    assert own_edges(model) == {(files[a], files[b]) for a, b in case["gcc"]["edges"]}
    assert len(own_edges(literal)) == case["counts"]["textual_edges"]
    # The C library is patched often, so its files are checked against the installed compiler.
    command = ["g++", *case["flags"], "-M", "-x", "c++", "-"]
    listed = subprocess.check_output(command, input=f"#include <{case['root']}>\n", text=True).split()
    theirs = {str(Path(word).resolve()) for word in listed if word.startswith("/") and "stdc-predef" not in word}
    assert {"/" + path for path in model.graph.paths} == theirs
    assert abs(info(model)["edges"] - case["counts"]["gcc_edges_with_system"]) <= abs(
        len(theirs) - case["counts"]["gcc_files_with_system"]
    )


@pytest.mark.parametrize("options", [{}, {"root": "main.cpp", "include": ["a", "b", "inc"]}])
def test_tricky_directives(shared, options):
    path = shared / "includes/tricky-directives.tar.gz"
    with tarfile.open(path) as tar:
        expected = json.load(tar.extractfile("tricky/expected.json"))
    assert edges(read(path, **options)) == set(map(tuple, expected["edges"]))


def test_the_demo_gives_its_known_answer(shared):
    answer = json.loads((shared / "includes/demo-answer.json").read_text())
    difference = diff(shared / "includes/demo-v1.tar.gz", shared / "includes/demo-v2.tar.gz")
    assert difference.headline() == "`include/shop/item.h:3` now includes `<regex>`: 93 more headers in 2 of 4 units."
    (cause,) = difference.data(NO_OPTIONS)["causes"]
    assert cause["headers"] == {unit: count for unit, count in answer["headers_added"].items() if count}
    for version, model in (("v1", difference.base), ("v2", difference.head)):
        counts = {unit["path"]: unit["headers"] for unit in info(model)["units"]}
        assert counts == {unit: facts["gcc_headers"] for unit, facts in answer[version].items()}
        assert {b for a, b in edges(model) if a.endswith("tax.h")} == {"include/shop/money.h"}


def test_arm_nns_drawing(shared):
    answer = json.loads((shared / "reference/armnn-runtime-includes.json").read_text())
    model, labels = read(shared / "reference/armnn-runtime-includes.svg"), [node["label"] for node in answer["nodes"]]
    data = info(model)
    assert edges(model) == {(labels[a], labels[b]) for a, b in answer["edges"]}
    assert (data["files"], data["edges"], data["external"], data["cycles"]) == (199, 532, 44, [])
    savings = [[row["file"], row["includes"], row["files"]] for row in data["savings"]]
    assert all(row in savings[:6] for row in answer["facts"]["files_lost_if_edge_cut"])
    page = view(model, "first")["drawing"]
    assert (len(drawn(model)["nodes"]), page["width"] <= 1440, page["height"] <= 900) == (40, True, True)


def test_arm_nns_maps(shared):
    answer = json.loads((shared / "reference/armnn-workload-includes.json").read_text())
    model = read(shared / "reference/armnn-workload-includes.map")
    assert {path for path in model.graph.paths if not path.startswith("(")} == {
        node["name"] for node in answer["nodes"]
    } - {None}
    assert (info(model)["files"], info(model)["edges"], info(model)["external"]) == (68, None, 31)
    difference = diff(*(shared / f"reference/armnn-memimport-{side}.map" for side in ("before", "after")))
    assert difference.headline() == "`ScatterNdLayer.hpp` added."
    assert info(read(shared / "includes/doxygen-1.18-cart.map"))["edges"] == 7
