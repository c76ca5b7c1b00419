from django.apps import AppConfig

from topicsite.jobs.kinds import RUNS, JobKind


class TeachingConfig(AppConfig):
    name = "analysis.teaching"
    job_kinds = {"teaching": JobKind("analysis.teaching.learning", RUNS)}
