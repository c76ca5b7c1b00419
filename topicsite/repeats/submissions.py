"""Telling one sending of a form from another, and keeping the answer to it.

Django masks the CSRF token afresh for each page that it renders. A token and a path therefore name one form
on one loaded page, and the same content from that form is the same submission.
"""

import hashlib
import json
import secrets
from dataclasses import dataclass
from datetime import timedelta
from http.cookies import SimpleCookie

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django_htmx.http import HttpResponseClientRedirect

from topicsite.repeats.models import Submission

KEPT_IF_CREATED = timedelta(days=1)
# A button that made nothing may be meant again soon, so only a double click counts as a repeat of it.
KEPT_OTHERWISE = timedelta(seconds=5)
REDIRECTS = {"Location": HttpResponseRedirect, "HX-Redirect": HttpResponseClientRedirect}
NONCE_BYTES = 16


@dataclass(frozen=True)
class SentForm:
    """`key` is made from all that was sent, and is never stored."""

    form: str
    browser: str
    key: str

    @classmethod
    def of(cls, request: HttpRequest) -> "SentForm | None":
        """None for a request that no page's form sent, such as a coder's saves."""
        token = request.POST.get("csrfmiddlewaretoken", "")
        if len(token) != CSRF_TOKEN_LENGTH:
            return None
        session = request.COOKIES.get(settings.SESSION_COOKIE_NAME)
        return cls(
            form=_digest(token, request.path),
            browser=_digest(request.COOKIES.get(settings.CSRF_COOKIE_NAME)),
            key=_digest(session, request.get_full_path(), sorted(request.POST.lists()), _uploads(request)),
        )

    @classmethod
    def named(cls, request: HttpRequest, name: object, content: object) -> "SentForm":
        """For a program, which names its request itself. `name` and `content` are JSON."""
        form = _digest(name)
        return cls(form, browser=form, key=_digest(name, request.path, content, _uploads(request)))

    def has_been_answered(self) -> bool:
        """With this content or any other."""
        return Submission.objects.filter(form=self.form, expires_at__gt=timezone.now()).exists()

    def earlier_answer(self) -> HttpResponse | None:
        current = Submission.objects.filter(expires_at__gt=timezone.now())
        if not (earlier := current.filter(form=self.form, content=_digest(self.key)).first()):
            return None
        sealed = bytes.fromhex(earlier.sealed_answer)
        header, target, cookies = json.loads(self._masked(sealed[NONCE_BYTES:], sealed[:NONCE_BYTES]))
        response = REDIRECTS[header](target)
        response.cookies = SimpleCookie("\n".join(cookies))
        return response

    def remember(self, response: HttpResponseBase, has_created: bool) -> None:
        """Keep a redirect with its cookies: a browser drops the first answer to a double click unread."""
        if not (header := next((name for name in REDIRECTS if name in response), None)):
            return
        cookies = [cookie.OutputString() for cookie in response.cookies.values()]
        answer = json.dumps([header, response[header], cookies]).encode()
        nonce, now = secrets.token_bytes(NONCE_BYTES), timezone.now()
        # This may have undone what the form, or a button that made nothing, did before.
        outdated = Q(form=self.form) | Q(browser=self.browser, has_created=False)
        with transaction.atomic():
            Submission.objects.filter(outdated | Q(expires_at__lte=now)).delete()
            Submission.objects.create(
                form=self.form,
                browser=self.browser,
                content=_digest(self.key),
                sealed_answer=(nonce + self._masked(answer, nonce)).hex(),
                has_created=has_created,
                expires_at=now + (KEPT_IF_CREATED if has_created else KEPT_OTHERWISE),
            )

    def _masked(self, data: bytes, nonce: bytes) -> bytes:
        """Seals and unseals. An answer can hold an invitation, a session or the words of a search."""
        stream = hashlib.shake_256(self.key.encode() + nonce).digest(len(data))
        return bytes(a ^ b for a, b in zip(data, stream, strict=True))


def forget_expired() -> None:
    Submission.objects.filter(expires_at__lte=timezone.now()).delete()


def _uploads(request: HttpRequest) -> list[tuple[str, str | None, str]]:
    uploads = []
    for field, files in request.FILES.lists():
        for file in files:
            content = hashlib.sha256()
            for chunk in file.chunks():
                content.update(chunk)
            file.seek(0)
            uploads.append((field, file.name, content.hexdigest()))
    return uploads


def _digest(*parts: object) -> str:
    return salted_hmac(__name__, json.dumps(parts, sort_keys=True), algorithm="sha256").hexdigest()
