import json

from hearth.history.models import Alert
from hearth.runs.models import StoredSummary
from hearth.summary import Summary
from tests.history.profiles import PROGRAM, SLOW, hlo


def baseline(verdict):
    return [run["commit"] for run in verdict["artifacts"][0]["baseline"]]


def test_it_names_the_culprit_and_links_to_the_difference(commit, check, person, project):
    for number in range(1, 7):
        commit(number, wait=False)
    run = commit(8, SLOW, pull_request="4", branch="topic")
    verdict = check(run)
    assert (verdict["verdict"], verdict["culprits"][0]["name"]) == ("regressed", "score")
    assert baseline(verdict) == ["c6", "c5", "c4", "c3", "c2", "c1"]
    url = verdict["artifacts"][0]["url"]
    assert url.startswith("http://testserver/artifacts/")
    assert url.endswith("#select=score&compare=share")
    panel = person(project, "viewer").get(f"/runs/{run.public_id}/verdict/").text
    assert url.removeprefix("http://testserver").replace("&", "&amp;") in panel
    assert "Leave this run out" not in panel


def test_a_culprit_is_placed_within_the_checkout_and_told_from_its_namesakes(commit, check):
    def placed(stacks):
        return {stack.replace("score", "score (/build/app/rank.py:9)"): weight for stack, weight in stacks.items()}

    commit(1, placed(PROGRAM), pull_request="1", checkout="/fork")
    for number in range(2, 8):
        commit(number, placed(PROGRAM), wait=False, checkout="/build/app")
    verdict = check(commit(8, placed(SLOW)))
    assert verdict["culprits"][0]["repository_path"] == "rank.py"
    assert verdict["artifacts"][0]["url"].endswith("&in=%2Fbuild%2Fapp%2Frank.py")


def test_a_time_trace_is_checked_as_a_profile_alone(upload, check):
    event = {"ph": "X", "pid": 1, "tid": 1, "ts": 0, "dur": 900, "name": "Source", "args": {"detail": "a.h"}}
    events = [event, event | {"name": "ExecuteCompiler", "dur": 1000, "args": {}}]
    trace = json.dumps({"traceEvents": events, "beginningOfTime": 1}).encode()
    first = check(upload(trace, "unit.json", commit="c1"))
    assert {each["name"] for each in first["artifacts"]} == {"unit (profile)", "unit (header set)"}
    assert [each["kind"] for each in check(upload(trace, "unit.json", commit="c2"))["artifacts"]] == ["profile"]


def test_409_until_the_run_has_ended(commit, bearer, project, other_project):
    url = f"/api/v1/runs/{commit(1, wait=False).public_id}/check/"
    assert bearer(project).get(url).status_code == 409
    assert bearer(other_project).get(url).status_code == 404


def test_a_first_run_is_inconclusive_and_suggests_a_name(commit, check):
    verdict = check(commit(1))
    assert verdict["verdict"] == "inconclusive"
    assert verdict["artifacts"][0]["reason"].endswith("this run starts one")
    assert "--name" in verdict["artifacts"][0]["notes"][0]


def test_the_baseline_is_earlier_runs_of_the_default_branch_with_the_same_labels(commit, check):
    commit(1, wait=False)
    commit(2, pull_request="9", branch="main", wait=False)
    commit(3, branch="topic", wait=False)
    commit(4, label="cpu=arm", wait=False)
    commit(9, wait=False)
    assert baseline(check(commit(5))) == ["c1"]


def test_ancestry_beats_time_and_goes_on_past_a_shallow_clone(commit, check):
    for name, day, parent in [("b", 9, "a"), ("a", 20, ""), ("c", 3, "b"), ("later", 4, "c")]:
        commit(day, commit=name, ancestor=parent or [], wait=False)
    verdict = check(commit(25, pull_request="1", ancestor=["skipped", "c"]))
    assert baseline(verdict) == ["c", "b", "a"]
    assert "1 commit before" in verdict["artifacts"][0]["notes"][0]


def test_a_second_try_of_a_commit_is_not_compared_with_its_first(commit, check):
    for number in range(1, 6):
        commit(number, wait=False)
    commit(6, SLOW, wait=False)
    assert check(commit(6, SLOW))["verdict"] == "regressed"


def test_a_project_whose_branch_is_not_main_still_has_a_baseline(commit, check):
    commit(1, branch="master")
    assert baseline(check(commit(2, branch="master"))) == ["c1"]


def test_the_verdict_follows_when_a_run_is_left_out(commit, check, person, project):
    _, bad, run = commit(1), commit(2), commit(3)
    assert baseline(check(run)) == ["c2", "c1"]
    assert person(project, "viewer").post(f"/runs/{bad.public_id}/leave-out/", {"excluded": "1"}).status_code == 403
    person(project).post(f"/runs/{bad.public_id}/leave-out/", {"excluded": "1"})
    assert baseline(check(run)) == ["c1"]


def test_cpu_seconds_catch_an_even_slowdown(commit, check):
    for number in range(1, 6):
        commit(number, measure="cpu_seconds=10", wait=False)
    assert check(commit(7, PROGRAM, measure="cpu_seconds=12"))["verdict"] == "regressed"


def test_a_failed_or_missing_file_is_no_pass(upload, check):
    upload(hlo(), "a.hlo", key="1", commit="c1")
    upload(hlo(), "b.hlo", key="1", commit="c1")
    verdict = check(upload(hlo(), "a.hlo", key="2", commit="c2"))
    assert [(each["name"], each["verdict"]) for each in verdict["artifacts"]] == [
        ("b", "inconclusive"),
        ("a", "unchanged"),
    ]
    assert check(upload(b"\0\1\2", "b.hlo", key="2"))["verdict"] == "error"


def test_an_exact_kind_is_held_to_the_projects_budgets(upload, check, person, project):
    upload(hlo(1), "step.hlo", commit="c1")
    run = upload(hlo(2), "step.hlo", commit="c2", pull_request="1")
    verdict = check(run)
    assert (verdict["verdict"], bool(verdict["culprits"])) == ("regressed", True)
    budgets = {f"hlo.{total['name']}": "500" for total in verdict["artifacts"][0]["totals"]}
    person(project).post("/p/app/checks/", {"action": "baseline", "default_branch": "main", **budgets})
    assert check(run)["verdict"] == "unchanged"


def test_a_measure_is_tested_beside_an_exact_kind_too(upload, check):
    for number in range(5):
        upload(hlo(), "step.hlo", commit=f"c{number}", measure="cpu_seconds=10", wait=False)
    assert check(upload(hlo(), "step.hlo", commit="slow", measure="cpu_seconds=12"))["verdict"] == "regressed"


def test_each_series_of_a_run_gets_its_own_baseline(commit, check):
    commit(1, name="old", wait=False)
    commit(2, name="new", branch="topic", ancestor="c1", wait=False)
    commit(2, name="old", branch="topic", ancestor="c1", wait=False)
    for name in ("old", "new"):
        run = commit(3, name=name, branch="topic", ancestor=["c2", "c1"], key="3")
    found = {each["name"]: [base["commit"] for base in each["baseline"]] for each in check(run)["artifacts"]}
    assert found == {"old": ["c1"], "new": ["c2"]}


def test_a_better_reader_causes_no_regression_and_no_alert(upload, check, monkeypatch, settings):
    old = upload(hlo(2), "step.hlo", commit="c1").artifacts.get()
    summary = Summary.unpack(bytes(old.summary.packed))
    for total in summary.totals:
        total.value /= 2  # as if the old reader had missed half of the module
    StoredSummary.objects.update(packed=summary.pack())
    monkeypatch.setattr(settings.KINDS["hlo"], "reader_version", old.reader_version + 1)
    assert check(upload(hlo(2), "step.hlo", commit="c2"))["verdict"] == "unchanged"
    assert not Alert.objects.exists()
