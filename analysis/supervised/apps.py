from django.apps import AppConfig

from topicsite.jobs.kinds import RUNS, JobKind


class SupervisedConfig(AppConfig):
    name = "analysis.supervised"
    job_kinds = {
        "classifier": JobKind("analysis.supervised.training", RUNS),
        "model_labels": JobKind("analysis.supervised.applying", RUNS),
        "linked_pages": JobKind("analysis.supervised.links.fetching", RUNS),
    }
