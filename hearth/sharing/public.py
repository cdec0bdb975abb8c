"""What a share link opens. Every view here starts from the link's secret, and reaches only what the link names."""

from collections.abc import Callable
from functools import wraps

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.views.decorators.http import require_safe

from hearth.runs import downloads
from hearth.runs.subjects import Subject
from hearth.runs.views.runs import render_run
from hearth.runs.views.viewer import viewer_page
from hearth.sharing.models import Share
from hearth.web.problems import Problem

PRIVATE = {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex, nofollow", "Cache-Control": "private, no-cache"}
WITHHELD = "This link does not include source text or original files."


def shared(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @login_not_required
    @require_safe
    @wraps(view)
    def with_share(request: HttpRequest, secret: str, **arguments: str) -> HttpResponseBase:
        share = Share.matching(secret).filter(project__allows_sharing=True).first()
        if share is None:
            raise Problem(404, "This link has expired or was revoked. Ask whoever sent it for a new one.")
        share.secret = secret
        response = view(request, share, **arguments)
        for header, value in PRIVATE.items():
            response[header] = value
        return response

    return with_share


@shared
def front_page(request: HttpRequest, share: Share) -> HttpResponseBase:
    if share.subject:
        return _viewer_page(request, share, share.subject)
    artifacts = list(share.run.artifacts.all())
    if len(artifacts) == 1:
        return _viewer_page(request, share, Subject(artifacts[0]))
    links = {artifact.pk: reverse("shared-artifact", args=[share.secret, artifact.public_id]) for artifact in artifacts}
    return render_run(request, share.run, links, {"share": share})


@shared
def artifact_page(request: HttpRequest, share: Share, head_id: str) -> HttpResponseBase:
    return _viewer_page(request, share, _subject(share, head_id))


@shared
def view(request: HttpRequest, share: Share, head_id: str, name: str) -> HttpResponseBase:
    subject = _subject(share, head_id)
    subject.require_ready()
    if name in subject.head.reader.source_views and not share.includes_source:
        raise Problem(403, WITHHELD)
    return downloads.view_response(request, subject, name)


@shared
def original(request: HttpRequest, share: Share, head_id: str) -> HttpResponseBase:
    subject = _subject(share, head_id)
    if not share.includes_source:
        raise Problem(403, WITHHELD)
    return downloads.original_response(request, subject.head)


def _subject(share: Share, head_id: str) -> Subject:
    if share.subject is None:
        return Subject(get_object_or_404(share.run.artifacts, public_id=head_id))
    if share.subject.head.public_id != head_id:
        raise Http404
    return share.subject


def _viewer_page(request: HttpRequest, share: Share, subject: Subject) -> HttpResponseBase:
    arguments = [share.secret, subject.head.public_id]
    host_settings = {
        "viewUrl": reverse("shared-view", args=[*arguments, "-"]).removesuffix("-"),
        "withholdsSource": not share.includes_source,
    }
    original_url = reverse("shared-original", args=arguments) if share.includes_source else ""
    return viewer_page(request, subject, host_settings, {"share": share, "original_url": original_url})
