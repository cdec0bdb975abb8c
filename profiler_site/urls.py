from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from hearth.web.health import healthz
from profiler_site.demo.project import open_example

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("example/", open_example, name="open-example"),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("", include("hearth.accounts.urls")),
    path("", include("hearth.runs.urls")),
    path("", include("hearth.sharing.urls")),
    path("", include("hearth.operations.urls")),
    path("", include("hearth.history.urls")),
]
handler400 = "hearth.web.problems.bad_request"
handler404 = "hearth.web.problems.not_found"
handler500 = "hearth.web.problems.server_error"
