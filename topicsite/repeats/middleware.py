"""A form that is sent twice is acted on once.

A view that accepts a form redirects, and a repeat gets that redirect again without reaching the view. Any
other answer, such as a refusal, a preview or an error, is not kept, so the form can be sent again.
"""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import rotate_token

from topicsite.middleware import Handler
from topicsite.repeats.locks import locked
from topicsite.repeats.submissions import SentForm

logger = logging.getLogger(__name__)


class FormTurn(ExitStack):
    """A request's turn at its form, from before the view until the answer is kept."""

    sent: SentForm | None = None
    has_created = False

    def begin(self, sent: SentForm) -> HttpResponse | None:
        """Wait for any other sending of this form, and give its answer if this is a repeat of it."""
        self.enter_context(locked(sent.form))
        if answer := sent.earlier_answer():
            return answer
        self.sent = sent
        self.enter_context(connection.execute_wrapper(self._watch_for_inserts))
        return None

    def end(self, response: HttpResponse) -> None:
        if self.sent:
            try:
                self.sent.remember(response, self.has_created)
            except DatabaseError as error:  # the work is done, and an error page would ask for it again
                logger.warning("The answer to a form was not kept (%s).", error)

    def _watch_for_inserts(self, execute: Callable[..., Any], sql: str, *more: Any) -> Any:
        self.has_created |= sql.startswith("INSERT")
        return execute(sql, *more)


class OncePerForm:
    """Goes after the CSRF check, and before sessions and messages, whose cookies are part of an answer."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with FormTurn() as turn:
            request.META[__name__] = turn
            response = self.get_response(request)
            turn.end(response)
        return response

    def process_view(self, request: HttpRequest, view: Any, *arguments: Any) -> HttpResponse | None:
        sent = None if getattr(view, "csrf_exempt", False) else SentForm.of(request)
        answer = request.META[__name__].begin(sent) if sent else None
        if answer and settings.SESSION_COOKIE_NAME in answer.cookies:
            rotate_token(request)  # as signing in does
        return answer
