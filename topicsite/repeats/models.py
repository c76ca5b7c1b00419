from django.db import models


class Submission(models.Model):
    """What a form last led to. It holds only digests, and an answer that the same request alone can read."""

    form = models.CharField(max_length=64, unique=True)
    browser = models.CharField(max_length=64, db_index=True)
    content = models.CharField(max_length=64)
    sealed_answer = models.TextField()
    has_created = models.BooleanField()
    expires_at = models.DateTimeField(db_index=True)
