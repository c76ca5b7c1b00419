from django.apps import AppConfig

from topicsite.jobs.kinds import RUNS, JobKind


class ToyConfig(AppConfig):
    name = "tests.toy"
    job_kinds = {"shortlist": JobKind("tests.toy", RUNS)}
