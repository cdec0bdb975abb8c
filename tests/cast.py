"""Fixtures for tests of the site in this process. Jobs run for real, in limited children, when `work()` is called."""

import io

import pytest
from django.core.management import call_command
from django.test import Client

from hearth.accounts.models import Membership, Project, Token, User
from hearth.accounts.scopes import SCOPES
from hearth.jobs.runner import Runner
from hearth.runs import renderings
from hearth.runs.models import Run

FOLDED = b"main;parse 30\nmain;encode 60\nmain 10\n"


@pytest.fixture
def project(db):
    return Project.objects.create(slug="app", name="App")


@pytest.fixture
def other_project(db):
    return Project.objects.create(slug="other", name="Other")


@pytest.fixture
def person(db):
    """person(project, "viewer") is a browser that is signed in with that role."""
    call_command("createcachetable")

    def sign_in(project=None, role="member", *, is_admin=False):
        user = User.objects.create_user(f"user{User.objects.count()}@example.com", "a long password", is_admin=is_admin)
        if project:
            Membership.objects.create(project=project, user=user, role=role)
        client = Client(headers={"Accept": "text/html"})
        client.force_login(user)
        client.user = user
        return client

    return sign_in


@pytest.fixture
def bearer(db):
    def with_token(project, scopes=SCOPES):
        token = Token.issue(days=None, project=project, name="CI", scopes=list(scopes))
        client = Client(headers={"Authorization": f"Bearer {token.secret}"})
        client.token = token
        return client

    return with_token


@pytest.fixture
def work(db, monkeypatch):
    """Runs every job that is due. A request that waits for a drawing does so too."""
    drain = Runner().drain
    monkeypatch.setattr(renderings, "pause", lambda _: drain())
    return drain


@pytest.fixture
def upload(project, bearer, work):
    """upload(content, commit="a1") posts to the API, lets the worker finish, and gives the Run."""

    def send(content=FOLDED, filename="cpu.folded", *, to=project, wait=True, **fields):
        file = io.BytesIO(content)
        file.name = filename
        response = bearer(to).post(f"/api/v1/projects/{to.slug}/runs/", {"file": file, **fields})
        assert response.status_code == 202, response.content
        if wait:
            work()
        return Run.objects.get(public_id=response.json()["id"])

    return send
