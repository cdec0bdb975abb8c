import json

import pytest

from tests.history.profiles import PROGRAM, SLOW, folded, hlo, noisy


@pytest.fixture
def files(tmp_path):
    for number in range(6):
        (tmp_path / f"base{number}.folded").write_text(folded(noisy(PROGRAM, number)))
    (tmp_path / "slow.folded").write_text(folded(noisy(SLOW, 9)))
    return sorted(tmp_path.iterdir())


def test_a_regression_exits_1_and_reaches_the_step_summary(hearth, files, tmp_path):
    summary = tmp_path / "summary.md"
    done = hearth(
        "check", files[-1], "--baseline", *files, "--format", "json", env={"GITHUB_STEP_SUMMARY": str(summary)}
    )
    verdict = json.loads(done.stdout)
    assert (done.returncode, verdict["culprits"][0]["name"]) == (1, "score")
    assert len(verdict["artifacts"][0]["baseline"]) == 6
    assert summary.read_text().startswith("**Regressed in `slow.folded`: `score` adds")


def test_too_little_baseline_exits_0(hearth, files):
    done = hearth("check", files[-1], "--baseline", files[0], "--baseline", files[1])
    assert (done.returncode, done.stdout.split()[0]) == (0, "Inconclusive")


def test_an_unreadable_file_is_an_error(hearth, files):
    files[-1].write_bytes(b"\0\1\2")
    done = hearth("check", files[-1], "--baseline", *files[:-1], "--format", "json")
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (2, "error")
    assert "slow.folded" in done.stderr


def test_an_exact_kind_needs_one_baseline(hearth, tmp_path):
    for copies in (1, 2):
        (tmp_path / f"{copies}.hlo").write_bytes(hlo(copies))
    arguments = ("check", tmp_path / "2.hlo", "--baseline", tmp_path / "1.hlo")
    assert hearth(*arguments).returncode == 1
    assert "takes no budget" in hearth(*arguments, "--budget", "flop=3").stderr


def test_the_corpus_meets_its_goals(shared, tmp_path):
    import tarfile

    from benchmarks.check import detection

    with tarfile.open(shared / "history/runs.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    results = detection(tmp_path, shared / "history/manifest.json")
    flagged, right = (
        {group: sum(row[n] for row in rows) / len(rows) for group, rows in results.items()} for n in (0, 1)
    )
    assert flagged["unchanged"] <= 0.04
    assert flagged["renames and speed-ups"] <= 1 / 24
    assert flagged["one function adds 10%"] >= 0.8
    assert right["one function adds 10%"] >= 0.9
    assert {rates[group] for rates in (flagged, right) for group in ("one function adds 25%", "a new function")} == {1}
