from django.apps import AppConfig

from topicsite.jobs.kinds import RUNS, JobKind


class StoriesConfig(AppConfig):
    name = "analysis.stories"
    job_kinds = {"split": JobKind("analysis.stories.splitting", RUNS)}
