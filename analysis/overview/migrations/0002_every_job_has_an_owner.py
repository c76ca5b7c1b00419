from typing import Any

from django.db import migrations

OWNERS = ("datasets", "labelling", "runs", "stories", "supervised", "privacy", "bundle")


def delete_ownerless(apps: Any, _schema_editor: Any) -> None:
    """Deleting a round or a bundle used to leave its job."""
    jobs = apps.get_model("jobs.Job").objects.exclude(project=None)
    for model in apps.get_models():
        if hasattr(model, "job"):
            jobs = jobs.exclude(pk__in=model._base_manager.exclude(job=None).values("job"))
    jobs.delete()


class Migration(migrations.Migration):
    dependencies = [("overview", "0001_stored_searches_keep_their_posts")]
    dependencies += [(app, "0001_initial") for app in OWNERS]
    operations = [migrations.RunPython(delete_ownerless)]
