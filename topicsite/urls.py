from django.urls import include, path

from topicsite import views

DATASET = "datasets/<int:dataset_id>/"

urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("manual/", include("topicsite.manual.urls")),
    path("", include("topicsite.projects.urls")),
    path("projects/<int:project_id>/jobs/", include("topicsite.jobs.urls")),
    path("", include("annotation.datasets.urls")),
    path(DATASET + "gold/", include("annotation.gold.urls")),
    path(DATASET + "labelling/", include("annotation.labelling.urls")),
    path("", include("annotation.judging.urls")),
    path(DATASET, include("analysis.runs.urls")),
    path(DATASET, include("analysis.dashboards.urls")),
    path(DATASET, include("analysis.checking.urls")),
    path(DATASET + "labelling/", include("analysis.teaching.urls")),
    path(DATASET, include("analysis.stories.urls")),
    path(DATASET, include("analysis.supervised.urls")),
    path(DATASET + "findings/", include("analysis.findings.urls")),
    path(DATASET, include("analysis.prompting.urls")),
    path(DATASET, include("analysis.report.urls")),
    path("", include("analysis.privacy.urls")),
    path("", include("analysis.bundle.urls")),
    path("", include("analysis.api.urls")),
    path("", include("analysis.overview.urls")),
]
