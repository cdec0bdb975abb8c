import os

import pytest


@pytest.fixture
def profile(tmp_path):
    (tmp_path / "cpu").write_text("main;work 9\n")
    return tmp_path / "cpu"


def _pipe_with_no_reader():
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, 1)


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_a_closed_pipe_is_no_regression(hearth, profile, output_format):
    done = hearth("check", profile, "--baseline", profile, "--format", output_format, preexec_fn=_pipe_with_no_reader)
    assert (done.returncode, done.stderr) == (2, "")


def test_render_needs_no_stdout(hearth, profile, tmp_path):
    done = hearth("render", profile, "-o", tmp_path / "out.folded", preexec_fn=lambda: os.close(1))
    assert (done.returncode, (tmp_path / "out.folded").read_text()) == (0, "main;work 9\n")
