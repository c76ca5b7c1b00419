from django.conf import settings
from django.db import migrations, models

RENAMING = [
    migrations.RemoveConstraint("seat", "one_seat_a_rater"),
    migrations.RenameModel("Rater", "Coder"),
    migrations.AlterModelTable("Coder", "labelling_rater"),
    migrations.RenameField("seat", "rater", "coder"),
    migrations.RenameField("label", "rater", "coder"),
    migrations.AddConstraint(
        "seat", models.UniqueConstraint(fields=("round", "coder"), name="one_seat_a_rater")
    ),
    migrations.AlterField(
        "seat", "coder", models.ForeignKey("labelling.coder", models.CASCADE, "seats", db_column="rater_id")
    ),
    migrations.AlterField(
        "label",
        "coder",
        models.ForeignKey("labelling.coder", models.RESTRICT, "+", db_index=False, db_column="rater_id"),
    ),
    migrations.AlterField(
        "coder", "project", models.ForeignKey("projects.project", models.CASCADE, "coders")
    ),
    migrations.AlterField(
        "coder", "user", models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, "coders", null=True)
    ),
]


class Migration(migrations.Migration):
    dependencies = [("labelling", "0004_answers_that_were_final_stay_so")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=RENAMING)]
