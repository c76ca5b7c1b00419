"""The page where tokens are made and revoked."""

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from analysis.api.models import Token
from topicsite.links import shareable
from topicsite.projects import shown_once
from topicsite.projects.access import Request, project_view
from topicsite.projects.models import Project


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="What will use it, so that you know which to revoke.")


@project_view()
def tokens(request: Request, project: Project) -> HttpResponse:
    form = TokenForm(request.POST or None)
    if form.is_valid():
        return shown_once.redirect_with(request, Token.objects.issue(request.membership, **form.cleaned_data))
    context = {
        "form": form,
        "tokens": _revocable(request).select_related("membership__user").order_by("-pk"),
        "secret": shown_once.secret_of(request),
        "address": shareable(request, reverse("api:project")).url,
    }
    return shown_once.forgetting(request, render(request, "api/tokens.html", context))


@project_view()
@require_POST
def revoke(request: Request, project: Project, token_id: int) -> HttpResponse:
    token = get_object_or_404(_revocable(request), pk=token_id)
    token.delete()
    messages.success(request, f"The token “{token.name}” no longer works.")
    return redirect("tokens", project.pk)


def _revocable(request: Request) -> QuerySet[Token]:
    member = request.membership
    return (
        Token.objects.filter(membership__project=member.project) if member.is_owner else member.tokens.all()
    )
