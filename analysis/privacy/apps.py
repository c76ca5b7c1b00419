from django.apps import AppConfig

from topicsite.jobs.kinds import IMPORTS, JobKind


class PrivacyConfig(AppConfig):
    name = "analysis.privacy"
    job_kinds = {
        "erase": JobKind("analysis.privacy.erasing", IMPORTS),
        "erasure_look_up": JobKind("analysis.privacy.counting", IMPORTS),
    }
