import itertools

import pytest

from tests.history.profiles import PROGRAM, folded, noisy


@pytest.fixture
def commit(upload):
    """commit(7) uploads a profile of commit c7, made on day 7 of 2026."""
    seeds = itertools.count()

    def send(number, stacks=PROGRAM, **fields):
        fields = {"commit": f"c{number}", "time": f"2026-01-{number:02}T12:00:00Z", **fields}
        return upload(folded(noisy(stacks, next(seeds))).encode(), **fields)

    return send


@pytest.fixture
def check(project, bearer, work):
    client = bearer(project)
    return lambda run: client.get(f"/api/v1/runs/{run.public_id}/check/").json()
