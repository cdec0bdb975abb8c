import re
from datetime import timedelta

from django.test import Client
from django.utils import timezone

from hearth.accounts.links import Purpose, issue_link
from hearth.accounts.models import Membership, OneTimeLink, Project, Token, User

PASSWORD = "a long password"


def link_in(response):
    return re.search(r"/welcome/link_\w+/", response.text)[0]


def signs_in(email, password, **keywords):
    return Client().post("/accounts/login/", {"login": email, "password": password}, **keywords).status_code == 302


def test_the_setup_link_makes_one_admin_once(person, client):
    first, second = (issue_link(Purpose.SETUP).get_absolute_url() for _ in range(2))
    weak = client.post(first, {"email": "Admin@example.com", "password": "password", "project": "app"})
    assert "too common" in weak.text
    assert client.post(first, {"email": "Admin@example.com", "password": PASSWORD, "project": "app"}).url == "/p/app/"
    assert User.objects.get(email="admin@example.com").is_admin
    for link in (first, second):
        assert Client().post(link, {"email": "late@example.com", "password": PASSWORD}).status_code == 404


def test_nobody_can_sign_up(person, client):
    response = client.post("/accounts/signup/", {"email": "a@example.com", "password1": PASSWORD})
    assert response.status_code == 404
    assert not User.objects.exists()


def test_an_invitation_makes_an_account_with_its_role(project, person, client):
    link = link_in(person(project, "admin").post("/p/app/members/", {"email": "New@example.com", "role": "viewer"}))
    assert client.post(link, {"password": PASSWORD}).url == "/p/app/"
    assert Membership.objects.get(user__email="new@example.com").role == "viewer"
    assert signs_in("NEW@example.com", PASSWORD)
    assert Client().get(link).status_code == 404


def test_an_invitation_cannot_take_over_an_existing_account(project, person, client):
    invited, admin = person(), person(project, "admin")
    link = link_in(admin.post("/p/app/members/", {"email": invited.user.email, "role": "member"}))
    assert client.post(link, {"password": "another password"}).url.startswith("/accounts/login/")
    assert admin.post(link, {"password": "another password"}).status_code == 403
    assert not signs_in(invited.user.email, "another password")
    invited.post(link)
    assert invited.get("/p/app/runs/").status_code == 200


def test_removing_an_admin_withdraws_their_invitations(project, person):
    staying, leaving = person(project, "admin"), person(project, "admin")
    link = link_in(leaving.post("/p/app/members/", {"email": "friend@example.com", "role": "admin"}))
    staying.post(f"/p/app/members/{leaving.user.memberships.get().pk}/", {"remove": ""})
    assert leaving.get("/p/app/runs/").status_code == 404
    assert Client().get(link).status_code == 404


def test_the_last_admin_cannot_step_down(project, person):
    admin = person(project, "admin")
    admin.post(f"/p/app/members/{admin.user.memberships.get().pk}/", {"role": "viewer"})
    assert admin.user.memberships.get().role == "admin"


def test_an_admins_link_resets_a_password_and_ends_old_sessions(person, client):
    forgetful = person()
    admin = person(is_admin=True)
    _mislaid, link = (link_in(admin.post(f"/server/people/{forgetful.user.pk}/", {"change": "reset"})) for _ in "ab")
    client.post(link, {"password": "a brand new password"})
    assert signs_in(forgetful.user.email, "a brand new password")
    assert forgetful.get("/").status_code == 302
    assert not OneTimeLink.objects.exists()


def test_a_person_changes_their_password(person):
    member = person()
    fields = {"oldpassword": PASSWORD, "password1": "a brand new password", "password2": "a brand new password"}
    member.post("/accounts/password/change/", fields)
    assert signs_in(member.user.email, "a brand new password")


def test_a_disabled_account_is_signed_out(person):
    member = person()
    person(is_admin=True).post(f"/server/people/{member.user.pk}/", {"change": "disable"})
    assert member.get("/").status_code == 302


def test_guessing_locks_that_account_alone_under_every_host_name(person):
    guessed, colleague = person().user.email, person().user.email
    assert not any(signs_in(guessed, "a guess") for _ in range(5))
    assert not signs_in(guessed, PASSWORD, headers={"Host": "localhost"})
    assert signs_in(colleague, PASSWORD)


def test_a_token_is_shown_once_and_works_until_revoked(project, person):
    admin = person(project, "admin")
    secret = re.search(r"hearth_\w{40}", admin.post("/p/app/tokens/", {"name": "CI", "scopes": ["read"]}).text)[0]
    client, token = Client(headers={"Authorization": f"Bearer {secret}"}), Token.objects.get()
    assert secret not in admin.get("/p/app/tokens/").text + str(vars(token))
    assert client.get("/api/v1/projects/app/runs/").status_code == 200
    assert Token.objects.get().last_used_at is not None
    admin.post(f"/p/app/tokens/{token.pk}/revoke/")
    assert client.get("/api/v1/projects/app/runs/").status_code == 401
    assert [event.action for event in project.audit_events.all()] == ["revoked the token", "created the token"]


def test_an_expired_token_is_refused(project, bearer):
    client = bearer(project)
    Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "expired" in client.get("/api/v1/projects/app/runs/").json()["detail"]


def test_a_signed_in_browser_needs_the_csrf_token_for_the_api(project, person, upload):
    member = person(project)
    member.handler.enforce_csrf_checks = True
    response = member.post("/api/v1/shares/", {"run": upload(wait=False).public_id})
    assert (response.status_code, "CSRF" in response.json()["detail"]) == (403, True)


def test_deleting_a_project_needs_its_slug_and_stays_in_the_audit_log(project, person, upload):
    upload()
    admin = person(is_admin=True)
    admin.post("/p/app/delete/", {"confirm": "wrong"})
    assert Project.objects.exists()
    admin.post("/p/app/delete/", {"confirm": "app"})
    assert not Project.objects.exists()
    assert "deleted the project" in admin.get("/server/audit/").text
