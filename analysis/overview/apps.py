from django.apps import AppConfig

from topicsite.jobs.kinds import IMPORTS, JobKind


class OverviewConfig(AppConfig):
    name = "analysis.overview"
    job_kinds = {"purge": JobKind("analysis.overview.purging", IMPORTS)}
    binned_jobs = "analysis.overview.bin.BINNED_JOBS"
    chores = ["analysis.overview.purging.queue_if_due"]
