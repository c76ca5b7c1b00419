from django.apps import AppConfig

from topicsite.jobs.kinds import IMPORTS, JobKind


class OverviewConfig(AppConfig):
    name = "analysis.overview"
    job_kinds = {"purge": JobKind("analysis.overview.purging", IMPORTS)}
    chores = ["analysis.overview.purging.queue_if_due"]
    warm_ups = ["analysis.overview.warming.warm_up"]
