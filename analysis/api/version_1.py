"""The API, put together from its endpoints."""

import re
from typing import Any

import orjson
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser
from ninja.renderers import BaseRenderer

from analysis.api.access import nobody
from analysis.api.endpoints import downloads, findings, jobs, project, runs, uploads
from analysis.api.errors import FieldError, refusal
from analysis.api.schemas import Error
from topicsite.errors import InputError
from topicsite.projects.access import public

ROUTERS = [each.router for each in (project, uploads, runs, jobs, downloads, findings)]
NO_TOKEN = (
    "This needs the header “Authorization: Bearer TOKEN”, with a token that has not been revoked. "
    "Make one on the project's page of API tokens."
)


class Json(Parser, BaseRenderer):
    """Python's own reads and writes NaN and half a character, which no database or other language takes."""

    media_type = "application/json"

    def parse_body(self, request: HttpRequest) -> Any:
        return orjson.loads(request.body)

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return orjson.dumps(data, option=orjson.OPT_UTC_Z)


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return operation.view_func.__name__


api = Api(
    title="Topicsite",
    version="1",
    description="Upload posts, derive topics and fetch findings, with a personal token for one project.",
    openapi_url=None,
    auth=nobody,
    parser=Json(),
    renderer=Json(),
)
for router in ROUTERS:
    api.add_router("", router)


@public
def description(request: HttpRequest) -> HttpResponse:
    found = api.get_openapi_schema(path_prefix=request.path.removesuffix("openapi.json"))
    found["components"]["schemas"]["Error"] = Error.model_json_schema()
    error = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for methods in found["paths"].values():
        for operation in methods.values():
            operation["responses"]["default"] = {
                "description": "A refusal, with its cause.",
                "content": error,
            }
    return JsonResponse(found)


@api.exception_handler(AuthenticationError)
def _unknown(request: HttpRequest, error: Exception) -> HttpResponse:
    response = refusal(401, NO_TOKEN)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(PermissionDenied)
def _forbidden(request: HttpRequest, error: Exception) -> HttpResponse:
    return refusal(403, str(error))


@api.exception_handler(Http404)
def _absent(request: HttpRequest, error: Exception) -> HttpResponse:
    model = re.fullmatch(r"No (\w+) matches the given query\.", str(error))
    noun = re.sub(r"\B([A-Z])", r" \1", model[1]).lower() if model else "thing"
    if model or not str(error):
        return refusal(404, f"The token's project has no such {noun} at this address, or it is in the bin.")
    return refusal(404, str(error))


@api.exception_handler(HttpError)
def _refused(request: HttpRequest, error: Any) -> HttpResponse:
    cause = f"The body is not JSON: {error.__cause__}." if error.__cause__ else str(error)
    return refusal(error.status_code, cause)


@api.exception_handler(InputError)
def _bad_input(request: HttpRequest, error: Exception) -> HttpResponse:
    return refusal(400, str(error), getattr(error, "fields", None))


@api.exception_handler(ValidationError)
def _bad_shape(request: HttpRequest, error: Any) -> HttpResponse:
    faults: dict[str, list[str]] = {}
    for each in error.errors:
        name = next((str(part) for part in each["loc"][1:] if part != "asked"), "")
        faults.setdefault(name, []).append(each["msg"].removeprefix("Value error, ").rstrip(".") + ".")
    return _bad_input(request, FieldError(faults))
