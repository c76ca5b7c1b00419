from collections.abc import Iterator

from django.core.exceptions import ImproperlyConfigured
from django.urls import URLPattern, include, path

from analysis.api import version_1, views
from topicsite.projects.access import with_rule

TOKENS = "projects/<int:project_id>/tokens/"


def _endpoints() -> Iterator[URLPattern]:
    """Ninja makes the views, so each gets here the rule and the lane that its endpoint states."""
    patterns = {each.name: each for each in version_1.api.urls[0] if isinstance(each, URLPattern)}
    for router in version_1.ROUTERS:
        for address, view in router.path_operations.items():
            if len({getattr(each.auth_param, "role", None) for each in view.operations}) > 1:
                raise ImproperlyConfigured(f"The methods of {address} must state the same role.")
            first = view.operations[0]
            pattern = patterns[first.view_func.__name__]
            if role := getattr(first.auth_param, "role", None):
                with_rule(pattern.callback, role)
            if lane := getattr(first.view_func, "lane", None):
                lane(pattern.callback)
            yield pattern


urlpatterns = [
    path(TOKENS, views.tokens, name="tokens"),
    path(TOKENS + "<int:token_id>/", views.revoke, name="token_revoke"),
    path("api/v1/openapi.json", version_1.description, name="openapi"),
    path("api/v1/", include((list(_endpoints()), "api"))),
]
