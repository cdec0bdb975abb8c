"""allauth's sign-up is open by default. Here an account comes only from an admin, an invitation or a trusted domain."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.http import HttpRequest

from hearth.accounts.links import accept_invitation, invitations_for


class ClosedAccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        # The stock key holds the Host header, so a guesser could start afresh under each name of the server.
        return str(credentials.get("email", "")).lower()


class InvitedSocialAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        email = sociallogin.user.email.lower()
        if not any(address.verified and address.email.lower() == email for address in sociallogin.email_addresses):
            return False
        return email.rpartition("@")[2] in settings.OIDC_DOMAINS or invitations_for(email).exists()

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> Any:
        user = super().save_user(request, sociallogin, form)
        for invitation in invitations_for(user.email):
            accept_invitation(invitation, user)
        return user
