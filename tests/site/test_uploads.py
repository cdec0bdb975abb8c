import gzip
import io
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hearth.runs import blobs
from hearth.runs.models import Artifact, Blob, Chunk, Run, Series
from tests.cast import FOLDED

RUNS = "/api/v1/projects/app/runs/"


def named(content, name="cpu.folded"):
    file = io.BytesIO(content)
    file.name = name
    return file


def test_an_upload_is_queued_then_read(project, bearer, work):
    client = bearer(project)
    response = client.post(RUNS, {"file": named(FOLDED), "commit": "abc", "time": "2026-05-01T10:00:00+02:00"})
    run = response.json()
    assert (response.status_code, run["status"], run["branch"]) == (202, "queued", "main")
    assert run["time"] == "2026-05-01T08:00:00Z"
    artifact = f"/api/v1/artifacts/{run['artifacts'][0]['id']}/"
    assert client.get(artifact + "info/").status_code == 409
    work()
    done = client.get(f"/api/v1/runs/{run['id']}/").json()
    assert (done["status"], done["artifacts"][0]["kind"], done["artifacts"][0]["name"]) == ("done", "profile", "cpu")
    assert b'"total":100' in client.get(artifact + "info/").getvalue()


def test_the_original_comes_back_exactly_and_never_inline(project, bearer, upload):
    content = gzip.compress(FOLDED)
    artifact = upload(content, 'a"b.svg').artifacts.get()
    response = bearer(project).get(f"/api/v1/artifacts/{artifact.public_id}/original/")
    assert response.getvalue() == content
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"] == r'attachment; filename="a\"b.svg"'


def test_one_key_joins_uploads_and_a_resent_file_adds_nothing(upload):
    first = upload(key="build-1")
    assert upload(key="build-1") == first
    assert first.artifacts.count() == 1
    assert upload(b"main 5\n", key="build-1").artifacts.count() == 2
    assert upload() != upload()


def test_jobs_of_one_build_with_other_labels_stay_apart(upload):
    upload(key="build-1", label="os=linux")
    run = upload(key="build-1", label="os=macos")
    assert [artifact.series.labels for artifact in run.artifacts.all()] == [{"os": "linux"}, {"os": "macos"}]


def test_a_key_cannot_move_to_another_commit(project, bearer, upload):
    upload(key="build-1", commit="aaa")
    response = bearer(project).post(RUNS, {"file": named(b"a 1"), "key": "build-1", "commit": "bbb"})
    assert response.status_code == 409
    assert Artifact.objects.count() == 1


def test_a_pull_request_cannot_join_a_baseline_run_by_its_key(project, bearer, upload):
    upload(key="aaa", commit="aaa")
    response = bearer(project).post(RUNS, {"file": named(b"a 1"), "key": "aaa", "pull_request": "7"})
    assert (response.status_code, Artifact.objects.count()) == (409, 1)


@pytest.mark.parametrize(
    ("filename", "name"),
    [("cpu.perf.txt.gz", "cpu"), ("python3.11.folded", "python3.11"), (".hidden", ".hidden"), ("out", "out")],
)
def test_a_series_is_named_for_its_file(upload, filename, name):
    assert upload(filename=filename, wait=False).artifacts.get().name == name


def test_only_the_first_upload_starts_a_series(upload):
    assert [upload().artifacts.get().starts_series for _ in range(2)] == [True, False]
    assert Series.objects.count() == 1


@pytest.mark.parametrize(
    ("content", "found"),
    [(b"", "an empty file"), (random.Random(1).randbytes(5000), "binary data"), (b"%PDF-1.7\n%\xe2\xe3\n", "a PDF")],
    ids=["empty", "random", "pdf"],
)
def test_an_unreadable_file_fails_alone(project, bearer, work, content, found):
    client = bearer(project)
    run_id = client.post(RUNS, {"file": [named(content, "bad"), named(FOLDED)]}).json()["id"]
    work()
    run = client.get(f"/api/v1/runs/{run_id}/").json()
    bad, good = run["artifacts"]
    assert (run["status"], bad["status"], good["status"]) == ("failed", "failed", "done")
    assert found in bad["error"]
    assert "Hearth reads" in bad["error"]
    assert client.get(f"/api/v1/artifacts/{bad['id']}/original/").getvalue() == content


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"file": "perf.txt"}, "file=@PATH"),
        ({"label": "linux"}, "NAME=VALUE"),
        ({"measure": "cpu=nan"}, "NAME=NUMBER"),
        ({"measure": "cpu=1e308"}, "NAME=NUMBER"),
        ({"measure": "=1"}, "NAME=NUMBER"),
        ({"time": "yesterday"}, "time"),
        ({"kind": "movie"}, "kind"),
        ({"branch": "a" * 300}, "branch"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_stored(project, bearer, fields, cause):
    response = bearer(project).post(RUNS, {"file": named(FOLDED), **fields})
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("variable", "status"), [("HEARTH_MAX_UPLOAD_BYTES", 413), ("HEARTH_MAX_UPLOADS_PER_MINUTE", 429)]
)
def test_past_a_limit_the_refusal_names_it(project, bearer, upload, monkeypatch, variable, status):
    upload(wait=False)
    monkeypatch.setenv(variable, "1")
    response = bearer(project).post(RUNS, {"file": named(FOLDED * 10_000)})
    assert response.status_code == status
    assert variable in response.json()["detail"]


def test_runs_are_listed_newest_first_in_a_fixed_number_of_queries(project, bearer, upload, django_assert_num_queries):
    for day, branch in [(2, "main"), (3, "topic"), (1, "main")]:
        upload(wait=False, commit=f"c{day}", branch=branch, time=f"2026-01-0{day}T00:00Z")
    client = bearer(project)
    assert [run["commit"] for run in client.get(RUNS, {"branch": "main"}).json()["results"]] == ["c2", "c1"]
    with django_assert_num_queries(4):
        assert [run["commit"] for run in client.get(RUNS).json()["results"]] == ["c3", "c2", "c1"]


@settings(max_examples=15)
@given(chunks=st.integers(0, 6), extra=st.integers(-1, 1), seed=st.integers(0, 3))
def test_any_bytes_are_stored_once_and_read_back(project, chunks, extra, seed):
    content = random.Random(seed).randbytes(max(0, chunks * blobs.CHUNK_BYTES + extra))
    first, second = (blobs.stage(project.pk, content).commit() for _ in range(2))
    assert first == second
    assert blobs.read(first) == content
    blobs.delete_unused([first.pk])
    assert not Blob.objects.exists()
    assert not Chunk.objects.exists()


def test_a_blob_that_an_upload_holds_survives_deletion(project):
    content = bytes(3 * blobs.CHUNK_BYTES)
    stored = blobs.stage(project.pk, content).commit()
    arriving = blobs.stage(project.pk, content)
    blobs.delete_unused([stored.pk])
    assert blobs.read(arriving.commit()) == content


def test_deleting_a_run_frees_only_what_no_other_uses(project, person, upload):
    kept, twin, lone = upload(), upload(), upload(b"alone 1\n")
    member = person(project)
    for run in (twin, lone):
        member.post(f"/runs/{run.public_id}/delete/")
    assert blobs.read(kept.artifacts.get().original) == FOLDED
    member.post(f"/runs/{kept.public_id}/delete/")
    assert not Chunk.objects.exists()
    assert project.audit_events.filter(action="deleted the run", actor=member.user.email).count() == 3


def test_an_upload_chooses_the_metric_of_its_history(project, bearer, upload):
    artifact = upload(b"main;a 1 5\nmain;b 2 7\n", metric="before").artifacts.get()
    assert artifact.measurements.first().value == 3
    info = f"/api/v1/artifacts/{artifact.public_id}/info/"
    assert b'"total":3,' in bearer(project).get(info).getvalue()
    assert b'"total":12,' in bearer(project).get(info, {"metric": "after"}).getvalue()
    assert bearer(project).get(info, {"metric": "cycles"}).status_code == 400


def test_an_upload_to_an_address_without_its_slash_is_an_error_and_no_redirect(project, bearer):
    response = bearer(project).post(RUNS.rstrip("/"), {"file": named(FOLDED)})
    assert (response.status_code, response.json()["detail"]) == (400, f"Nothing was done. Send this to {RUNS}")
