import secrets

from django.db import models

from topicsite.projects.models import Membership, digest

# By this a person, or a scanner of repositories, can tell what a stray secret is.
PREFIX = "topicsite_"


class Tokens(models.QuerySet["Token"]):
    def issue(self, membership: Membership, name: str) -> str:
        """Make a token and give its secret, which is not stored and cannot be shown again."""
        secret = PREFIX + secrets.token_hex(24)
        self.create(membership=membership, name=name, secret_digest=digest(secret))
        return secret

    def with_secret(self, secret: str) -> "Token | None":
        usable = self.filter(membership__user__is_active=True).select_related("membership__user")
        return usable.filter(secret_digest=digest(secret)).first()


class Token(models.Model):
    """Lets a program act as one member of one project. It has no rights of its own."""

    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    secret_digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # A day and not a moment, so that reading seldom waits for SQLite's one writer.
    last_used_on = models.DateField(null=True)

    objects = Tokens.as_manager()
