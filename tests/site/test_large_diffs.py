import json
import os
import subprocess
import sys
import time

import psutil
import pytest

from profiler_site.cli.reading import BYTES_WORTH_A_PROCESS
from tests.conftest import ROOT

PADDING = "# a comment\n" * (BYTES_WORTH_A_PROCESS // 10)


def test_two_large_files_compare_as_small_ones_do(hearth, tmp_path):
    results = []
    for padding in ("", PADDING):
        (tmp_path / "base").write_text("main;old 3\nmain;work 2\nno count\n" + padding)
        (tmp_path / "head").write_text("main;work 9\n" + padding)
        results.append(json.loads(hearth("diff", tmp_path / "base", tmp_path / "head", "--format", "json").stdout))
    assert results[0]["functions"] == results[1]["functions"]
    assert (results[1]["base_total"], results[1]["head_total"], len(results[1]["warnings"])) == (5, 9, 1)


def test_a_large_base_that_cannot_be_read_is_named(hearth, tmp_path):
    (tmp_path / "base").write_text(PADDING)
    (tmp_path / "head").write_text("main;work 9\n" + PADDING)
    done = hearth("diff", tmp_path / "base", tmp_path / "head")
    assert done.returncode == 2
    assert done.stderr.startswith(f"hearth: {tmp_path / 'base'}: Found text in no known format")


@pytest.mark.skipif(os.cpu_count() == 1, reason="one processor reads both sides")
def test_the_second_process_ends_with_a_killed_command(tmp_path):
    (tmp_path / "both").write_text("main;work 9\n" + PADDING)
    command = [sys.executable, "-m", "profiler_site", "diff", tmp_path / "both", tmp_path / "both"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as running:
        while running.poll() is None and not psutil.Process(running.pid).children():
            time.sleep(0.005)
        running.kill()
        assert running.communicate(timeout=30)[0] == b""


def test_two_folders_compare(hearth, tmp_path):
    for side, includes in (("base", ""), ("head", '#include "b.h"\n')):
        (tmp_path / side).mkdir()
        (tmp_path / side / "a.c").write_text(includes + "int a;\n")
        (tmp_path / side / "b.h").write_text("int b;\n" * 1000)
    done = hearth("diff", tmp_path / "base", tmp_path / "head")
    assert (done.returncode, "a.c:1" in done.stdout) == (0, True), done.stderr
