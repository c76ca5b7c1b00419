from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("supervised", "0005_exclusions_of_a_classifier"),
    ]

    operations = [
        migrations.AddField(
            model_name="classifier",
            name="codebook",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="modellabels",
            name="recipe",
            field=models.JSONField(blank=True, default=dict),
        ),
    ]
