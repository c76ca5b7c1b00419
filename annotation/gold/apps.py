from django.apps import AppConfig


class GoldConfig(AppConfig):
    name = "annotation.gold"

    def ready(self) -> None:
        from annotation.datasets.models import labels_imported
        from annotation.gold.freezing import freeze_imported

        labels_imported.connect(freeze_imported)
