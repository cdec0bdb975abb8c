"""Who may do what. Views fetch through here, so a project that is not yours looks like one that does not exist."""

from enum import StrEnum

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from hearth.accounts.models import Membership, Project, Role, Token, User


class Right(StrEnum):
    READ = "read"
    UPLOAD = "upload"
    SHARE = "share"
    EDIT = "edit"  # curate history, act on alerts, delete runs
    ADMINISTER = "administer"


RIGHTS_OF_ROLE: dict[str, frozenset[Right]] = {
    Role.VIEWER: frozenset({Right.READ}),
    Role.MEMBER: frozenset(Right) - {Right.ADMINISTER},
    Role.ADMIN: frozenset(Right),
}


def token_of(request: HttpRequest) -> Token | None:
    token = getattr(request, "auth", None)
    return token if isinstance(token, Token) else None


def signed_in_user(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def rights_in(request: HttpRequest, project: Project) -> frozenset[Right]:
    rights = _granted(request, project)
    # Anyone on the server may open the example, so nothing real may get into it.
    return rights - {Right.UPLOAD} if project.is_example else rights


def _granted(request: HttpRequest, project: Project) -> frozenset[Right]:
    if token := token_of(request):
        return frozenset(map(Right, token.scopes if token.project_id == project.id else ()))
    user = signed_in_user(request)
    if user.is_admin:
        return frozenset(Right)
    role = Membership.objects.filter(project=project, user=user).values_list("role", flat=True).first()
    return RIGHTS_OF_ROLE.get(role or "", frozenset())


def require(request: HttpRequest, project: Project, right: Right | None = Right.READ) -> Project:
    """None asks for any right at all. Templates find the rights in `request.rights`."""
    rights = rights_in(request, project)
    if not rights:
        raise Http404
    if right and right not in rights:
        if project.is_example and right == Right.UPLOAD:
            raise PermissionDenied("The example project takes no uploads. Make a project of your own.")
        if token_of(request):
            raise PermissionDenied(f"This token lacks the {right} scope.")
        raise PermissionDenied(f"Your role in this project does not let you {right}. Ask one of its admins.")
    request.rights = rights  # type: ignore[attr-defined]
    return project


def get_project(request: HttpRequest, slug: str, right: Right | None = Right.READ) -> Project:
    return require(request, get_object_or_404(Project, slug=slug), right)


def projects_of(request: HttpRequest) -> QuerySet[Project]:
    user = signed_in_user(request)
    return Project.objects.all() if user.is_admin else Project.objects.filter(memberships__user=user)


def require_server_admin(request: HttpRequest) -> User:
    user = signed_in_user(request)
    if not user.is_admin:
        raise PermissionDenied("Only an admin of the whole server may do this.")
    return user
