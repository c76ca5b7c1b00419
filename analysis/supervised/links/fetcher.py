"""Fetches one page's text, within limits on where, how much, how long and how often."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from urllib.parse import urljoin

from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError
from urllib3.response import BaseHTTPResponse
from urllib3.util import Url, parse_url

from analysis.supervised.links.addresses import Rule, is_public

PORTS = {"http": 80, "https": 443}
PAGE_TYPES = ("text/html", "application/xhtml+xml")
HEADERS = {"User-Agent": "Topicsite (research on links in posts)", "Accept": ", ".join(PAGE_TYPES)}


class FetchError(Exception):
    """Its message is the cause, in a few words that are the same for every link with that cause."""


@dataclass
class Fetcher:
    """Threads may share one. It uses no proxy and sends no cookie or credential."""

    allows: Rule = is_public
    most_bytes: int = 2_000_000
    most_seconds: float = 15
    most_redirects: int = 5
    seconds_between: float = 0.5
    _next_turn: dict[str, float] = field(default_factory=dict, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def text(self, url: str) -> str:
        """The page's main text, without its menus and comments."""
        import trafilatura

        try:
            page = self._follow(url)
        except TimeoutError as error:
            raise FetchError("Took too long") from error
        except (OSError, HTTPError, HTTPException, ValueError) as error:
            raise FetchError("Could not be reached") from error
        if not (text := trafilatura.extract(page, include_comments=False, fast=True)):
            raise FetchError("Has no text")
        return text

    def _follow(self, url: str) -> bytes:
        seconds_left = self.most_seconds
        for _ in range(self.most_redirects + 1):
            target = parse_url(url)
            address, port = self._vetted(target)
            self._wait_for_turn(target.host or "")
            deadline = time.monotonic() + seconds_left
            with self._request(target, address, port, deadline) as response:
                if not (location := response.get_redirect_location()):
                    return self._body(response)
            url, seconds_left = urljoin(url, location), deadline - time.monotonic()
        raise FetchError("Redirects too often")

    def _vetted(self, target: Url) -> tuple[str, int]:
        if target.scheme not in PORTS or not target.host:
            raise FetchError("Not an http or https link")
        port = target.port or PORTS[target.scheme]
        found = socket.getaddrinfo(target.host.strip("[]"), port, type=socket.SOCK_STREAM)
        addresses = [str(entry[4][0]) for entry in found]
        if not all(self.allows(address, port) for address in addresses):
            raise FetchError("Not a public web address")
        return addresses[0], port

    def _wait_for_turn(self, host: str) -> None:
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._next_turn.get(host, now))
            self._next_turn[host] = turn + self.seconds_between
        time.sleep(turn - now)

    @contextmanager
    def _request(self, target: Url, address: str, port: int, deadline: float) -> Iterator[BaseHTTPResponse]:
        """Connects to the very address that was vetted: a second look-up of the name could give another."""
        timeout = max(deadline - time.monotonic(), 0.001)
        connection = (
            HTTPSConnection(address, port, timeout=timeout, server_hostname=(target.host or "").strip("[]"))
            if target.scheme == "https"
            else HTTPConnection(address, port, timeout=timeout)
        )
        with closing(connection):
            connection.connect()
            if not self.allows(*connection.sock.getpeername()[:2]):
                raise FetchError("Not a public web address")
            with _cut_off(connection.sock, deadline):
                headers = HEADERS | {"Host": target.netloc or ""}
                connection.request("GET", target.request_uri, headers=headers, preload_content=False)
                with closing(connection.getresponse()) as response:
                    yield response

    def _body(self, response: BaseHTTPResponse) -> bytes:
        if response.status != 200:
            raise FetchError(f"Answered with status {response.status}")
        if not response.headers.get("Content-Type", "").lower().startswith(PAGE_TYPES):
            raise FetchError("Not a web page")
        body = response.read(self.most_bytes + 1, decode_content=True)
        if len(body) > self.most_bytes:
            raise FetchError("Too large")
        return body


@contextmanager
def _cut_off(open_socket: socket.socket, deadline: float) -> Iterator[None]:
    """A socket's own timeout starts anew with each byte, so a server that drips would never meet it."""

    def cut() -> None:
        with suppress(OSError):
            open_socket.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(deadline - time.monotonic(), cut)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if time.monotonic() >= deadline:
            raise TimeoutError
