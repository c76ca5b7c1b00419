from django.apps import AppConfig

from topicsite.jobs.kinds import IMPORTS, JobKind


class DatasetsConfig(AppConfig):
    name = "annotation.datasets"
    job_kinds = {
        "import": JobKind("annotation.datasets.importing", IMPORTS),
        "undo_import": JobKind("annotation.datasets.undoing", IMPORTS),
        "prepare": JobKind("annotation.datasets.preparing", IMPORTS),
    }

    def ready(self) -> None:
        from annotation.datasets.exclusions import before_undoing
        from annotation.datasets.models import import_undone

        import_undone.connect(before_undoing)
