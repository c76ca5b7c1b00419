"""A Visitor that needs no server: Django's test client makes the requests, and this process does the jobs."""

from json import loads
from types import SimpleNamespace

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.building import work_off
from tests.live_site import Visitor


class LocalVisitor(Visitor):
    def __init__(self, site=None):
        self.site, self.client = site, Client(SERVER_NAME="127.0.0.1")

    def get(self, path, allow_redirects=True):
        return self._as_live(self.client.get(path, follow=allow_redirects))

    def post(self, path, data=None, json=None, files=None, allow_redirects=True):
        if json is not None:
            return self._as_live(self.client.post(path, json, "application/json"))
        uploads = {field: SimpleUploadedFile(*file) for field, file in (files or {}).items()}
        return self._as_live(self.client.post(path, {**(data or {}), **uploads}, follow=allow_redirects))

    def finished(self, path, seconds=None):
        work_off()
        return self.get(path).text

    def _as_live(self, response):
        return SimpleNamespace(
            url=response.wsgi_request.get_full_path(),
            status_code=response.status_code,
            headers=response.headers,
            content=(content := response.getvalue()),
            text=content.decode(errors="replace"),
            json=lambda: loads(content),
            raise_for_status=lambda: _require(response.status_code < 400),
        )


def _require(condition):
    assert condition
