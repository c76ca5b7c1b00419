"""Changes to who belongs to a project."""

from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.db.models import F
from django.dispatch import Signal
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from topicsite.errors import InputError
from topicsite.projects.models import Invitation, Membership, Project, Role, User

member_removed = Signal()
"""Sent with `project` and `user`, inside the transaction that removes them."""


@transaction.atomic
def create_project(owner: User, name: str, description: str = "") -> Project:
    project = Project.objects.create(name=name, description=description)
    Membership.objects.create(project=project, user=owner, role=Role.OWNER)
    return project


@transaction.atomic
def first_account_path() -> str | None:
    """A fresh link for the first account, in place of any earlier one; None once an account exists."""
    Invitation.objects.filter(project=None).delete()
    return None if User.objects.exists() else Invitation.objects.issue()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Take one of its places, unless `user` is a member. They may be a new account that is not saved yet."""
    if invitation.project:
        # As in `change_role`, so that nobody joins twice, or while their link is being withdrawn.
        Project.objects.select_for_update().get(pk=invitation.project.pk)
        if invitation.project.memberships.filter(user=user.pk).exists():
            return
    if not Invitation.objects.open().filter(pk=invitation.pk).update(used=F("used") + 1):
        raise InputError("This link no longer works.")
    if user.pk is None:
        user.is_superuser = invitation.project is None
        user.save()
    if invitation.project:
        Membership.objects.create(project=invitation.project, user=user, role=invitation.role)


@transaction.atomic
def change_role(member: Membership, role: Role | None) -> None:
    """Give a member another role, or remove them where it is None."""
    Project.objects.select_for_update().get(pk=member.project_id)
    other_owners = member.project.memberships.filter(role=Role.OWNER).exclude(pk=member.pk)
    if role != Role.OWNER:
        if not other_owners.exists():
            raise InputError("A project needs an owner. Make someone else an owner first.")
        # Links made as an owner must not let them back in as one.
        member.project.invitations.filter(invited_by=member.user).withdraw()
    if role is None:
        # Whoever holds a link can use it under any name, and they may hold any of these.
        member.project.invitations.open().withdraw()
        member.delete()
        member_removed.send(Membership, project=member.project, user=member.user)
    else:
        member.role = role
        member.save(update_fields=["role"])


def password_reset_path(user: User) -> str:
    who = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("password_reset", args=[who, default_token_generator.make_token(user)])
