from django.apps import AppConfig

from topicsite.jobs.kinds import IMPORTS, JobKind


class BundleConfig(AppConfig):
    name = "analysis.bundle"
    job_kinds = {
        "bundle": JobKind("analysis.bundle.writing", IMPORTS),
        "bundle_import": JobKind("analysis.bundle.importing", IMPORTS),
    }
