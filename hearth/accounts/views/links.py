"""Following a one-time link, and the way in for someone who forgot their password."""

from allauth.account import views as allauth_views
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from hearth.accounts import audit, links
from hearth.accounts.forms import PasswordForm, SetupForm, bound
from hearth.accounts.models import OneTimeLink, Project, User
from hearth.web.problems import Problem


@login_not_required
@never_cache
def follow_link(request: HttpRequest, secret: str) -> HttpResponse:
    link = OneTimeLink.matching(secret).first()
    if link is None:
        raise Problem(404, "This link was used already, or has expired. Ask for a new one.")
    follow = {"setup": _set_up, "invitation": _join, "reset": _reset}[link.purpose]
    return follow(request, link)


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponseBase:
    if settings.SENDS_MAIL:
        response: HttpResponseBase = allauth_views.password_reset(request)
        return response
    return render(request, "accounts/ask_an_admin.html")


def _set_up(request: HttpRequest, link: OneTimeLink) -> HttpResponse:
    form = bound(SetupForm, request)
    if Project.objects.exists():
        del form.fields["project"]
    if not form.is_valid():
        return _form_page(request, form, "Welcome to Hearth", "Make the admin's account.", "Create account")
    with transaction.atomic():
        links.use_up(link)
        user = links.create_vouched_user(form.cleaned_data["email"], form.cleaned_data["password"], is_admin=True)
        if slug := form.cleaned_data.get("project"):
            Project.objects.create(slug=slug, name=slug)
    login(request, user)
    audit.record(request, None, "set up the server")
    return redirect(Project.objects.first() or "home")


def _join(request: HttpRequest, link: OneTimeLink) -> HttpResponse:
    project = get_object_or_404(Project, pk=link.project_id)
    user = User.objects.filter(email=link.email).first()
    if user and user != request.user:
        if request.user.is_authenticated:
            raise PermissionDenied(f"This invitation is for {link.email}. Sign out, then open it again.")
        return redirect_to_login(request.path)
    form = None if user else bound(PasswordForm, request)
    if request.method != "POST" or (form and not form.is_valid()):
        invitation = f"{link.created_by} invited {link.email} as a {link.role}."
        return _form_page(request, form, f"Join {project.name}", invitation, "Join", offers_sso=not user)
    with transaction.atomic():
        user = user or User.objects.create_user(link.email, request.POST["password"])
        links.accept_invitation(link, user)
    login(request, user)
    return redirect(project)


def _reset(request: HttpRequest, link: OneTimeLink) -> HttpResponse:
    user = get_object_or_404(User, email=link.email, is_active=True)
    form = bound(PasswordForm, request)
    if not form.is_valid():
        return _form_page(request, form, "Choose a new password", f"For {user.email}.", "Save password")
    user.set_password(form.cleaned_data["password"])
    with transaction.atomic():
        links.use_up(link)
        OneTimeLink.objects.filter(purpose=link.purpose, email=link.email).delete()
        user.save(update_fields=["password"])
    login(request, user)
    audit.record(request, None, "reset their password")
    return redirect("home")


def _form_page(
    request: HttpRequest, form: object, title: str, lead: str, button: str, *, offers_sso: bool = False
) -> HttpResponse:
    context = {"form": form, "title": title, "lead": lead, "button": button, "offers_sso": offers_sso}
    return render(request, "accounts/link.html", context)
