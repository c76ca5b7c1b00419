from django.apps import AppConfig

from topicsite.jobs.kinds import RUNS, JobKind


class PromptingConfig(AppConfig):
    name = "analysis.prompting"
    job_kinds = {
        "asking": JobKind("analysis.prompting.asking", RUNS),
        "naming": JobKind("analysis.prompting.naming", RUNS),
    }
