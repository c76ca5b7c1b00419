"""Projects and their members."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import resolve
from django.views.decorators.http import require_POST

from topicsite.errors import InputError
from topicsite.forms import errors_as_messages
from topicsite.links import shareable
from topicsite.projects import membership, shown_once
from topicsite.projects.access import Request, project_view, require, signed_in
from topicsite.projects.forms import InvitationForm, ProjectForm, RoleForm
from topicsite.projects.models import Invitation, Project, Role


@signed_in
def project_list(request: Request) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        return redirect(membership.create_project(request.user, **form.cleaned_data))
    memberships = request.user.memberships.select_related("project").order_by("-project_id")
    context = {"memberships": memberships.filter(project__deleted_at=None), "form": form}
    return render(request, "projects/list.html", context)


@project_view(Role.OWNER)
def edit(request: Request, project: Project) -> HttpResponse:
    form = ProjectForm(request.POST or None, instance=Project.objects.get(pk=project.pk))
    if form.is_valid():
        return redirect(form.save())
    return render(request, "projects/edit.html", {"form": form})


@project_view(Role.ANALYST)
def members(request: Request, project: Project) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    if request.method == "POST":
        require(request, Role.OWNER)
        if form.is_valid():
            path = Invitation.objects.issue(project=project, invited_by=request.user, **form.cleaned_data)
            return shown_once.redirect_with(request, path)
    new_path = shown_once.secret_of(request)
    invitations = project.invitations.filter(is_withdrawn=False).order_by("pk")
    context = {
        "members": project.memberships.select_related("user").order_by("-role", "user__username"),
        "invitations": [each for each in invitations if each.places > 1 or not each.why_closed],
        "has_open_invitations": invitations.open().exists(),
        "roles": Role.choices,
        "form": form,
        "link": new_path and shareable(request, new_path),
        "new": new_path and invitations.with_token(resolve(new_path).kwargs["token"]),
    }
    return shown_once.forgetting(request, render(request, "projects/members.html", context))


@project_view(Role.OWNER)
@require_POST
def change_member(request: Request, project: Project, member_id: int) -> HttpResponse:
    member = get_object_or_404(project.memberships, pk=member_id)
    form = RoleForm(request.POST)
    invitations = Invitation.objects.open().filter(project=project)
    were_open = invitations.count()
    with errors_as_messages(request):
        if "remove" in request.POST:
            membership.change_role(member, None)
        elif form.is_valid():
            membership.change_role(member, form.cleaned_data["role"])
        else:
            raise InputError("Choose one of the three roles.")
        messages.success(request, f"Saved the change to {member.user}.")
        if withdrawn := max(were_open - invitations.count(), 0):
            links = f"{withdrawn} open invitation{pluralize(withdrawn)}"
            messages.info(request, f"Withdrew {links}, which {member.user} could have used.")
        if member.user == request.user:
            return redirect("project_list")
    return redirect("members", project.pk)


@project_view(Role.OWNER)
@require_POST
def revoke_invitation(request: Request, project: Project, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(project.invitations, pk=invitation_id)
    project.invitations.filter(pk=invitation.pk).withdraw()
    messages.success(request, "That link no longer works. Anyone who joined by it stays.")
    return redirect("members", project.pk)
