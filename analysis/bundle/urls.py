from django.urls import path

from analysis.bundle import views

BUNDLES = "projects/<int:project_id>/bundles/"

urlpatterns = [
    path(BUNDLES, views.bundles, name="bundle"),
    path(BUNDLES + "<int:bundle_id>/download/", views.download, name="bundle_download"),
    path(BUNDLES + "<int:bundle_id>/delete/", views.delete, name="bundle_delete"),
    path("bundles/import/", views.upload, name="bundle_import"),
]
