"""Who may do what, for every URL. A URL that is not in the table fails here."""

import io
import re

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from hearth.accounts.links import Purpose, issue_link
from hearth.history.models import Alert
from hearth.jobs.models import Job
from hearth.sharing.models import Share
from tests.cast import FOLDED

SERVER_ADMIN = {"server admin"}
ADMINS = SERVER_ADMIN | {"admin"}
MEMBERS = ADMINS | {"member"}
VIEWERS = MEMBERS | {"viewer"}
SIGNED_IN = VIEWERS | {"outsider"}
API_READERS = VIEWERS | {"full token"}
TOKENS = {"full token", "upload token", "outsider's token"}
EVERYONE = SIGNED_IN | TOKENS | {"stranger", "share link"}

ALERT = {"verdict": "regressed", "reason": "`b` grew", "name": "cpu", "kind": "profile"}

TABLE = [
    # Open to all, or to whoever has the secret in the URL.
    (EVERYONE, "GET", "healthz one-time-link shared shared-artifact shared-view shared-original"),
    (EVERYONE, "GET", "account_login account_inactive account_reset_password account_reset_password_done"),
    (EVERYONE, "GET", "account_reset_password_from_key account_reset_password_from_key_done"),
    (EVERYONE, "GET", "socialaccount_login_cancelled account_logout openid_connect_logout_callback"),
    (EVERYONE, "POST", "openid_connect_backchannel_logout"),
    # Nobody here has the metrics token, and no provider is set up.
    (set(), "GET", "metrics socialaccount_login_error openid_connect_login openid_connect_callback"),
    (set(), "POST", "openid_connect_logout"),
    (SIGNED_IN, "GET", "home search account_change_password account_set_password"),
    (SIGNED_IN, "POST", "create-project open-example"),
    (VIEWERS, "GET", "project runs choose-runs run run-diff run-verdict alerts series row-history compare-commits"),
    (VIEWERS, "GET", "artifact artifact-view compare-menu diff diff-view diff-summary"),
    (MEMBERS, "GET", "shares check-settings"),
    (MEMBERS, "POST", "delete-run revoke-share decide-alert rename-series merge-series leave-out check-settings"),
    (ADMINS, "GET", "project-settings tokens audit members retention jobs"),
    (ADMINS, "POST", "project-settings tokens members retention retry-jobs retry-job"),
    (ADMINS, "POST", "revoke-token change-member revoke-invitation delete-project"),
    (SERVER_ADMIN, "GET", "people server-audit server-jobs"),
    (SERVER_ADMIN, "POST", "change-person server-retry-jobs server-retry-job"),
    (SIGNED_IN | TOKENS, "GET", "api-schema"),
    (API_READERS | {"upload token"}, "GET", "api-project"),
    (API_READERS, "GET", "api-runs api-run api-run-check api-artifact api-artifact-original api-artifact-export"),
    (API_READERS, "GET", "api-diff api-diff-export"),
    (MEMBERS | {"full token", "upload token"}, "POST", "api-runs"),
    (MEMBERS | {"full token"}, "POST", "api-shares"),
    (MEMBERS | {"full token"}, "DELETE", "api-share"),
]


def url_parameters(resolver=None, inherited=()):
    found = {}
    for pattern in (resolver or get_resolver()).url_patterns:
        parameters = [*inherited, *pattern.pattern.regex.groupindex]
        is_group = isinstance(pattern, URLResolver)
        found |= url_parameters(pattern, parameters) if is_group else {pattern.name: parameters}
    return found


def test_the_table_has_every_url():
    assert {name for _, _, names in TABLE for name in names.split()} == set(url_parameters())


@pytest.fixture
def world(project, other_project, person, bearer, upload):
    base, head = (upload(content, commit=content[:1].decode()).artifacts.get() for content in (FOLDED, b"b 1\n"))
    share = Share.issue(days=1, project=project, run=head.run, includes_source=True)
    invitation = issue_link(Purpose.INVITATION, project=project, email="new@example.com", role="viewer")
    with_link = Client(headers={"Authorization": f"Bearer {share.secret}"})
    with_link.get(share.get_absolute_url())
    clients = {
        **{role: person(project, role) for role in ("viewer", "member", "admin")},
        "server admin": person(is_admin=True),
        "outsider": person(other_project, "admin"),
        "full token": bearer(project),
        "upload token": bearer(project, ["upload"]),
        "outsider's token": bearer(other_project),
        "stranger": Client(),
        "share link": with_link,
    }
    bystander = person(project).user
    Job.objects.update(state="failed")
    values = {
        "slug": project.slug,
        "run_id": head.run.public_id,
        "head_id": head.public_id,
        "base_id": base.public_id,
        "name": "first",
        "extension": "svg",
        "series_id": head.series_id,
        "secret": share.secret,
        "share_id": share.public_id,
        "token_id": bearer(project).token.pk,
        "user_id": bystander.pk,
        "membership_id": bystander.memberships.get().pk,
        "link_id": invitation.pk,
        "job_id": Job.objects.first().pk,
        "alert_id": Alert.objects.create(series=head.series, base=base, head=head, content=ALERT, state="dismissed").pk,
        **dict.fromkeys(["uidb36", "key", "provider_id"], "x"),
    }
    overrides = {
        "one-time-link": {"secret": invitation.secret},
        "run-diff": {"base_id": base.run.public_id, "head_id": head.run.public_id},
    }

    def request(who, method, name, **changes):
        given = values | overrides.get(name, {}) | changes
        url = reverse(name, kwargs={parameter: given[parameter] for parameter in url_parameters()[name]})
        fields = {"run": given["run_id"], "name": "main", "into": head.series_id, "state": "accepted"}
        if name == "api-runs" and method == "POST":
            fields["file"] = io.BytesIO(FOLDED)
        # Each request starts from the same world, whatever the one before deleted.
        with transaction.atomic():
            response = getattr(clients[who], method.lower())(url, **({} if method == "DELETE" else {"data": fields}))
            transaction.set_rollback(True)
        return response

    return request


def is_let_in(response):
    assert response.status_code < 500
    return response.status_code not in (401, 403, 404) and "/login/?next=" not in response.get("Location", "")


def test_each_url_lets_in_those_in_the_table_and_nobody_else(world):
    wrong = {}
    for allowed, method, names in TABLE:
        for name in names.split():
            let_in = {who for who in EVERYONE if is_let_in(world(who, method, name))}
            if let_in != allowed:
                wrong[method, name] = let_in ^ allowed
    assert not wrong, str(wrong)


def test_another_projects_id_looks_like_one_that_does_not_exist(world):
    missing = dict.fromkeys(["slug", "run_id", "head_id", "base_id", "share_id"], "0123456789abcdef")
    for allowed, method, names in TABLE:
        for name in names.split() if "admin" in allowed and "outsider" not in allowed else ():
            who = "outsider's token" if name.startswith("api-") else "outsider"
            real, absent = world(who, method, name), world(who, method, name, **missing)
            assert (name, real.status_code, real.content) == (name, 404, absent.content)


def test_every_page_runs_under_a_strict_policy(world):
    for name in ("project", "artifact", "shared", "account_change_password"):
        response = world("admin", "GET", name)
        assert "default-src 'self'" in response["Content-Security-Policy"]
        assert "unsafe" not in response["Content-Security-Policy"]
        assert not re.search(r"<style|\sstyle=|\son\w+=", response.text)
