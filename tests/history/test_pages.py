from datetime import UTC, datetime

import pytest
from django.template.loader import render_to_string
from hypothesis import given
from hypothesis import strategies as st

from hearth.accounts.models import Project
from hearth.checks.verdict import Finding
from hearth.errors import BadRequest
from hearth.history import curation, points
from hearth.history.charts import Scale
from hearth.history.models import Alert
from hearth.history.timeline import Entry, in_order
from hearth.history.views import overview
from hearth.runs.models import Series, StoredSummary
from tests.history.profiles import hlo


def series_page(name="cpu"):
    return f"/p/app/series/{Series.objects.get(name=name).pk}/"


def labels(response):
    return [dot.commit.label for dot in response.context["chart"].dots]


def test_an_empty_project_shows_its_first_command(person, project):
    assert "hearth upload" in person(project).get("/p/app/").text


def test_a_series_follows_ancestry_groups_repeats_and_filters(commit, person, project):
    commit(1, commit="child", ancestor="parent", wait=False)
    commit(2, commit="parent", wait=False)
    commit(2, commit="parent", wait=False)
    commit(3, pull_request="1", wait=False)
    commit(4, branch="topic")
    viewer = person(project, "viewer")
    response = viewer.get(series_page())
    assert labels(response) == ["parent", "child"]
    assert "2 repeats" in response.text
    assert labels(viewer.get(series_page(), {"branch": "topic"})) == ["c4"]
    assert labels(viewer.get(series_page(), {"until": "2026-01-01"})) == ["child"]
    assert "No runs in this range" in viewer.get(series_page(), {"since": "2030-01-01"}).text
    assert viewer.get(series_page(), {"since": "soon"}).status_code == 400


@pytest.mark.parametrize("is_sliced", [False, True])
def test_even_the_lightest_function_has_a_history(upload, person, project, monkeypatch, is_sliced):
    monkeypatch.setattr(points, "FEWEST_ROWS_SLICED", 200 if is_sliced else 2000)
    others = "".join(f"main;f{number} 10\n" for number in range(299))
    for weight in (1, 2):
        upload(f"{others}main;<b>tiny {weight}\nmain {10 - weight}\n".encode())
    if is_sliced:
        StoredSummary.objects.all().delete()
    response = person(project).get(series_page() + "row/", {"name": "<b>tiny"})
    assert [dot.value for dot in response.context["chart"].dots] == [1 / 3000, 2 / 3000]
    assert "<b>tiny" not in response.text
    assert "is in no run" in person(project).get(series_page() + "row/", {"name": "absent"}).text


def test_a_regression_past_the_first_page_of_series_still_leads_it(upload, person, project, monkeypatch):
    monkeypatch.setattr(overview, "SERIES_PER_PAGE", 1)
    for commit, copies in (("c1", 0), ("c2", 1)):
        upload(hlo(), "a.hlo", key=commit, commit=commit, wait=False)
        upload(hlo(copies), "z.hlo", key=commit, commit=commit)
    Alert.objects.all().delete()  # as for a profile, whose step has not stayed yet
    assert person(project).get("/p/app/").context["worse"].series.name == "z"


def test_movers_and_picking_two(upload, person, project):
    old, new = (upload(f"main;a 50\nmain;b 30\nmain;c {weight}\n".encode()).artifacts.get() for weight in (20, 120))
    member = person(project)
    mover = member.get(series_page()).context["shifts"].movers[0]
    assert (mover.name, mover.before, mover.after) == ("c", 0.2, 0.6)
    response = member.get(series_page() + "compare/", {"pick": [new.public_id, old.public_id]})
    assert response.url == f"/artifacts/{old.public_id}/diff/{new.public_id}/"


def test_uploads_follow_a_rename_and_a_merge(commit, person, project):
    commit(1)
    commit(2, name="other")
    member = person(project)
    assert member.post(series_page() + "rename/", {"name": "other"}).status_code == 400
    member.post(series_page() + "rename/", {"name": "api"})
    member.post(series_page("other") + "merge/", {"into": Series.objects.get(name="api").pk})
    member.post(series_page("api") + "rename/", {"name": "cpu"})
    commit(3, name="other")
    commit(4, name="api")
    assert labels(member.get(series_page())) == ["c1", "c2", "c3", "c4"]
    assert len(member.get("/p/app/").context["cards"]) == 1


def test_two_series_cannot_be_merged_into_each_other(commit):
    first, second = (commit(1, name=name).artifacts.get().series for name in "ab")
    curation.merge(first, second)
    with pytest.raises(BadRequest):
        curation.merge(second, first)


def test_the_front_page_follows_a_new_budget(upload, person, project, work):
    totals = upload(hlo(1), "step.hlo", commit="c1").points.get().totals
    upload(hlo(2), "step.hlo", commit="c2")
    member = person(project)
    assert member.get("/p/app/").context["worse"]
    budgets = {f"hlo.{total['name']}": "500" for total in totals}
    member.post("/p/app/checks/", {"action": "baseline", "default_branch": "main", **budgets})
    work()
    assert not member.get("/p/app/").context["worse"]


@given(st.permutations(range(8)))
def test_commits_come_in_the_order_of_ancestry_whatever_their_times(days):
    blank = Entry(*[None] * len(Entry._fields))
    entries = [
        blank._replace(pk=n, time=datetime(2026, 1, 1 + day, tzinfo=UTC), commit=f"c{n}", ancestors=[f"c{n - 1}"])
        for n, day in enumerate(days)
    ]
    assert [commit.label for commit in in_order(entries)] == [f"c{n}" for n in range(8)]


@given(
    st.lists(st.integers(-(10**15), 10**15), min_size=1),
    st.sampled_from([1, 1e-6]),
    st.sampled_from(["bytes", "count"]),
)
def test_a_scale_covers_its_values_with_a_few_ticks(numbers, factor, unit):
    low, high = min(numbers) * factor, max(numbers) * factor
    scale = Scale(low, high, unit)
    assert 0 <= scale.y(high) <= scale.y(low) <= 100
    assert 2 <= len(scale.ticks) <= 7


def test_a_librarys_culprit_links_to_the_line_that_calls_it():
    project = Project(repository_url="https://github.com/example/shop")
    finding = Finding("strings.Fields", "/go/src/strings/strings.go", 404, caller=Finding("main.parse", "parse.go", 12))
    place = render_to_string("history/place.html", {"project": project, "commit": "abc123", "finding": finding})
    assert "/blob/abc123/parse.go#L12" in place
    assert "strings.go" not in place
