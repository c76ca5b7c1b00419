from django.apps import AppConfig


class GoldConfig(AppConfig):
    name = "annotation.gold"

    def ready(self) -> None:
        from annotation.datasets.models import import_undone, labels_imported
        from annotation.gold import imported

        labels_imported.connect(imported.after_import)
        import_undone.connect(imported.before_undoing)
