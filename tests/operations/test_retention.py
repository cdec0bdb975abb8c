import os
from datetime import timedelta

import psycopg
import pytest
from django.utils import timezone

from hearth.history.models import Alert
from hearth.jobs.runner import Runner
from hearth.operations import retention
from hearth.operations.models import RetentionRule
from hearth.runs.models import Artifact, Blob, Run
from hearth.sharing.models import Share
from tests.operations.watched import MB, profile
from tests.servers import Server

PAGE = "/p/app/retention/"


@pytest.fixture
def aged(upload):
    """aged(40) is a run that was built and uploaded 40 days ago."""

    def make(days, content=b"main 1\n", **fields):
        then = timezone.now() - timedelta(days)
        run = upload(content, time=then.isoformat(), **fields)
        run.artifacts.update(created_at=then)
        return run

    return make


def test_without_a_rule_everything_is_kept(project, person, aged, work):
    aged(5000, branch="topic")
    Runner().keep_house()
    work()
    assert Run.objects.count() == 1
    assert "Everything is kept" in person(project, "admin").get(PAGE).text


def test_each_kind_of_branch_has_its_own_time(project, other_project, aged, upload):
    going = {aged(31, branch="topic"), aged(31, pull_request="7"), aged(366)}
    aged(29, branch="topic"), aged(364), aged(999, to=other_project)
    upload(time="2001-01-01T00:00Z")  # an old commit, measured today
    assert set(retention.runs_to_delete(RetentionRule(project.pk, 30, 365))) == going
    assert not retention.runs_to_delete(RetentionRule(project.pk, None, None))


def test_a_new_default_branch_does_not_cost_the_old_one_its_history(project, person, aged, work):
    old = aged(400)
    person(project, "admin").post(PAGE, {"other_days": 30})
    person(project).post("/p/app/checks/", {"action": "baseline", "default_branch": "trunk"})
    Runner().keep_house()
    work()
    assert Run.objects.get() == old
    assert "would delete nothing" in person(project, "admin").get(PAGE, {"other_days": 20}).text


def test_runs_that_are_shared_behind_an_alert_or_unread_are_spared(project, aged):
    shared, base, head, before, after, lapsed = (aged(9) for _ in range(6))
    aged(9, wait=False)
    Share.issue(days=1, project=project, run=shared)
    Share.issue(days=1, project=project, run=head, artifact=head.artifacts.get(), base=base.artifacts.get())
    Share.issue(days=-1, project=project, run=lapsed)
    step = after.artifacts.get()
    Alert.objects.create(series=step.series, base=before.artifacts.get(), head=step, content={})
    effect = retention.preview(RetentionRule(project.pk, 1, 1))
    assert (list(effect.runs), effect.spared) == ([lapsed], 6)


def test_the_preview_deletes_nothing_and_saving_does_what_it_said(project, person, aged, work):
    kept, _twin = aged(1), aged(40, branch="topic")
    aged(40, profile(1, 100_000), branch="<i>old", commit="abc123")
    admin, stored = person(project, "admin"), sum(Blob.objects.values_list("stored_size", flat=True))
    page = admin.get(PAGE, {"other_days": 30}).text
    assert all(text in page for text in ("This would delete 2 runs now", "abc123", "&lt;i&gt;old"))
    freed = retention.preview(RetentionRule(project.pk, 30)).freed_bytes
    work()
    assert (Run.objects.count(), RetentionRule.objects.count()) == (3, 0)

    assert person(project, "member").post(PAGE, {"other_days": 30}).status_code == 403
    assert admin.post(PAGE, {"other_days": 0}).status_code == 200
    admin.post(PAGE, {"other_days": 30})
    work()
    assert Run.objects.get() == kept
    assert sum(Blob.objects.values_list("stored_size", flat=True)) == stored - freed
    assert project.audit_events.filter(action="deleted by the retention rule", subject="2 runs").exists()

    aged(31, branch="later")
    Runner().keep_house()
    work()
    assert Artifact.objects.count() == 1
    admin.post(PAGE, {"other_days": ""})
    assert not RetentionRule.objects.exists()


STORE = f"""
import os
from hearth.accounts.models import Project
from hearth.runs import uploads
uploads.store(Project.objects.create(slug="app"), uploads.Upload([("noise", os.urandom({30 * MB}))]))
"""
DELETE = "from hearth.runs import deletion, models; deletion.delete_runs(models.Run.objects.all())"


def test_deleting_gives_the_space_back_to_the_disk(backends, tmp_path):
    site = Server(tmp_path, backends)

    def size_after(code):
        site.command("manage", "shell", "-c", f"from hearth.web.database import migrate; migrate()\n{code}", check=True)
        if not backends:
            return sum(map(os.path.getsize, tmp_path.glob("data/hearth.sqlite3*")))
        with psycopg.connect(backends["DATABASE_URL"], autocommit=True) as database:
            database.execute("VACUUM")  # which autovacuum would do within a minute or so
            return database.execute("SELECT pg_database_size(current_database())").fetchone()[0]

    assert size_after(STORE) - size_after(DELETE) > 29 * MB
