from django.apps import AppConfig

from topicsite.jobs.kinds import QUEUES, JobKind


class OperationsConfig(AppConfig):
    name = "topicsite.operations"
    job_kinds = {f"probe-{queue}": JobKind("topicsite.operations.probe", queue) for queue in QUEUES}
    chores = ["topicsite.files.drop_old_copies"]
