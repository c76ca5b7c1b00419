from django.urls import path

from analysis.overview.views import bin, home
from topicsite.stored.registry import bins

PROJECT = "projects/<int:project_id>/"
DATASET = "datasets/<int:dataset_id>/"

urlpatterns = [
    path(PROJECT, home.home, name="project"),
    path(PROJECT + "delete/", bin.delete_project, name="bin_project"),
    path(DATASET + "delete/", bin.delete_dataset, name="bin_dataset"),
    *(
        path(f"{DATASET}{kind.address}delete/", bin.delete_one(stored, kind), name=f"bin_{kind.name}")
        for stored, kind in bins()
        if kind.address
    ),
    path("bin/", bin.bin_page, name="bin"),
    path("bin/<slug:kind>/<int:key>/", bin.restore_or_purge, name="bin_restore"),
]
