from hearth.history import verdicts, webhooks
from hearth.history.models import Alert, Point
from tests.history.profiles import SLOW, hlo


def ranges():
    return [(alert.base.run.commit, alert.head.run.commit) for alert in Alert.objects.order_by("pk")]


def test_a_step_becomes_one_alert_once_it_has_stayed(commit, check, person, project):
    for number in range(1, 9):
        commit(number, wait=False)
    commit(9, SLOW)
    member = person(project)
    assert ranges() == []
    assert "The latest commit of main is worse" in member.get("/p/app/").text
    for number in range(10, 14):
        run = commit(number, SLOW)
    assert ranges() == [("c8", "c9")]
    alert = Alert.objects.get()
    assert alert.verdict.culprits[0].name == "score"
    assert "main got worse: 1 open alert" in member.get("/p/app/").text

    member.post(f"/p/app/alerts/{alert.pk}/", {"state": "dismissed"})
    assert len(check(run)["artifacts"][0]["baseline"]) == 12
    response = member.post(f"/p/app/alerts/{alert.pk}/", {"state": "accepted", "next": "//elsewhere.test/"})
    assert response.url == "/p/app/"
    assert [each["commit"] for each in check(run)["artifacts"][0]["baseline"]] == ["c12", "c11", "c10", "c9"]
    assert "accepted by" in member.get("/p/app/alerts/?state=accepted").text


def test_a_spike_and_a_speed_up_are_no_alerts(commit, work):
    for number in range(1, 15):
        commit(
            number, SLOW | {"main;load;read": 40 if number == 6 else 10, "main": 10 if number < 10 else 1}, wait=False
        )
    work()
    assert Point.objects.filter(is_scanned=True).count() == 14
    assert ranges() == []


def test_an_exact_step_alerts_at_once_and_a_late_build_narrows_it(upload):
    upload(hlo(), "step.hlo", commit="a")
    upload(hlo(1), "step.hlo", commit="c", ancestor=["b", "a"])
    assert ranges() == [("a", "c")]
    upload(hlo(1), "step.hlo", commit="b", ancestor="a")
    proposed = upload(hlo(2), "step.hlo", commit="d", ancestor="c", pull_request="1")
    assert proposed.stored_check.verdict.verdict == "regressed"
    assert ranges() == [("a", "b")]


def test_one_regression_in_several_series_is_one_row_one_message_and_one_decision(upload, person, project, monkeypatch):
    announced = []
    monkeypatch.setattr(webhooks, "announce", announced.append)
    for commit, copies in (("a", 0), ("b", 1)):
        for machine in ("arm", "x86"):
            upload(hlo(copies), "step.hlo", commit=commit, label=f"cpu={machine}")
    member = person(project)
    page = member.get("/p/app/")
    ((first, second),) = page.context["groups"]
    assert f'name="with" value="{second.pk}"' in page.text
    assert len(announced) == 1
    member.post(f"/p/app/alerts/{first.pk}/", {"state": "accepted", "with": [second.pk, "x"]})
    assert [alert.state for alert in Alert.objects.all()] == ["accepted"] * 2


def test_a_run_is_judged_once_however_many_series_it_has(upload, monkeypatch):
    judged = []
    monkeypatch.setattr(verdicts, "store", lambda plan, _: judged.append(len(plan.comparisons)))
    for name in "abc":
        upload(name=name, key="1", wait=name == "c")
    assert judged == [3]
