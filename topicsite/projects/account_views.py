"""Signing in, joining by link, and passwords."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.db import IntegrityError
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy

from topicsite.errors import InputError
from topicsite.links import shareable
from topicsite.projects import membership
from topicsite.projects.access import Request, administrator, by_link, public, signed_in
from topicsite.projects.forms import AccountForm
from topicsite.projects.models import Invitation, User
from topicsite.projects.throttle import Limit, address

LOGINS_BY_NAME = Limit("login name", attempts=10, seconds=300)
LOGINS_BY_ADDRESS = Limit("login address", attempts=100, seconds=300)
UNKNOWN_LINKS = Limit("link", attempts=30, seconds=300)

_login_page = auth.LoginView.as_view(template_name="accounts/login.html")
_password_page = auth.PasswordChangeView.as_view(
    template_name="accounts/password.html", success_url=reverse_lazy("project_list")
)
_reset_page = auth.PasswordResetConfirmView.as_view(
    template_name="accounts/reset.html", post_reset_login=True, success_url=reverse_lazy("project_list")
)
sign_out = public(auth.LogoutView.as_view())


@public
def sign_in(request: Request) -> HttpResponseBase:
    if request.method != "POST":
        return _login_page(request)
    name = User.normalize_username(request.POST.get("username", "")).strip().casefold()
    limits = [(LOGINS_BY_ADDRESS, address(request)), (LOGINS_BY_NAME, name)]
    for limit, who in limits:
        if not limit.allows(who):
            return limit.refusal(request)
    response = _login_page(request)
    if response.status_code == 302:
        for limit, who in limits:
            limit.forgive(who)
    return response


@by_link
def join(request: Request, token: str) -> HttpResponseBase:
    if not UNKNOWN_LINKS.allows(address(request)):
        return UNKNOWN_LINKS.refusal(request)
    invitation = Invitation.objects.with_token(token)
    if invitation is None or (invitation.project is None and User.objects.exists()):
        return _dead_link(request, None)
    UNKNOWN_LINKS.forgive(address(request))

    has_account = request.user.is_authenticated
    if has_account and request.user.memberships.filter(project=invitation.project).exists():
        messages.info(request, "You are a member already, so you took none of the link's places.")
        return redirect("project", invitation.project_id)
    if invitation.why_closed:
        return _dead_link(request, invitation)
    form = AccountForm(request.POST or None)
    if request.method == "POST" and (has_account or form.is_valid()):
        user = request.user if has_account else form.save(commit=False)
        try:
            membership.accept(invitation, user)
        except InputError:
            return _dead_link(request, Invitation.objects.with_token(token))
        except IntegrityError:
            messages.error(request, "That name has just been taken. Choose another.")
        else:
            login(request, user)
            return redirect(invitation.project or "project_list")
    return render(request, "accounts/join.html", {"form": form, "invitation": invitation})


def _dead_link(request: Request, invitation: Invitation | None) -> HttpResponseBase:
    return render(request, "accounts/dead_link.html", {"invitation": invitation}, status=404)


@signed_in
def change_password(request: Request) -> HttpResponseBase:
    response = _password_page(request)
    if response.status_code == 302:
        messages.success(request, "Your password is changed.")
    return response


@by_link
def reset_password(request: Request, **link: Any) -> HttpResponseBase:
    return _reset_page(request, **link)


@administrator
def accounts(request: Request) -> HttpResponseBase:
    context: dict[str, Any] = {"accounts": User.objects.order_by("username")}
    if request.method == "POST":
        account = get_object_or_404(User, username=request.POST.get("username"))
        context |= {"account": account, "link": shareable(request, membership.password_reset_path(account))}
    return render(request, "accounts/list.html", context)
