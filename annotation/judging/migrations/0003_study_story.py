from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("judging", "0002_run_keys")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Story", "StudyStory"),
                migrations.AlterModelTable("StudyStory", "judging_story"),
            ]
        )
    ]
