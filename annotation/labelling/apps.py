from django.apps import AppConfig

from topicsite.jobs.kinds import IMPORTS, JobKind


class LabellingConfig(AppConfig):
    name = "annotation.labelling"
    job_kinds = {
        "round": JobKind("annotation.labelling.drawing", IMPORTS),
        "reshare": JobKind("annotation.labelling.resharing", IMPORTS),
    }

    def ready(self) -> None:
        from annotation.labelling.coders import leave_rounds
        from topicsite.projects.membership import member_removed

        member_removed.connect(leave_rounds)
