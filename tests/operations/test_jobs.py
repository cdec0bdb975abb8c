import os
import time
from datetime import timedelta

import pytest
from django.conf import settings as django_settings
from django.db import connection, transaction
from django.utils import timezone

from hearth.errors import HearthError
from hearth.jobs import child, queue
from hearth.jobs.models import Job
from hearth.jobs.runner import Runner
from hearth.runs import blobs, reading
from hearth.runs.models import Artifact, Blob
from hearth.web import disk
from hearth.web.problems import Problem

JOBS = "/p/app/jobs/"


class Idle(queue.Task):
    def run(self):
        pass


class BadQuery(queue.Task):
    def run(self):
        with transaction.atomic():
            connection.cursor().execute("SELECT nothing")

    def delay_after(self, failures):
        return timedelta()


class CannotGiveUp(queue.Task):
    attempts = 1

    def give_up(self, error):
        raise ZeroDivisionError


def claim(**keywords):
    return queue.claim(**{"urgent_only": False, "busy_projects": [], **keywords})


def abandon():
    Job.objects.filter(state="running").update(due_at=timezone.now())
    queue.recover_abandoned()


def improve_reader(monkeypatch):
    kind = django_settings.KINDS["profile"]
    monkeypatch.setattr(kind, "reader_version", kind.reader_version + 1)
    return kind.reader_version


def test_a_job_past_its_time_fails_and_names_the_limit(monkeypatch):
    monkeypatch.setenv("HEARTH_MAX_JOB_SECONDS", "1")
    with pytest.raises(HearthError, match=r"1 s \(HEARTH_MAX_JOB_SECONDS\)"):
        child.run_limited(time.sleep, 60)
    assert not child.running


def test_a_worker_that_lost_its_lease_cannot_finish(project):
    Idle.enqueue(project.pk, "idle")
    slow = claim()
    abandon()
    second = claim()
    with pytest.raises(queue.LeaseLost), Idle(slow).finishing():
        pass
    with Idle(second).finishing():
        assert Job.objects.get().state == "done"


def test_a_project_with_no_job_running_goes_first(project, other_project):
    for number, owner in enumerate([project, project, other_project]):
        Idle.enqueue(owner.pk, "idle", number=number)
    assert [claim(served_projects=[project.pk]).project for _ in range(2)] == [other_project, project]


def test_a_query_that_can_never_work_is_no_outage(project, work):
    BadQuery.enqueue(project.pk, "bad")
    work()
    assert Job.objects.values_list("state", "failures").get() == ("failed", 3)


def test_no_faulty_job_keeps_others_from_being_recovered(project):
    CannotGiveUp.enqueue(project.pk, "faulty")
    Job.objects.create(task="hearth.gone.Task", arguments={}, title="of another release", priority=1)
    Idle.enqueue(project.pk, "idle")
    assert all(claim() for _ in range(3))
    abandon()
    assert [job.state for job in Job.objects.order_by("id")] == ["failed", "queued", "queued"]


def test_stopping_hands_jobs_back_with_no_failure(project, monkeypatch):
    monkeypatch.setattr(child, "kill_all", lambda: None)
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    Idle.enqueue(project.pk, "idle")
    runner = Runner()
    runner.running.append(claim())
    runner.stop()
    assert Job.objects.values_list("state", "failures").get() == ("queued", 0)


def test_the_page_lists_a_projects_jobs_and_retries_one(project, other_project, person, upload, work):
    failed = upload(b"%PDF-1.7\n", "<b>.pdf").artifacts.get()
    upload(b"", "theirs.txt", to=other_project)
    upload(wait=False)
    admin, job = person(project, "admin"), Job.objects.get(project=project, state="failed")
    page = admin.get(JOBS).text
    assert "Jobs: 1 queued, 1 failed" in page
    assert "Read &lt;b&gt;.pdf" in page
    assert "a PDF" in page
    assert "theirs.txt" not in page
    assert admin.post(f"{JOBS}{Job.objects.get(project=other_project).pk}/retry/").status_code == 404
    assert person(project, "member").post(f"{JOBS}{job.pk}/retry/").status_code == 403

    for _ in range(2):
        admin.post(f"{JOBS}{job.pk}/retry/")
    assert Artifact.objects.get(pk=failed.pk).status == "queued"
    assert project.audit_events.filter(action="retried").count() == 1
    work()
    assert Artifact.objects.get(pk=failed.pk).status == "failed"


def test_the_servers_admin_sees_all_and_is_told_when_no_worker_runs(project, other_project, person, upload):
    for owner in (project, other_project):
        upload(b"", to=owner)
    admin = person(is_admin=True)
    assert "Jobs: 2 failed" in admin.get("/server/jobs/").text
    page = admin.post("/server/jobs/retry/", follow=True).text
    assert ("Jobs: 2 queued" in page, "No worker" in page) == (True, False)
    Job.objects.update(due_at=timezone.now() - timedelta(minutes=1))
    assert "No worker is taking jobs" in admin.get("/server/jobs/").text
    assert person(project, "admin").get("/server/jobs/").status_code == 403


def test_old_uploads_are_read_again_once_when_a_reader_improves(person, upload, work, monkeypatch):
    artifact, misread = upload().artifacts.get(), upload(b"main;f 5\n", wait=False).artifacts.get()
    queue.fail(claim(), "The old reader did not know this.", for_good=True)
    artifact.measurements.update(value=-1)
    Runner().keep_house()
    assert not Job.objects.filter(state="queued", task__endswith="ReadArtifact")

    version = improve_reader(monkeypatch)
    reading.reread_outdated()
    assert Artifact.objects.get(pk=artifact.pk).status == "done"  # it stays open meanwhile
    work()
    assert set(Artifact.objects.values_list("status", "error", "reader_version")) == {("done", "", version)}
    assert [each.measurements.first().value for each in (artifact, misread)] == [100, 5]
    reading.reread_outdated()
    assert not Job.objects.filter(state="queued")


def test_a_reader_that_got_worse_loses_nothing_and_is_not_tried_for_ever(project, bearer, upload, monkeypatch):
    artifact = upload().artifacts.get()
    improve_reader(monkeypatch)
    reading.reread_outdated()
    queue.fail(claim(), "The new reader trips.", for_good=True)
    assert Artifact.objects.values_list("status", "parsed").get() == ("done", artifact.parsed_id)
    reading.reread_outdated()
    assert not Job.objects.filter(state="queued", task__endswith="ReadArtifact")
    assert b'"total":100' in bearer(project).get(f"/api/v1/artifacts/{artifact.public_id}/info/").getvalue()


def test_of_two_copies_that_arrive_together_one_stays(project):
    content = bytes(2 * blobs.CHUNK_BYTES)
    with blobs.staging(project.pk, [content, content]) as copies:
        assert Blob.objects.count() == 2
        assert len({copy.commit() for copy in copies}) == 1
    assert blobs.read(Blob.objects.get()) == content


def test_a_draft_whose_hold_has_passed_is_never_committed(project):
    staged = blobs.stage(project.pk, bytes(2 * blobs.CHUNK_BYTES))
    Blob.objects.update(held_until=timezone.now())
    with pytest.raises(Problem, match="Send it again"):
        staged.commit()


def test_housekeeping_clears_what_a_killed_process_left(project, person, upload):
    upload()
    used = set(Blob.objects.all())
    crashed, arriving = (blobs.stage(project.pk, bytes([byte]) * 2 * blobs.CHUNK_BYTES).draft for byte in b"ab")
    Blob.objects.filter(pk=crashed.pk).update(held_until=timezone.now())
    abandoned = disk.scratch_root() / "abandoned"
    abandoned.mkdir()
    os.utime(abandoned, (0, 0))
    with disk.scratch_folder() as in_use:
        Runner().keep_house()
        assert list(map(str, disk.scratch_root().iterdir())) == [in_use]
    assert set(Blob.objects.all()) == {*used, arriving}


def test_a_job_in_the_background_goes_first_once_someone_waits_for_it(project):
    for priority in (Job.Priority.BACKGROUND, Job.Priority.SOMEONE_WAITS, Job.Priority.NORMAL):
        Idle.enqueue(project.pk, "idle", priority, rerun=True)
    assert Job.objects.get().priority == Job.Priority.SOMEONE_WAITS
