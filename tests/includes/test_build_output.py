import gzip
import subprocess

import pytest

from hearth.kinds import Match
from tests.includes.samples import DEPFILE, DOT, GCC_LOG, NEW_MAP, trace
from tests.includes.support import HEAVIER_SHOP, KIND, NO_OPTIONS, SHOP, diff, edges, info, read, source_of, write

STRING, CSTDINT = "/usr/include/c++/12/string", "/usr/include/c++/12/cstdint"


@pytest.mark.parametrize(
    ("given", "match"),
    [
        *((text, Match.SURE) for text in (GCC_LOG, DEPFILE, DOT, NEW_MAP, SHOP, "#pragma once\n", {"a.d": DEPFILE})),
        (gzip.compress(GCC_LOG.encode("utf-16")), Match.SURE),
        (trace(False), Match.ALSO),
        ({"module.txt": "HloModule m\n", "module.ll": "; #include <a.h>\n"}, Match.NO),
        ("main;work 3\n", Match.NO),
        ("# Notes\n. /opt/tools/env.sh\n", Match.NO),
        ('digraph "Shape" { Node1 [label="Shape",URL="$classShape.html"]; }', Match.NO),
    ],
)
def test_inputs_are_recognised_by_content(given, match):
    assert KIND.recognise(source_of(given)) == match


@pytest.mark.parametrize("prefix", ["", "2026-01-02T03:04:05.6789Z "])
def test_a_log_gives_its_units_and_no_savings(prefix):
    model = read("".join(prefix + line + "\r\n" for line in GCC_LOG.splitlines()))
    data = info(model)
    assert data["units"] == [{"path": "src/cart.cpp", "headers": 6}, {"path": "src/tax.cpp", "headers": 2}]
    assert ("include/shop/item.h", STRING) in edges(model)
    assert (data["external"], data["savings"], model.analysis.costs.saved_files.any()) == (3, None, False)
    assert len(data["warnings"]) == 1
    assert "no saving is computed" in data["warnings"][0]


def test_mixed_lines_of_parallel_compilers_are_named():
    assert "Parallel compilers" in " ".join(read(". a/a.h\n... a/c.h\n").warnings)


def test_a_depfile_has_files_and_no_edges():
    model = read(DEPFILE)
    assert (info(model)["files"], info(model)["edges"]) == (4, None)
    assert "include/shop/money.h" in model.graph.paths


@pytest.mark.parametrize("in_pairs", [False, True])
def test_a_trace_gives_parse_times_and_nothing_to_gate_on(in_pairs):
    model = read(trace(in_pairs))
    seconds = dict(zip(model.graph.paths, model.graph.parse_seconds.tolist(), strict=True))
    assert seconds == {"(source file)": 0, CSTDINT: 0.003, "include/shop/money.h": 0.005}
    assert not {total.name for total in model.summarise(NO_OPTIONS).totals} & KIND.budgets.keys()


def test_sources_keep_their_edges_and_take_libraries_from_the_log():
    model = read({**SHOP, "build/make.log": GCC_LOG, "build/tax.json": trace(False)})
    skipped_in_the_log = {("include/shop/cart.h", "include/shop/money.h"), ("include/shop/money.h", CSTDINT)}
    assert edges(model) >= {*skipped_in_the_log, ("include/shop/item.h", STRING), (STRING, CSTDINT)}
    assert "string" not in model.graph.paths
    assert not any(row["includes"].startswith("/usr") for row in info(model)["savings"])
    assert model.graph.parse_seconds[model.graph.paths.index("include/shop/money.h")] == 0.005


def test_a_trace_times_a_header_that_the_sources_only_name():
    model = read({**SHOP, "build/tax.json": trace(False)})
    assert model.graph.parse_seconds[model.graph.paths.index("cstdint")] == 0.003


@pytest.mark.parametrize("flag", ["-H", "-MD"])
@pytest.mark.parametrize("with_sources", [True, False])
def test_real_output_counts_what_the_compiler_counts(need, tmp_path, flag, with_sources):
    sides, counts = [], []
    for name, files in (("base", SHOP), ("head", HEAVIER_SHOP)):
        folder = write(tmp_path / name, files)
        command = [need("g++"), "-Iinclude", "-E", flag, "src/cart.cpp", "-o", "cart.ii"]
        log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
        output = {"out/cart.txt": log} if log else {"out/cart.d": (folder / "cart.d").read_text()}
        counts.append(len(set(subprocess.check_output([*command[:2], "-M", "src/cart.cpp"], cwd=folder).split())))
        sides.append({**files, **output} if with_sources else output)
    difference = diff(*sides, **({"root": "src/cart.cpp"} if with_sources else {}))
    assert len(difference.data(NO_OPTIONS)["added"]) == counts[1] - counts[0]
    if with_sources or flag == "-H":
        assert f"/regex`: {counts[1] - counts[0]} more headers." in difference.headline().replace("<regex>", "/regex")
