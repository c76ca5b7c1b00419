from django.db import migrations, models

from topicsite.stored.released import origin_with_run_key, translating


class Migration(migrations.Migration):
    dependencies = [("stories", "0002_bin")]
    operations = [
        migrations.AddField("story", "run_key", models.BigIntegerField(null=True)),
        migrations.AddField("split", "run_key", models.BigIntegerField(null=True)),
        translating("stories.Story", origin_with_run_key),
        translating("stories.Split", origin_with_run_key),
    ]
