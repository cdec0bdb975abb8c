"""One-time links: the first admin, invitations, and password resets where there is no mail server."""

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404

from hearth.accounts.models import AuditEvent, Membership, OneTimeLink, User

Purpose = OneTimeLink.Purpose
DAYS_VALID = {Purpose.SETUP: 7, Purpose.INVITATION: 7, Purpose.RESET: 1}


def issue_link(purpose: Purpose, **fields: object) -> OneTimeLink:
    return OneTimeLink.issue(days=DAYS_VALID[purpose], purpose=purpose, **fields)


def needs_setup() -> bool:
    return not User.objects.filter(is_admin=True).exists()


def invitations_for(email: str) -> QuerySet[OneTimeLink]:
    return OneTimeLink.unexpired().filter(purpose=Purpose.INVITATION, email=email.lower())


def use_up(link: OneTimeLink) -> None:
    """Call it in the transaction that acts on the link: of two requests at once, one gets a 404."""
    if not OneTimeLink.objects.filter(pk=link.pk).delete()[0]:
        raise Http404


@transaction.atomic
def create_vouched_user(email: str, password: str, *, is_admin: bool) -> User:
    """For accounts that the operator makes. allauth drops the password of any other on its first single sign-on."""
    user = User.objects.create_user(email, password, is_admin=is_admin)
    EmailAddress.objects.create(user=user, email=user.email, verified=True, primary=True)
    if is_admin:
        OneTimeLink.objects.filter(purpose=Purpose.SETUP).delete()
    return user


@transaction.atomic
def accept_invitation(link: OneTimeLink, user: User) -> None:
    use_up(link)
    Membership.objects.get_or_create(project=link.project, user=user, defaults={"role": link.role})
    AuditEvent.objects.create(project=link.project, actor=user.email, action="joined as", subject=link.role)
