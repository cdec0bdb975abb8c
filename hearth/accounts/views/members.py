"""A project's people and invitations."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project, signed_in_user
from hearth.accounts.forms import InvitationForm, RoleForm, bound
from hearth.accounts.links import Purpose, issue_link
from hearth.accounts.models import OneTimeLink, Role
from hearth.web.addresses import absolute_url


@never_cache
def members(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Right.ADMINISTER)
    form, invitation_url = bound(InvitationForm, request), ""
    if form.is_valid():
        email, role = form.cleaned_data["email"].lower(), form.cleaned_data["role"]
        link = issue_link(Purpose.INVITATION, project=project, email=email, role=role, created_by=str(request.user))
        audit.record(request, project, "invited", f"{email} as {role}")
        invitation_url = absolute_url(request, link.get_absolute_url())
    context = {
        "project": project,
        "form": form,
        "invitation_url": invitation_url,
        "roles": Role.choices,
        "memberships": project.memberships.select_related("user").order_by("user__email"),
        "invitations": OneTimeLink.unexpired().filter(project=project),
    }
    return render(request, "accounts/members.html", context)


@require_POST
def change_member(request: HttpRequest, slug: str, membership_id: int) -> HttpResponse:
    project = get_project(request, slug, Right.ADMINISTER)
    membership = get_object_or_404(project.memberships, pk=membership_id)
    form, user = RoleForm(request.POST), signed_in_user(request)
    if membership.user == user and not user.is_admin:
        messages.error(request, "Ask another admin to change your own role, so that the project always has one.")
        return redirect("members", slug)
    if "remove" in request.POST:
        membership.delete()
        audit.record(request, project, "removed", membership.user.email)
    elif form.is_valid():
        membership.role = form.cleaned_data["role"]
        membership.save()
        audit.record(request, project, "changed the role of", f"{membership.user.email} to {membership.role}")
    if "remove" in request.POST or membership.role != Role.ADMIN:
        # Otherwise a link that they kept would let them back in.
        project.invitations.filter(created_by=membership.user.email).delete()
        project.invitations.filter(email=membership.user.email).delete()
    return redirect("members", slug)


@require_POST
def revoke_invitation(request: HttpRequest, slug: str, link_id: int) -> HttpResponse:
    project = get_project(request, slug, Right.ADMINISTER)
    link = get_object_or_404(project.invitations, pk=link_id)
    link.delete()
    audit.record(request, project, "withdrew the invitation of", link.email)
    return redirect("members", slug)
