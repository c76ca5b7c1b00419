import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

INVITATION_DAYS = 7


class Users(UserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username__iexact=username)


class User(AbstractUser):
    """An account. `is_superuser` marks the site's administrator, who gains no access to projects by it."""

    objects = Users()  # type: ignore[misc]

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="one_account_a_name")]


class Role(models.IntegerChoices):
    """Each role may do all that the ones below it may."""

    CODER = 1
    ANALYST = 2
    OWNER = 3


class Project(models.Model):
    name = models.CharField(max_length=120)
    description = models.TextField(blank=True, max_length=2000)
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])

    @property
    def folder(self) -> str:
        return f"projects/{self.pk}"


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_a_member")]

    @property
    def is_owner(self) -> bool:
        return self.role == Role.OWNER

    @property
    def can_analyse(self) -> bool:
        return self.role >= Role.ANALYST


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Invitations(models.QuerySet["Invitation"]):
    def open(self) -> "Invitations":
        return self.filter(is_withdrawn=False, used__lt=models.F("places"), expires_at__gt=timezone.now())

    def with_token(self, token: str) -> "Invitation | None":
        return self.filter(token_digest=digest(token), project__deleted_at=None).first()

    def withdraw(self) -> None:
        self.update(is_withdrawn=True)

    def issue(self, days: int = INVITATION_DAYS, **fields: Any) -> str:
        """Make an invitation and give its path, which is not stored and cannot be shown again."""
        token = secrets.token_urlsafe(24)
        expires_at = timezone.now() + timedelta(days=days)
        self.create(token_digest=digest(token), expires_at=expires_at, **fields)
        return reverse("join", args=[token])


class Invitation(models.Model):
    """A link that admits as many people as it has places. With no project, it makes the site's first account.

    It is kept when it no longer works, so that its page can say why.
    """

    token_digest = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.CODER)
    note = models.CharField(max_length=80, blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()
    places = models.PositiveSmallIntegerField(default=1)
    used = models.PositiveSmallIntegerField(default=0)
    is_withdrawn = models.BooleanField(default=False)

    objects = Invitations.as_manager()

    @property
    def why_closed(self) -> str:
        """What follows “This link”, or nothing while it works."""
        if self.is_withdrawn:
            return "was withdrawn"
        if self.used >= self.places:
            return "is full" if self.places > 1 else "has been used"
        return "has expired" if self.expires_at <= timezone.now() else ""


class Attempts(models.Model):
    """How often something rate-limited was tried, until its window ends."""

    key = models.CharField(max_length=64, unique=True)
    count = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)
