"""A page costs the same number of queries, however much it lists."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from hearth.accounts import audit
from hearth.accounts.links import Purpose, issue_link
from hearth.accounts.models import Membership, Project
from hearth.history.models import Alert
from hearth.jobs.models import Job
from hearth.sharing.models import Share
from tests.history.profiles import hlo

MOST_QUERIES = 25


@pytest.fixture
def grow(project, upload, person, bearer):
    """Adds one more of all that pages list, and gives the pages."""

    def add(name):
        for commit, ancestors in (("c0", []), ("c1", []), ("c2", ["c1"])):
            fields = {"key": commit, "commit": commit, "ancestor": ancestors, "label": f"machine={name}"}
            upload(hlo(len(ancestors)), "step.hlo", wait=False, **fields)
            run = upload(wait=False, **fields)
        upload(commit=name, branch=name, time="2020-01-01T00:00Z", label="machine=a")
        base = project.runs.get(commit="c1")
        head, old = run.artifacts.filter(kind="profile").first(), base.artifacts.filter(kind="profile").first()
        person(project), bearer(project), audit.record(None, project, "tested")
        issue_link(Purpose.INVITATION, project=project, email=f"{name}@example.com", role="viewer")
        Membership.objects.create(project=Project.objects.create(slug=name, name=name), user=person().user)
        Share.issue(days=1, project=project, run=run, artifact=head, base=old)
        Job.objects.update(state="failed")
        series, runs = f"/p/app/series/{head.series_id}/", f"runs/{run.public_id}/"
        tabs = ("", "runs/", "alerts/", "shares/", "members/", "tokens/", "audit/", "jobs/", "retention/?other_days=1")
        return {
            **{tab: f"/p/app/{tab}" for tab in tabs},
            **{url: url for url in ("/", "/search/?q=c", "/server/people/", "/server/audit/", "/server/jobs/")},
            **{url: url for url in (series, f"{series}row/?name=parse", "/api/v1/projects/app/runs/")},
            **{url: url for url in (f"/{runs}", f"/{runs}verdict/", f"/api/v1/{runs}", f"/api/v1/{runs}check/")},
            **{url: url for url in (head.get_absolute_url(), f"{head.get_absolute_url()}compare/")},
            "two runs": f"/runs/{base.public_id}/diff/{run.public_id}/",
            "shared run": Share.issue(days=1, project=project, run=run).get_absolute_url(),
        }

    return add


def counts(client: Client, pages):
    counted = {}
    for name, url in pages.items():
        client.get(url)  # which may have to wait for a job
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200, name
        counted[name] = len(queries)
    return counted


def test_no_page_needs_more_queries_for_more_rows(grow, person):
    admin = person(is_admin=True)
    few = counts(admin, grow("a"))
    grow("b")
    many = counts(admin, grow("c"))
    assert Alert.objects.count() == 3
    assert many == few
    assert max(many.values()) <= MOST_QUERIES
