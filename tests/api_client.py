"""A program that calls the API, through Django's test client."""

from json import loads

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from analysis.api.models import Token
from tests.building import work_off


class Caller:
    def __init__(self, membership):
        self.secret = Token.objects.issue(membership, "Test")
        self.client = Client(headers={"Authorization": f"Bearer {self.secret}"})

    def get(self, path, **query):
        return self.client.get(f"/api/v1/{path}", query)

    def post(self, path, body="", key=""):
        return self.client.post(f"/api/v1/{path}", body, "application/json", headers={"Idempotency-Key": key})

    def upload(self, path, content, file_name="posts.csv", key="", **fields):
        form = {"file": SimpleUploadedFile(file_name, content), **fields}
        return self.client.post(f"/api/v1/{path}", form, headers={"Idempotency-Key": key})

    def done(self, response):
        """The job that a request started, once it has succeeded."""
        assert response.status_code == 202, response.text
        work_off()
        job = self.get(f"jobs/{response.json()['id']}").json()
        assert job["state"] == "done", job
        return job

    def rows(self, path, **query):
        response = self.get(path, format="jsonl", **query)
        assert response.streaming, response.text
        return [loads(line) for line in response.getvalue().splitlines()]
