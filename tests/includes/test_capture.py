import gzip
import json
import shutil
import subprocess

import pytest

from hearth.errors import UnreadableInput
from tests.includes.support import HEAVIER_SHOP, SHOP, database, edges, info, read, view, write


def captured(hearth, folder, files, *arguments, **command):
    write(folder, {**files, **database(folder, files, **command)})
    return hearth("includes", "capture", folder / "build/compile_commands.json", "-o", folder / "out", *arguments)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_capture_has_the_compilers_files_and_every_edge(hearth, tmp_path, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    files = {**SHOP, "forced.h": "#include <cstdint>\n"}
    flags = "-I../include -include ../forced.h"
    done = captured(hearth, tmp_path, files, compiler=compiler, flags=f"{flags} -MD -MF deps.d -Werror")
    assert (done.returncode, done.stderr) == (0, "")
    assert [path.name for path in (tmp_path / "build").iterdir()] == ["compile_commands.json"]
    model, scanned = read(tmp_path / "out"), read({**files, **database(tmp_path, files, flags=flags)})

    def own_lines(graph):
        return {
            (graph.place(site), graph.target(site))
            for site in range(len(graph.line))
            if not graph.external[graph.includer[site]]
        }

    assert own_lines(model.graph) == own_lines(scanned.graph)
    listed = subprocess.check_output(
        [compiler, *flags.split(), "-M", "../src/main.cpp"], cwd=tmp_path / "build", text=True
    )
    theirs = {
        (tmp_path / "build" / word).resolve()
        for word in listed.split()[1:]
        if word != "\\" and "stdc-predef" not in word
    }
    assert {(tmp_path / model.graph.paths[file]) for file in model.analysis.costs.reach(1)} == theirs
    assert len(edges(model)) > 2 * info(model)["files"]
    assert view(model, "source", select="src/tax.cpp")["text"] == SHOP["src/tax.cpp"]


def test_two_captures_name_the_line_with_its_size(hearth, need, tmp_path):
    need("g++")
    captured(hearth, tmp_path / "base", SHOP)
    captured(hearth, tmp_path / "head", HEAVIER_SHOP, "--no-source")
    assert b"SECRET_TEXT" not in gzip.decompress((tmp_path / "head/out").read_bytes())
    data = json.loads(hearth("diff", tmp_path / "base/out", tmp_path / "head/out", "--format", "json").stdout)
    assert data["headline"].startswith("`include/shop/item.h:3` now includes `<regex>`: ")
    assert data["causes"][0]["bytes"] > 1_000_000
    assert list(data["causes"][0]["headers"]) == ["src/cart.cpp", "src/main.cpp"]


def test_a_unit_that_fails_stops_the_capture_unless_told_to_go_on(hearth, need, tmp_path):
    need("g++")
    files = {"src/good.cpp": "", "src/bad.cpp": '#include "generated.h"\n'}
    done = captured(hearth, tmp_path, files)
    assert (done.returncode, (tmp_path / "out").exists()) == (2, False)
    assert "generated.h: No such file" in done.stderr
    assert captured(hearth, tmp_path, files, "--keep-going").returncode == 0
    assert "`src/bad.cpp`" in read(tmp_path / "out").warnings[0]


def test_a_damaged_capture_and_a_lone_database_say_what_to_do():
    capture = {"hearth_includes": 1, "compilers": [], "failed": [], "files": [], "sites": [], "units": [[3, []]]}
    with pytest.raises(UnreadableInput, match="damaged"):
        read(json.dumps(capture))
    with pytest.raises(UnreadableInput, match="hearth includes capture"):
        read(database("/x", SHOP)["build/compile_commands.json"])


def test_a_capture_whose_keys_were_sorted_reads():
    files = [{"path": "a.c", "size": 1}, {"path": "a.h", "size": 2}]
    capture = {"hearth_includes": 1, "compilers": [], "failed": [], "files": files}
    capture |= {"sites": [[0, 1, 1, '"a.h"']], "units": [[0, [0]]]}
    assert edges(read(json.dumps(capture, sort_keys=True, indent=2))) == {("a.c", "a.h")}
