from typing import Any

from django.db import migrations

from annotation.datasets.first_syntax import with_search_rewritten

HOLDERS = {
    "runs.Run": "filter",
    "runs.Experiment": "filter",
    "labelling.Round": "design",
    "gold.GoldSet": "sample",
}


def rewrite_searches(apps: Any, _schema_editor: Any) -> None:
    for label, field in HOLDERS.items():
        rows = apps.get_model(label)._base_manager
        for key in list(rows.values_list("pk", flat=True)):
            row = rows.filter(pk=key)
            stored = row.values_list(field, flat=True).get()
            if (rewritten := with_search_rewritten(stored)) != stored:
                row.update(**{field: rewritten})


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial"), ("labelling", "0001_initial"), ("gold", "0001_initial")]
    operations = [migrations.RunPython(rewrite_searches)]
