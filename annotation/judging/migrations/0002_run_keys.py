from django.db import migrations, models

from topicsite.stored.released import systems_with_run_keys, translating


class Migration(migrations.Migration):
    dependencies = [("judging", "0001_initial")]
    operations = [
        migrations.AddField("study", "run_keys", models.JSONField(default=dict)),
        translating("judging.Study", systems_with_run_keys),
    ]
