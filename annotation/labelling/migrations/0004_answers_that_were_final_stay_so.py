from typing import Any

from django.db import migrations
from django.db.models import F


def keep_final(apps: Any, schema_editor: Any) -> None:
    apps.get_model("labelling", "Seat").objects.update(final_at=F("unblinded_at"))


class Migration(migrations.Migration):
    dependencies = [("labelling", "0003_who_has_seen_a_rounds_labels")]

    operations = [migrations.RunPython(keep_final, migrations.RunPython.noop)]
