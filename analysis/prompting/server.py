"""One call to the administrator's server. Nothing that leaves this module holds the key."""

import time
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import httpx2
import openai
import orjson
from django.conf import settings
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

MOST_BYTES = 2_000_000
LOOPBACK = ("localhost", "127.0.0.1", "::1")
NO_CHAT = "What it sent was no chat completion. An address usually ends in /v1."


class Result(Enum):
    ANSWERED = auto()
    BUSY = auto()
    REFUSED = auto()
    """It will not take this request, though it may take others."""
    FAILED = auto()
    BARRED = auto()
    """It will take none until someone acts."""


@dataclass(frozen=True)
class Outcome:
    """`text` is the answer, or else the cause. `tokens` is None where the server may have charged any."""

    result: Result
    text: str = ""
    tokens: tuple[int, int] | None = (0, 0)
    is_cut: bool = False
    served_as: str = ""
    wait: float = 0


class Server:
    def __init__(self, model: str, temperature: float | None, longest_answer: int) -> None:
        self.model, self.longest_answer = model, longest_answer
        self._options = {} if temperature is None else {"temperature": temperature}
        self._limit = "max_tokens"
        # Neither a redirect nor, for this machine, a proxy may take the posts elsewhere than was agreed.
        is_here = httpx2.URL(settings.LLM_URL).host in LOOPBACK
        self._client = openai.OpenAI(
            base_url=settings.LLM_URL,
            api_key=settings.LLM_KEY or "none",  # or it would send OPENAI_API_KEY
            timeout=settings.LLM_TIMEOUT,
            max_retries=0,  # Each try has to pass the cap and the pace.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_here),
        )

    def close(self) -> None:
        self._client.close()

    def ask(self, system: str, user: str) -> Outcome:
        limit = self._limit
        try:
            return _read(self._fetch(system, user, limit))
        except openai.APIStatusError as error:
            # OpenAI's newer models take only this name, and some local servers only the other.
            if (
                limit == "max_tokens"
                and error.status_code == 400
                and "max_completion_tokens" in error.message
            ):
                self._limit = "max_completion_tokens"
                return Outcome(Result.BUSY)
            return _refusal(error)
        except (openai.APIError, httpx2.HTTPError, TimeoutError) as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                return Outcome(Result.FAILED, "No connection could be made.")
            if isinstance(error, openai.APITimeoutError | httpx2.TimeoutException | TimeoutError):
                return Outcome(Result.FAILED, f"It gave no answer in {settings.LLM_TIMEOUT:g} s.", None)
            return Outcome(Result.FAILED, "The connection broke.", None)

    def _fetch(self, system: str, user: str, limit: str) -> bytes:
        """The client's timeout is for each read, so a trickle would never meet it."""
        deadline, body = time.monotonic() + settings.LLM_TIMEOUT, b""
        with self._client.chat.completions.with_streaming_response.create(
            model=self.model,
            messages=[{"role": "system", "content": system}, {"role": "user", "content": user}],
            extra_body={**self._options, limit: self.longest_answer},
        ) as response:
            for part in response.iter_bytes():
                if len(body := body + part) > MOST_BYTES:
                    break
                if time.monotonic() > deadline:
                    raise TimeoutError
        return body


def _read(body: bytes) -> Outcome:
    try:
        reply = orjson.loads(body)
        choice = reply["choices"][0]
        text, reason = choice["message"].get("content") or "", choice.get("finish_reason")
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        is_refused = reason == "content_filter" or choice["message"].get("refusal")
        return Outcome(
            Result.REFUSED if is_refused else Result.ANSWERED,
            "It declined to answer." if is_refused else _safe(text),
            _tokens(reply.get("usage")),
            reason == "length",
            _safe(str(reply.get("model") or ""))[:200],
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        return Outcome(Result.FAILED, NO_CHAT, None)


def _tokens(usage: Any) -> tuple[int, int] | None:
    if not isinstance(usage, dict):
        return None
    sent, received, total = (usage.get(f"{name}_tokens") for name in ("prompt", "completion", "total"))
    if not (isinstance(sent, int) and isinstance(received, int)):
        return None
    if isinstance(total, int):  # Some servers count a model's reasoning only there.
        received = max(received, total - sent)
    return (sent, received) if 0 < sent < 2**31 and 0 <= received < 2**31 else None


def _refusal(error: openai.APIStatusError) -> Outcome:
    status = error.status_code
    if status in (401, 407):  # Its message may spell out a part of the key.
        return Outcome(Result.BARRED, f"It did not accept the key (status {status}).")
    if status == 402 or error.code == "insufficient_quota":
        return Outcome(Result.BARRED, f"The account has no credit left (status {status}).")
    if status == 429 or (status == 503 and "retry-after" in error.response.headers):
        return Outcome(Result.BUSY, wait=_wait(error.response.headers))
    if status < 400:
        return Outcome(Result.BARRED, f"It redirects (status {status}), and posts go to no other address.")
    if status >= 500 or status in (408, 409):
        return Outcome(Result.FAILED, f"It had a fault (status {status}).", None if status == 504 else (0, 0))
    body = error.body
    said = body.get("message") or body.get("detail") or "" if isinstance(body, dict) else body or ""
    words = "" if status == 403 else " ".join(_safe(str(said)).split())[:300]
    return Outcome(Result.REFUSED, f"It refused the request (status {status}). {words}".strip())


def _wait(headers: httpx2.Headers) -> float:
    written = headers.get("retry-after", "")
    with suppress(ValueError):
        return float(headers["retry-after-ms"]) / 1000 if "retry-after-ms" in headers else float(written)
    with suppress(InvalidHeader, OverflowError):
        return Retry().parse_retry_after(written)
    return 0


def _safe(text: str) -> str:
    text = text.replace("\0", "")
    # Local servers are given a word such as "x" or "ollama" for a key, which an answer may well hold.
    return text.replace(settings.LLM_KEY, "[the key]") if len(settings.LLM_KEY) > 6 else text
