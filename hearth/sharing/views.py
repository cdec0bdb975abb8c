"""A project's list of links."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hearth.accounts.access import Right, get_project
from hearth.sharing.api import revoke
from hearth.web.paging import page_of


def share_list(request: HttpRequest, slug: str) -> HttpResponse:
    project = get_project(request, slug, Right.SHARE)
    shares = project.shares.select_related("run", "artifact__run", "base__run").order_by("-id")
    page = page_of(request, shares)
    return render(request, "sharing/list.html", {"project": project, "page": page})


@require_POST
def revoke_share(request: HttpRequest, share_id: str) -> HttpResponse:
    return redirect("shares", revoke(request, share_id).project.slug)
