"""Making a project, and its settings, tokens and audit log."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from hearth.accounts import audit
from hearth.accounts.access import Right, get_project, signed_in_user
from hearth.accounts.forms import NewProjectForm, ProjectForm, TokenForm, bound
from hearth.accounts.models import Membership, Project, Role, Token
from hearth.web.paging import page_of


@require_POST
def create_project(request: HttpRequest) -> HttpResponse:
    form = NewProjectForm(request.POST)
    if not form.is_valid():
        messages.error(request, " ".join(map(str, form.errors["slug"])))
        return redirect("home")
    project = Project.objects.create(slug=form.instance.slug, name=form.instance.slug)
    Membership.objects.create(project=project, user=signed_in_user(request), role=Role.ADMIN)
    audit.record(request, project, "created the project", project.slug)
    return redirect(project)


def project_settings(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Right.ADMINISTER)
    form = bound(ProjectForm, request, instance=Project.objects.get(pk=project.pk))
    if form.is_valid():
        form.save()
        for name in form.changed_data:
            audit.record(request, project, f"set {form[name].label.lower()} to", str(form.cleaned_data[name]))
        messages.success(request, "Saved.")
        return redirect("project-settings", slug)
    return render(request, "accounts/settings.html", {"project": project, "form": form})


@never_cache
def tokens(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Right.ADMINISTER)
    form, issued = bound(TokenForm, request), None
    if form.is_valid():
        issued = Token.issue(project=project, created_by=audit.actor_of(request), **form.cleaned_data)
        audit.record(request, project, "created the token", f"{issued.name} ({', '.join(issued.scopes)})")
    context = {"project": project, "form": form, "issued": issued, "tokens": project.tokens.order_by("-id")}
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, slug: str, token_id: int) -> HttpResponse:
    project = get_project(request, slug, Right.ADMINISTER)
    token = get_object_or_404(project.tokens, pk=token_id)
    token.delete()
    audit.record(request, project, "revoked the token", f"{token.name} ({token.start}…)")
    return redirect("tokens", slug)


def audit_log(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Right.ADMINISTER)
    page = page_of(request, project.audit_events.all())
    return render(request, "accounts/audit.html", {"project": project, "page": page})
