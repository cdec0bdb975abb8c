import hmac
import json

import pytest
from django.utils import timezone

from hearth.errors import HearthError
from hearth.history import webhooks
from hearth.history.models import Policy
from hearth.jobs.models import Job
from tests.history.listener import listening
from tests.history.profiles import hlo


@pytest.fixture
def hook(monkeypatch, project):
    """The project's webhook is hooks.test, which the stubbed resolver says is this test's own server."""
    statuses = []
    monkeypatch.setattr(webhooks, "resolve", lambda _: ["127.0.0.1"])
    with listening(lambda _: (statuses.pop() if statuses else 200, {}, {"Location": "/moved"})) as server:
        Policy.objects.create(project=project, webhook_url=f"http://hooks.test:{server.port}/k3y", webhook_secret="s")
        server.statuses = statuses
        yield server


def test_an_alert_is_sent_signed_to_the_address_that_was_checked(hook, upload, settings):
    settings.ALLOW_PRIVATE_WEBHOOKS = True
    upload(hlo(), "step.hlo", name="<!channel>", commit="a")
    upload(hlo(1), "step.hlo", name="<!channel>", commit="b")
    (request,) = hook.requests
    signed = f"{request.headers['X-Hearth-Timestamp']}.".encode() + request.body
    assert request.headers["X-Hearth-Signature"] == "sha256=" + hmac.digest(b"s", signed, "sha256").hex()
    assert request.headers["Host"] == f"hooks.test:{hook.port}"
    payload = json.loads(request.body)
    assert "`a` to `b`. Regressed in `&lt;!channel&gt;`" in payload["text"]
    assert payload["alert"]["head_commit"] == "b"


def test_it_is_tried_again_and_follows_no_redirect(hook, project, work, settings):
    settings.ALLOW_PRIVATE_WEBHOOKS = True
    hook.statuses += [307, 500]
    webhooks.send(project, "Hello")
    for _ in range(4):
        Job.objects.update(due_at=timezone.now())
        work()
    assert [request.path for request in hook.requests] == ["/k3y"] * 3
    assert Policy.of(project).last_delivery.endswith("Delivered.")


def test_loopback_is_refused_by_default(hook, project, person, work):
    admin = person(project, "admin")
    admin.post("/p/app/checks/", {"action": "test"})
    work()
    assert hook.requests == []
    assert "private or loopback" in admin.get("/p/app/checks/").text


@pytest.mark.parametrize(
    "address",
    [
        "10.0.0.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "::ffff:a00:1",
        "64:ff9b::a00:1",
    ],
)
def test_one_private_address_among_the_answers_refuses_the_name(monkeypatch, address):
    monkeypatch.setattr(webhooks, "resolve", lambda _: ["93.184.216.34"])
    assert webhooks.allowed_addresses("hooks.test") == ["93.184.216.34"]
    monkeypatch.setattr(webhooks, "resolve", lambda _: ["93.184.216.34", address])
    with pytest.raises(HearthError, match="private"):
        webhooks.allowed_addresses("hooks.test")


def test_only_an_admin_sees_or_sets_it(hook, project, person):
    member = person(project)
    assert "k3y" not in member.get("/p/app/checks/").text
    assert member.post("/p/app/checks/", {"action": "webhook", "webhook_url": ""}).status_code == 403
    person(project, "admin").post("/p/app/checks/", {"action": "webhook", "webhook_url": "https://new.test/x"})
    assert Policy.of(project).webhook_url == "https://new.test/x"
