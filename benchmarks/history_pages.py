"""Server time of the history pages on a project of 100,000 runs, against their goal of 200 ms.

The rows are written straight into a scratch database. Each profile has 50,000 functions.
"""

import os
import random
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from benchmarks.harness import Bench, Timing
from hearth.summary import Summary, Total

RUNS = 100_000
SERIES = 20
FUNCTIONS = 50_000
FULL_ROWS = 130  # the latest artifacts of the charted series hold real summaries, and older ones a stand-in
GOAL = Timing(0.2)


def run(bench: Bench) -> None:
    os.environ |= {"HEARTH_DATA": str(bench.scratch), "DJANGO_SETTINGS_MODULE": "profiler_site.settings"}
    os.environ["HEARTH_LOG_LEVEL"] = "error"
    import django
    from django.core.management import call_command
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    django.setup()
    if bench.scratch.resolve() not in getattr(connection.settings_dict["NAME"], "parents", []):
        return bench.skip("the history pages", "a process of its own, with no DATABASE_URL")
    call_command("migrate", verbosity=0)
    user, series, newest = fill()
    client = Client(headers={"Host": "localhost"})
    client.force_login(user)
    page = f"/p/large/series/{series.pk}/"
    pages = {
        "front page": "/p/large/",
        "list of runs": "/p/large/runs/",
        "series": page,
        "series, 400 pages back": f"{page}?page=400",
        "a heavy function's history": f"{page}row/?name=function1",
        "a light function's history": f"{page}row/?name=function{FUNCTIONS - 1}",
        "a stored verdict": f"/runs/{newest.public_id}/verdict/",
        "the API's list of runs": "/api/v1/projects/large/runs/",
        "a run": f"/runs/{newest.public_id}/",
        "search": "/search/?q=function12",
        "list of projects": "/",
    }
    for job, url in pages.items():
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
            count = len(queries)
        bench.compare(f"{job} ({count} queries)", bench.call(partial(client.get, url)), "the goal", GOAL, goal=1)
    return None


def profile(seed: int, functions: int) -> Summary:
    values = np.random.default_rng(seed).poisson(20_000 / np.arange(1, functions + 1)).astype(float)
    names = [f"function{number}" for number in range(functions)]
    return Summary([Total("samples", "samples", values.sum(), "count")], names, ["app.py"] * functions, values, values)


def fill() -> tuple[Any, Any, Any]:
    """Every run is in the first series, and the latest 100 are in all."""
    from django.db import transaction

    from hearth.accounts.models import Project, User
    from hearth.history import points, verdicts
    from hearth.history.models import Point, RowSlice
    from hearth.runs.models import Artifact, Blob, Run, Series, StoredSummary

    chance, start = random.Random(1), datetime(2020, 1, 1, tzinfo=UTC)
    commits = [f"{chance.getrandbits(160):040x}" for _ in range(RUNS)]
    with transaction.atomic():
        project = Project.objects.create(slug="large", name="Large", repository_url="https://git.example.com/large")
        blob = Blob.objects.create(project=project, size=0)
        series = [Series.objects.create(project=project, kind="profile", name=f"cpu{n}") for n in range(SERIES)]
        runs = Run.objects.bulk_create(
            Run(
                project=project,
                commit=commit,
                ancestors=commits[max(n - (100 if n > RUNS - FULL_ROWS else 2), 0) : n][::-1],
                branch="main",
                time=start + timedelta(minutes=30 * n),
            )
            for n, commit in enumerate(commits)
        )
        places = [(run, each) for each in series[1:] for run in runs[-100:]] + [(run, series[0]) for run in runs]
        fields = {"original": blob, "parsed": blob, "status": "done", "kind": "profile"}
        artifacts = Artifact.objects.bulk_create(
            Artifact(run=run, series=each, name=each.name, fingerprint=each.name, **fields) for run, each in places
        )
        small = profile(0, 3)
        summaries = [small] * (len(artifacts) - FULL_ROWS) + [profile(n, FUNCTIONS) for n in range(FULL_ROWS)]
        made = Point.objects.bulk_create(map(points.point_of, artifacts, summaries))
        RowSlice.objects.bulk_create(chain.from_iterable(map(points.slices_of, made, summaries)))
        StoredSummary.objects.bulk_create(
            StoredSummary(artifact=artifact, packed=summary.pack())
            for artifact, summary in zip(artifacts, summaries, strict=True)
        )
        plan = verdicts.Plan(runs[-1])
        verdicts.store(plan, plan.verdict())
    return User.objects.create_user("admin@example.com", None, is_admin=True), series[0], runs[-1]
