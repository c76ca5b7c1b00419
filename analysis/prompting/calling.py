"""Many calls to the server, within its rate limits and a job's cap."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from analysis.prompting.consent import require_leave
from analysis.prompting.messages import HARMLESS
from analysis.prompting.models import Spender
from analysis.prompting.server import Outcome, Result, Server
from annotation.datasets.exclusions import Excluded
from annotation.datasets.selection import Selection
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job, State
from topicsite.jobs.work import Superseded, Work

TRIES = 3
MOST_PAUSES = 8
LONGEST_WAIT = 900
TURN_SECONDS = 120
FRAMING_TOKENS = 64
"""What a server may put around the two messages."""


@dataclass
class Call:
    subject: Any
    message: str
    tries: int = 0
    checks: "tuple[Call, Outcome] | None" = None
    """For a harmless message: the call that went wrong. If this one does too, the post was not the cause."""
    is_checked: bool = False
    reserved: tuple[int, int] = (0, 0)


class Caller:
    """A call's highest cost is committed before it is made, so the cap holds even if the job is killed."""

    def __init__(self, work: Work, spender: Spender, server: Server, system: str, posts: Selection) -> None:
        self.work, self.spender, self.server, self.system = work, spender, server, system
        self._excluded = posts.excluded
        self._again: deque[Call] = deque()
        self._flying: dict[Future[Outcome], Call] = {}
        self._finished: list[tuple[Any, Outcome]] = []
        self._stop: BaseException | None = None
        # One call at a time until the server has answered, and after it has asked for a pause.
        self._width, self._pauses = 1.0, 0
        self._next_at = self._began = time.monotonic()
        self._beyond = 0, 0

    def run(
        self, wanted: Iterable[tuple[Any, str]], count: int, store: Callable[[list[tuple[Any, Outcome]]], Any]
    ) -> None:
        """`wanted` has `count` subjects, each with its message. `store` gets them with their outcomes."""
        self._fresh, done = (Call(*each) for each in wanted), 0
        pool = ThreadPoolExecutor(settings.LLM_AT_ONCE)
        with closing(self.server):
            try:
                while self._flying or (done < count and not self._stop):
                    have_landed = self._land()
                    call = self._next()
                    if call or have_landed:
                        with self.work.writing():
                            store(self._finished)
                            self.spender.save(update_fields=["tokens_in", "tokens_out", "served_as"])
                        done, self._finished = done + len(self._finished), []
                    if call:
                        self._flying[pool.submit(self.server.ask, self.system, call.message)] = call
                    elif done < count:
                        self._idle()
                    stage = "Waiting, as the server asks" if self._pauses else f"{done:,} of {count:,} asked"
                    self.work.progress(stage, done / count)
            finally:
                pool.shutdown(wait=False)
        if self._stop and done < count:
            if isinstance(self._stop, Superseded):
                self._go_to_the_back()
            raise self._stop

    def _idle(self) -> None:
        pause = self._next_at - time.monotonic()
        if self._flying:
            wait(self._flying, pause if 0 < pause < 0.4 else 0.4, FIRST_COMPLETED)
        elif not self._stop:
            time.sleep(min(max(pause, 0), 0.4))

    def _next(self) -> Call | None:
        """The call to make now, with its cost reserved."""
        if self._stop or len(self._flying) >= int(self._width) or time.monotonic() < self._next_at:
            return None
        if not (call := self._again.popleft() if self._again else next(self._fresh, None)):
            return None
        job, spender = self.work.job, self.spender
        try:
            require_leave(job.project_id or 0, self.server.model)
        except InputError as error:
            self._stop = error
            return None
        is_over = time.monotonic() > self._began + TURN_SECONDS and not self._again and self._others_wait()
        if is_over or Excluded.today(self._excluded.version) != self._excluded:
            self._stop = Superseded()
            return None
        # No token is shorter than a byte.
        sent = len(self.system.encode()) + len(call.message.encode()) + FRAMING_TOKENS
        most = sent + self._beyond[0], self.server.longest_answer + self._beyond[1]
        cost = spender.cost(spender.tokens_in + most[0], spender.tokens_out + most[1])
        if spender.cap is not None and cost > spender.cap:
            self._again.appendleft(call)
            if not self._flying:
                self._stop = InputError(
                    f"It stopped, since one more call could pass its cap of {spender.limit}. "
                    "The answers so far are kept: start it again, with a new cap, to ask for the rest."
                )
            return None
        call.reserved = most
        self._charge(*most)
        if settings.LLM_PER_MINUTE:
            sharing = Job.objects.filter(kind__in=("asking", "naming"), state=State.RUNNING).count()
            self._next_at = time.monotonic() + 60 * sharing / settings.LLM_PER_MINUTE
        return call

    def _land(self) -> bool:
        landed = [future for future in self._flying if future.done()]
        for future in landed:
            call, outcome = self._flying.pop(future), future.result()
            if outcome.tokens:
                sent, received = (
                    used - held for used, held in zip(outcome.tokens, call.reserved, strict=True)
                )
                self._charge(sent, received)
                # A server may add a prompt of its own, or overrun the longest answer.
                self._beyond = self._beyond[0] + max(sent, 0), self._beyond[1] + max(received, 0)
            self._act_on(call, outcome)
        return bool(landed)

    def _act_on(self, call: Call, outcome: Outcome) -> None:
        if outcome.result is Result.ANSWERED:
            self._width, self._pauses = min(self._width + 0.25, settings.LLM_AT_ONCE), 0
            self.spender.served_as = outcome.served_as
            if not call.checks:
                self._finished.append((call.subject, outcome))
            elif call.checks[1].result is Result.REFUSED:
                self._finished.append((call.subject, call.checks[1]))
            else:  # The server may have been away for a while.
                call.checks[0].is_checked = True
                self._again.append(call.checks[0])
        elif outcome.result is Result.BUSY:
            self._pauses += time.monotonic() >= self._next_at or not self._pauses
            if self._pauses > MOST_PAUSES or outcome.wait > LONGEST_WAIT:
                self._give_up("It keeps saying that it is busy, or asks for a long pause.")
            self._pause(call, outcome.wait if outcome.wait > 0 else _backoff(self._pauses))
        elif outcome.result is Result.BARRED:
            self._give_up(outcome.text)
        elif call.is_checked:
            self._finished.append((call.subject, outcome))
        elif outcome.result is Result.FAILED and call.tries + 1 < TRIES:
            call.tries += 1
            self._pause(call, _backoff(call.tries + (TRIES if call.checks else 0)))
        elif call.checks:
            self._give_up(outcome.text)
        else:
            self._again.appendleft(Call(call.subject, HARMLESS, checks=(call, outcome)))

    def _pause(self, call: Call, seconds: float) -> None:
        self._again.appendleft(call)
        self._width, self._next_at = 1, max(self._next_at, time.monotonic() + seconds)

    def _give_up(self, cause: str) -> None:
        self._stop = InputError(
            f"The language model's server stopped the job. {cause} Answers so far are kept."
        )

    def _charge(self, sent: int, received: int) -> None:
        self.spender.tokens_in += sent
        self.spender.tokens_out += received

    def _others_wait(self) -> bool:
        since = timezone.now() - timedelta(seconds=10)
        waiting = Job.objects.filter(queue=self.work.job.queue, state=State.QUEUED, part_of=None)
        return waiting.filter(queued_at__lt=since).exists()

    @transaction.atomic
    def _go_to_the_back(self) -> None:
        """It loses nothing by starting again: so other jobs get a turn, and new exclusions take effect."""
        if lifecycle.held(self.work.job).select_for_update().first():
            lifecycle.redo(Job.objects.filter(pk=self.work.job.pk))


def _backoff(step: int) -> float:
    """With the usual timeout, from about a second to a minute."""
    return float(settings.LLM_TIMEOUT * min(2**step / 200, 0.5))
