from django.urls import path

from hearth.sharing import api, public, views

urlpatterns = [
    path("p/<slug:slug>/shares/", views.share_list, name="shares"),
    path("shares/<slug:share_id>/revoke/", views.revoke_share, name="revoke-share"),
    path("s/<slug:secret>/", public.front_page, name="shared"),
    path("s/<slug:secret>/<slug:head_id>/", public.artifact_page, name="shared-artifact"),
    path("s/<slug:secret>/<slug:head_id>/view/<slug:name>", public.view, name="shared-view"),
    path("s/<slug:secret>/<slug:head_id>/original/", public.original, name="shared-original"),
    path("api/v1/shares/", api.create_share, name="api-shares"),
    path("api/v1/shares/<slug:share_id>/", api.delete_share, name="api-share"),
]
