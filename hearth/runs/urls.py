from django.urls import path

from hearth.runs import api
from hearth.runs.views import projects, runs, search, viewer

ARTIFACT = "artifacts/<slug:head_id>/"
DIFF = "artifacts/<slug:base_id>/diff/<slug:head_id>/"

urlpatterns = [
    path("", projects.home, name="home"),
    path("search/", search.search, name="search"),
    path("p/<slug:slug>/delete/", projects.delete_project, name="delete-project"),
    path("p/<slug:slug>/runs/", runs.run_list, name="runs"),
    path("p/<slug:slug>/compare/", runs.choose_runs, name="choose-runs"),
    path("runs/<slug:run_id>/", runs.run_page, name="run"),
    path("runs/<slug:run_id>/delete/", runs.delete_run, name="delete-run"),
    path("runs/<slug:base_id>/diff/<slug:head_id>/", runs.run_diff, name="run-diff"),
    path(ARTIFACT, viewer.subject_page, name="artifact"),
    path(ARTIFACT + "view/<slug:name>", viewer.subject_view, name="artifact-view"),
    path(ARTIFACT + "compare/", viewer.compare_menu, name="compare-menu"),
    path(DIFF, viewer.subject_page, name="diff"),
    path(DIFF + "view/<slug:name>", viewer.subject_view, name="diff-view"),
    path(DIFF + "summary/", runs.diff_summary, name="diff-summary"),
    path("api/v1/projects/<slug:slug>/", api.project, name="api-project"),
    path("api/v1/projects/<slug:slug>/runs/", api.Runs.as_view(), name="api-runs"),
    path("api/v1/runs/<slug:run_id>/", api.run, name="api-run"),
    path(f"api/v1/{ARTIFACT}original/", api.original, name="api-artifact-original"),
    path(f"api/v1/{ARTIFACT}info/", api.data, name="api-artifact"),
    path(f"api/v1/{ARTIFACT}export.<str:extension>", api.export, name="api-artifact-export"),
    path(f"api/v1/{DIFF}", api.data, name="api-diff"),
    path(f"api/v1/{DIFF}export.<str:extension>", api.export, name="api-diff-export"),
]
