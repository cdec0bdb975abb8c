"""What the server keeps of modules and of their differences."""

import json

import pytest

from hearth import work
from hearth.history import points
from hearth.options import Options
from hearth.runs import blobs
from hearth.runs.models import Rendering, Series, StoredSummary
from hearth.runs.subjects import Subject
from hearth.summary import Summary
from tests.hlo.samples import DOT_FLOPS, KIND, LAYERS, NONE, diff, read, trace
from tests.hlo.test_diff import BROKEN, WITH_COPY
from tests.hlo.test_dumps_and_profiles import DUMP


def test_a_kept_difference_gives_the_same_answers():
    fresh = diff(LAYERS, BROKEN)
    kept = KIND.unpack_diff(fresh.pack(), read(LAYERS), read(BROKEN), NONE)
    assert (kept.data(NONE), kept.report(NONE)) == (fresh.data(NONE), fresh.report(NONE))
    assert (kept.view("first", NONE), kept.culprits()) == (fresh.view("first", NONE), fresh.culprits())


def test_a_kept_difference_does_not_answer_for_other_passes():
    dump = read(DUMP)
    kept = KIND.diff(dump, dump, NONE).pack()
    assert KIND.unpack_diff(kept, dump, dump, Options({"against": "algsimp"})).changes.changed


def test_later_views_of_a_diff_start_from_the_kept_one(upload, project, bearer):
    base, head = (upload(text.encode(), "m.hlo").artifacts.get() for text in (LAYERS, WITH_COPY))
    client, url = bearer(project), f"/api/v1/artifacts/{base.public_id}/diff/{head.public_id}/"
    assert json.loads(client.get(url).getvalue())["added"] == ["copy"]
    marked = diff(LAYERS, WITH_COPY)
    marked.changes.headline = "As it was kept."
    kept = Rendering.objects.filter(key=Subject(head, base).key(work.KEPT, NONE))
    assert kept.update(blob=blobs.stage(project.pk, marked.pack()).commit()) == 1
    assert json.loads(client.get(url, {"radius": 1}).getvalue())["summary"] == "As it was kept."


def test_a_scope_has_its_measured_time_per_run():
    summary = read(LAYERS, trace(("first", 0, 5), ("first", 10, 7))).summarise(NONE)
    own, _ = summary.other_values["time"]
    assert own[summary.names.index("jit(step)/dense_0")] == 6000


@pytest.mark.parametrize("digest_rows", [120, 1])
def test_a_scopes_history_is_in_bytes_too(upload, person, project, monkeypatch, digest_rows):
    monkeypatch.setattr(points, "DIGEST_ROWS", digest_rows)
    first, *_ = (upload(text.encode(), "m.hlo").artifacts.get() for text in [LAYERS, LAYERS, WITH_COPY])
    older = Summary.unpack(bytes(StoredSummary.objects.get(artifact=first).packed))
    older.other_values = {}
    points.record(first, older.pack())

    viewer = person(project)

    def history(**query):
        page = f"/p/app/series/{Series.objects.get().pk}/row/"
        chart = viewer.get(page, {"name": "jit(step)/dense_1", **query}).context["chart"]
        return chart.unit, [dot.value for dot in chart.dots]

    shifts = viewer.get(f"/p/app/series/{Series.objects.get().pk}/", {"total": "bytes_executed"}).context["shifts"]
    assert [(each.name, each.before, each.after) for each in shifts.movers] == [("jit(step)/dense_1", 2048, 3072)]
    assert history(total="flops_executed") == ("flops", [DOT_FLOPS] * 3)
    assert history()[0] == "bytes"  # what its alert is about
    assert history(total="bytes_executed") == ("bytes", [2048, 3072])
    assert history(total="bytes_executed", show="total-share") == ("share", [2048 / 5120, 3072 / 6144])
