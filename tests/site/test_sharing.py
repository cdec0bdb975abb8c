from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from hearth.sharing.models import Share
from profiler_site.demo.headers import engine_sources
from tests.cast import FOLDED


@pytest.fixture
def share(project, bearer):
    def make(**fields):
        response = bearer(project).post("/api/v1/shares/", fields, "application/json")
        assert response.status_code == 201, response.content
        return urlsplit(response.json()["url"]).path

    return make


def test_a_link_opens_with_no_login_until_it_is_revoked(project, bearer, upload, client):
    api = bearer(project)
    made = api.post("/api/v1/shares/", {"run": upload().public_id, "view": "#select=encode"}, "application/json").json()
    assert made["url"].endswith("/#select=encode")
    page = client.get(made["url"])
    assert (page.status_code, page["Referrer-Policy"], page["X-Robots-Tag"]) == (
        200,
        "no-referrer",
        "noindex, nofollow",
    )
    assert 'property="og:description"' in page.text
    assert made["url"].split("/")[-2] not in str(vars(Share.objects.get()))
    assert api.delete(f"/api/v1/shares/{made['id']}/").status_code == 204
    assert client.get(made["url"]).status_code == 404
    assert [event.action for event in project.audit_events.all()] == ["revoked the link to", "shared"]


def test_a_link_expires_after_30_days(upload, share, client):
    link = share(run=upload().public_id)
    assert (Share.objects.get().expires_at - timezone.now()).days == 29
    Share.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 404


def test_turning_links_off_closes_old_ones_and_refuses_new_ones(project, bearer, upload, share, client):
    run = upload()
    link = share(run=run.public_id)
    project.allows_sharing = False
    project.save()
    assert client.get(link).status_code == 404
    assert bearer(project).post("/api/v1/shares/", {"run": run.public_id}).status_code == 403


def test_a_link_reaches_no_neighbour(upload, share, client):
    upload(key="1")
    shown, sibling = upload(b"other 1\n", "other.folded", key="1").artifacts.all()
    elsewhere = upload().artifacts.get()
    of_artifact, of_run = share(artifact=shown.public_id), share(run=shown.run.public_id)
    statuses = [
        client.get(f"{link}{artifact.public_id}/view/first").status_code
        for link in (of_artifact, of_run)
        for artifact in (shown, sibling, elsewhere)
    ]
    assert statuses == [200, 404, 404, 200, 200, 404]
    page = client.get(of_artifact).text
    assert not any(hidden in page for hidden in ("/p/app", "/runs/", sibling.public_id, elsewhere.public_id))


def test_a_link_to_a_diff_opens_the_diff_alone(upload, share, client):
    base, head = (upload(content).artifacts.get() for content in (FOLDED, FOLDED + b"main;sort 50\n"))
    link = share(artifact=head.public_id, base=base.public_id)
    assert "<code>sort</code>" in client.get(link).text
    assert client.get(f"{link}{base.public_id}/").status_code == 404


def test_source_and_originals_are_withheld_unless_ticked(upload, share, client):
    content = engine_sources(item_has_patterns=False)
    artifact = upload(content, "engine.zip").artifacts.get()
    closed, ticked = (share(artifact=artifact.public_id, include_source=tick) for tick in (False, True))
    assert artifact.reader.source_views
    for path in ("original/", *(f"view/{name}" for name in artifact.reader.source_views)):
        assert client.get(f"{closed}{artifact.public_id}/{path}").status_code == 403
    assert (
        b"_step_" not in client.get(closed).content + client.get(f"{closed}{artifact.public_id}/view/first").getvalue()
    )
    assert client.get(f"{ticked}{artifact.public_id}/original/").getvalue() == content


def test_a_diff_cannot_borrow_a_base_from_another_project(project, other_project, bearer, upload):
    ours, theirs = upload().artifacts.get(), upload(to=other_project).artifacts.get()
    response = bearer(project).post("/api/v1/shares/", {"artifact": ours.public_id, "base": theirs.public_id})
    assert response.status_code == 404


def test_a_token_that_cannot_read_cannot_share_with_itself(project, bearer, upload):
    response = bearer(project, ["upload", "share"]).post("/api/v1/shares/", {"run": upload(wait=False).public_id})
    assert response.status_code == 403
