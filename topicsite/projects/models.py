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
        return self.filter(expires_at__gt=timezone.now())

    def issue(self, **fields: Any) -> str:
        """Make an invitation and give its path, which is not stored and cannot be shown again."""
        token = secrets.token_urlsafe(24)
        expires_at = timezone.now() + timedelta(days=INVITATION_DAYS)
        self.create(token_digest=digest(token), expires_at=expires_at, **fields)
        return reverse("join", args=[token])


class Invitation(models.Model):
    """A link that works once. With no project, it makes the site's first account."""

    token_digest = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.CODER)
    note = models.CharField(max_length=80, blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    objects = Invitations.as_manager()


class Attempts(models.Model):
    """How often something rate-limited was tried, until its window ends."""

    key = models.CharField(max_length=64, unique=True)
    count = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)
