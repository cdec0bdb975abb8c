from django.contrib.auth.decorators import login_not_required
from django.contrib.contenttypes.models import ContentType
from django.http import HttpRequest, JsonResponse


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    """Whether uploads are accepted. That needs the database alone: jobs wait for the broker and the workers."""
    ContentType.objects.exists()
    return JsonResponse({"status": "ok"})
