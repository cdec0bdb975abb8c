from django.http import HttpRequest

from hearth.accounts.access import token_of
from hearth.accounts.models import AuditEvent, Project


def actor_of(request: HttpRequest | None) -> str:
    if request is None:
        return "the server"
    token = token_of(request)
    return f"token {token.name} ({token.start}…)" if token else str(request.user)


def record(request: HttpRequest | None, project: Project | None, action: str, subject: str = "") -> None:
    """Reads as "ACTOR ACTION SUBJECT". With no request, the actor is a command or rule on the server."""
    AuditEvent.objects.create(project=project, actor=actor_of(request), action=action, subject=subject)
