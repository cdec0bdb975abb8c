from allauth.account import views as account
from allauth.socialaccount import views as social
from django.urls import include, path, re_path

from hearth.accounts.views import links, members, projects, server

# allauth's pages are listed one by one: those for signing up and for changing one's address are left out.
allauth_patterns = [
    path("login/", account.login, name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("inactive/", account.account_inactive, name="account_inactive"),
    path("password/change/", account.password_change, name="account_change_password"),
    path("password/set/", account.password_set, name="account_set_password"),
    path("password/reset/", links.forgot_password, name="account_reset_password"),
    path("password/reset/done/", account.password_reset_done, name="account_reset_password_done"),
    path("password/reset/key/done/", account.password_reset_from_key_done, name="account_reset_password_from_key_done"),
    re_path(
        r"^password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        account.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("sso/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
    path("sso/error/", social.login_error, name="socialaccount_login_error"),
    path("", include("allauth.socialaccount.providers.openid_connect.urls")),
]

urlpatterns = [
    path("accounts/", include(allauth_patterns)),
    path("welcome/<str:secret>/", links.follow_link, name="one-time-link"),
    path("projects/", projects.create_project, name="create-project"),
    path("p/<slug:slug>/settings/", projects.project_settings, name="project-settings"),
    path("p/<slug:slug>/tokens/", projects.tokens, name="tokens"),
    path("p/<slug:slug>/tokens/<int:token_id>/revoke/", projects.revoke_token, name="revoke-token"),
    path("p/<slug:slug>/audit/", projects.audit_log, name="audit"),
    path("p/<slug:slug>/members/", members.members, name="members"),
    path("p/<slug:slug>/members/<int:membership_id>/", members.change_member, name="change-member"),
    path("p/<slug:slug>/invitations/<int:link_id>/revoke/", members.revoke_invitation, name="revoke-invitation"),
    path("server/people/", server.people, name="people"),
    path("server/people/<int:user_id>/", server.change_person, name="change-person"),
    path("server/audit/", server.server_audit_log, name="server-audit"),
]
