from django.urls import path

from analysis.overview.views import bin, home

PROJECT = "projects/<int:project_id>/"
DATASET = "datasets/<int:dataset_id>/"
CLASSIFIERS = DATASET + "classifiers/"

urlpatterns = [
    path(PROJECT, home.home, name="project"),
    path(PROJECT + "delete/", bin.delete_project, name="bin_project"),
    path(DATASET + "delete/", bin.delete_dataset, name="bin_dataset"),
    path(
        DATASET + "labelling/rounds/<int:round_id>/delete/",
        bin.delete_from("rounds", blind_safe=True),
        name="bin_round",
    ),
    path(
        DATASET + "studies/<int:study_id>/delete/",
        bin.delete_from("studies", blind_safe=True),
        name="bin_study",
    ),
    path(DATASET + "gold/<int:number>/delete/", bin.delete_from("gold_sets", by="number"), name="bin_gold"),
    # A run of an experiment goes only with the whole of it: deleting the bad seeds would flatter a mean.
    path(DATASET + "runs/<int:run_id>/delete/", bin.delete_from("runs", experiment=None), name="run_delete"),
    path(
        DATASET + "experiments/<int:experiment_id>/delete/",
        bin.delete_from("experiments"),
        name="experiment_delete",
    ),
    path(DATASET + "stories/<int:story_id>/delete/", bin.delete_from("stories"), name="story_delete"),
    path(
        CLASSIFIERS + "<int:classifier_id>/delete/", bin.delete_from("classifiers"), name="classifier_delete"
    ),
    path(
        CLASSIFIERS + "labels/<int:labels_id>/delete/",
        bin.delete_from("model_labels"),
        name="model_labels_delete",
    ),
    path(
        CLASSIFIERS + "links/<int:pages_id>/delete/",
        bin.delete_from("linked_pages"),
        name="linked_pages_delete",
    ),
    path("bin/", bin.bin_page, name="bin"),
    path("bin/<slug:kind>/<int:key>/", bin.restore_or_purge, name="bin_restore"),
]
