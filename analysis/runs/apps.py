from django.apps import AppConfig

from topicsite.jobs.kinds import RUNS, JobKind


class RunsConfig(AppConfig):
    name = "analysis.runs"
    job_kinds = {
        "run": JobKind("analysis.runs.fitting", RUNS),
        "space": JobKind("analysis.runs.spacing", RUNS),
        "shard": JobKind("analysis.runs.sharding", RUNS),
    }
