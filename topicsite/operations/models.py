from django.db import models


class Backup(models.Model):
    """Where a backup went. Erasing a post cannot reach it, so the erasure lists it."""

    place = models.TextField()
    made_at = models.DateTimeField(auto_now_add=True)


class Site(models.Model):
    """One row, with the mark that this database's stored files bear too."""

    mark = models.CharField(max_length=32)
