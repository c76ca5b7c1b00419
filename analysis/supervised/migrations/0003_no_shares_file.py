from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("supervised", "0002_bin")]
    operations = [migrations.RemoveField("modellabels", "shares_file")]
