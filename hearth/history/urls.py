from django.urls import path

from hearth.history.views import alerts, checks, overview, series

SERIES = "p/<slug:slug>/series/<int:series_id>/"

urlpatterns = [
    path("p/<slug:slug>/", overview.project_page, name="project"),
    path("p/<slug:slug>/alerts/", alerts.alert_list, name="alerts"),
    path("p/<slug:slug>/alerts/<int:alert_id>/", alerts.decide, name="decide-alert"),
    path("p/<slug:slug>/checks/", checks.check_settings, name="check-settings"),
    path(SERIES, series.series_page, name="series"),
    path(SERIES + "row/", series.row_page, name="row-history"),
    path(SERIES + "compare/", series.compare, name="compare-commits"),
    path(SERIES + "rename/", series.rename, name="rename-series"),
    path(SERIES + "merge/", series.merge, name="merge-series"),
    path("runs/<slug:run_id>/verdict/", checks.verdict_panel, name="run-verdict"),
    path("runs/<slug:run_id>/leave-out/", checks.leave_out, name="leave-out"),
    path("api/v1/runs/<slug:run_id>/check/", checks.run_check, name="api-run-check"),
]
