from django.urls import path

from analysis.overview.views import bin, home

PROJECT = "projects/<int:project_id>/"
DATASET = "datasets/<int:dataset_id>/"

urlpatterns = [
    path(PROJECT, home.home, name="project"),
    path(PROJECT + "delete/", bin.delete_project, name="bin_project"),
    path(DATASET + "delete/", bin.delete_dataset, name="bin_dataset"),
    path(DATASET + "labelling/rounds/<int:round_id>/delete/", bin.delete_round, name="bin_round"),
    path(DATASET + "studies/<int:study_id>/delete/", bin.delete_study, name="bin_study"),
    path("bin/", bin.bin_page, name="bin"),
    path("bin/<slug:kind>/<int:key>/", bin.restore_or_purge, name="bin_restore"),
]
