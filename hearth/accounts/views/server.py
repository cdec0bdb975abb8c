"""Pages for the admins of the whole server."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from hearth.accounts import audit
from hearth.accounts.access import require_server_admin
from hearth.accounts.links import Purpose, issue_link
from hearth.accounts.models import AuditEvent, OneTimeLink, User
from hearth.web.addresses import absolute_url
from hearth.web.paging import page_of

CHANGES = {
    "promote": ("is_admin", True, "made a server admin of"),
    "demote": ("is_admin", False, "took the server admin's rights from"),
    "enable": ("is_active", True, "enabled"),
    "disable": ("is_active", False, "disabled"),
}


def people(request: HttpRequest) -> HttpResponse:
    require_server_admin(request)
    return _people_page(request)


@require_POST
@never_cache
def change_person(request: HttpRequest, user_id: int) -> HttpResponse:
    admin = require_server_admin(request)
    user = get_object_or_404(User, pk=user_id)
    change = request.POST.get("change", "")
    if change == "reset":
        link = issue_link(Purpose.RESET, email=user.email, created_by=admin.email)
        audit.record(request, None, "made a password link for", user.email)
        return _people_page(request, reset_for=user, reset_url=absolute_url(request, link.get_absolute_url()))
    if user == admin:
        messages.error(request, "Ask another admin to change your own account, so that the server always has one.")
    elif change in CHANGES:
        field, value, action = CHANGES[change]
        User.objects.filter(pk=user.pk).update(**{field: value})
        if not value:
            OneTimeLink.objects.filter(created_by=user.email).delete()
        audit.record(request, None, action, user.email)
    return redirect("people")


def server_audit_log(request: HttpRequest) -> HttpResponse:
    require_server_admin(request)
    page = page_of(request, AuditEvent.objects.select_related("project"))
    return render(request, "accounts/audit.html", {"page": page})


def _people_page(request: HttpRequest, **context: object) -> HttpResponse:
    return render(request, "accounts/people.html", {"people": User.objects.order_by("email"), **context})
