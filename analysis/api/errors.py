"""Every refusal under /api/ is JSON with an `error`. The settings load this, so it must not import Ninja."""

from collections.abc import Mapping, Sequence

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.cache import add_never_cache_headers

from topicsite import disk
from topicsite.errors import InputError
from topicsite.middleware import Handler

CAUSES = {
    400: "The request cannot be read. It is malformed or too long, or names a host that is not this site's.",
    404: "No endpoint has this address. /api/v1/openapi.json lists them.",
    405: "This endpoint does not take that method. The Allow header has those that it takes.",
    500: "The server failed. Its log has the cause.",
    507: disk.IS_FULL,
}


class FieldError(InputError):
    """What is wrong, by the name of the parameter. The empty name stands for the whole request."""

    def __init__(self, faults: Mapping[str, Sequence[str]]) -> None:
        said = (f"{name}: {fault}" if name else fault for name, each in faults.items() for fault in each)
        super().__init__(" ".join(said))
        self.fields = {name: list(each) for name, each in faults.items() if name}


def require_valid(*forms: BaseForm, names: Mapping[str, str] | None = None) -> None:
    """`names` has the parameters that are not called as their fields are."""
    faults = {
        (names or {}).get(name, name): list(map(str, errors))
        for form in forms
        for name, errors in form.errors.items()
    }
    # Beside a field's own error, a form's speaks of the page: "shown below".
    if general := faults.pop("__all__", None):
        faults = faults or {"": general}
    if faults:
        raise FieldError(faults)


def refusal(status: int, cause: str, fields: Mapping[str, list[str]] | None = None) -> JsonResponse:
    body = {"error": cause, "fields": fields or {}}
    return JsonResponse(body, status=status, json_dumps_params={"ensure_ascii": False})


def answers_for_programs(get_response: Handler) -> Handler:
    """Middleware, since Django refuses some requests with a page before any endpoint sees them."""

    def answer(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not request.path.startswith("/api/"):
            return response
        if response.status_code >= 400 and not isinstance(response, JsonResponse):
            cause = CAUSES.get(response.status_code, response.reason_phrase)
            response.content = refusal(response.status_code, cause).content
            response["Content-Type"], response["Content-Length"] = "application/json", len(response.content)
        add_never_cache_headers(response)
        return response

    return answer
