import json

from profiler_site.cli.reading import BYTES_WORTH_A_PROCESS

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
