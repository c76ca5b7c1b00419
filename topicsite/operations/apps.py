from django.apps import AppConfig
from django.db.backends.signals import connection_created

from topicsite.jobs.kinds import QUEUES, JobKind
from topicsite.operations.turns import take_turns


class OperationsConfig(AppConfig):
    name = "topicsite.operations"
    job_kinds = {f"probe-{queue}": JobKind("topicsite.operations.probe", queue) for queue in QUEUES}
    chores = ["topicsite.files.drop_old_copies"]
    # A restore may have given the files to another database since a worker started.
    job_checks = ["topicsite.operations.pairing.require_one_mark"]

    def ready(self) -> None:
        connection_created.connect(take_turns)
