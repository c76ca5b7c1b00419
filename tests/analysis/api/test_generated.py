"""Requests that schemathesis makes from the OpenAPI description. API_EXAMPLES asks for more of them."""

import os
from collections import Counter

import hypothesis
import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
SETTINGS = hypothesis.settings(
    max_examples=int(os.environ.get("API_EXAMPLES", 6)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
    phases=[hypothesis.Phase.generate],
)


@pytest.fixture
def application():
    """As Django's test client does, it keeps the connection that holds the test's rows."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_no_request_is_a_server_error_and_every_answer_is_as_described(api, application, parties, run):
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", application)
    schema.validate()
    real = {"dataset_id": parties.pk, "run_id": run.pk, "job_id": run.job_id, "number": 1}
    statuses = Counter()

    @SETTINGS
    @hypothesis.given(data=hypothesis.strategies.data())
    def send(operation, mode, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        # Random keys would seldom get past a 404.
        if case.path_parameters and data.draw(hypothesis.strategies.integers(0, 9)) < 9:
            case.path_parameters.update({name: real[name] for name in real if name in case.path_parameters})
        response = case.call(headers={"Authorization": f"Bearer {api.secret}"})
        statuses[response.status_code] += 1
        case.validate_response(response, checks=CHECKS)

    for operation in (each.ok() for each in schema.get_all_operations()):
        send(operation, schemathesis.GenerationMode.POSITIVE)
        if operation.query or operation.body:
            send(operation, schemathesis.GenerationMode.NEGATIVE)
    assert {200, 400, 404} <= statuses.keys(), statuses
    print(statuses)
