from django.db import migrations, models

from topicsite.stored.released import MARKED, mark_with_one_column, translating


class Migration(migrations.Migration):
    dependencies = [("privacy", "0001_initial")]
    operations = [
        migrations.AddField("mark", "about", models.JSONField(default=dict)),
        translating("privacy.Mark", mark_with_one_column),
        *(migrations.RemoveField("mark", column) for column in MARKED),
    ]
