from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("bundle", "0002_chosen_names")]
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="bundle_imports"
    )
    job = models.OneToOneField("jobs.Job", models.RESTRICT, related_name="bundle_import")
    operations = [
        migrations.RenameModel("Arrival", "BundleImport"),
        migrations.AlterField("bundleimport", "user", user),
        migrations.AlterField("bundleimport", "job", job),
    ]
