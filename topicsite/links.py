"""Links that leave the site, to be sent to other people."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest


@dataclass(frozen=True)
class Link:
    url: str

    @property
    def is_loopback(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")


def shareable(request: HttpRequest, path: str) -> Link:
    return Link(settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path))
