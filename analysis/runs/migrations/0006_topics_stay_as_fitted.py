from typing import Any

from django.db import migrations

from analysis.runs.released import EDITED_COLUMNS, edits_in


def log_edits(apps: Any, _schema_editor: Any) -> None:
    topics, edit = apps.get_model("runs.Topic")._base_manager, apps.get_model("runs.Edit")
    rows = edits_in(topics.order_by("run", "number").values("run", "number", *EDITED_COLUMNS))
    edit._base_manager.bulk_create(edit(run_id=row.pop("run"), **row) for row in rows)
    topics.exclude(name="").update(name="")


class Migration(migrations.Migration):
    dependencies = [("runs", "0005_edits")]

    operations = [
        migrations.RunPython(log_edits),
        migrations.RemoveField("topic", "is_hidden"),
        migrations.RemoveField("topic", "merged_into"),
    ]
