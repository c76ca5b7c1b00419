from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC
from typing import Any

from django.contrib import messages
from django.forms import BaseForm, BoundField, DateTimeField, DateTimeInput, TextInput, ValidationError
from django.forms.renderers import TemplatesSetting
from django.http import HttpRequest

from topicsite.errors import InputError


class PlainLabel(BoundField):
    def label_tag(self, *args: Any, **kwargs: Any) -> Any:
        return super().label_tag(*args, **{**kwargs, "label_suffix": ""})


class Renderer(TemplatesSetting):
    form_template_name = "fragments/form.html"
    field_template_name = "fragments/field.html"
    bound_field_class = PlainLabel


class NumberAsTyped(TextInput):
    """A browser sends nothing for a number that it cannot read, such as 4-6, so a default would apply."""

    def __init__(self) -> None:
        super().__init__({"inputmode": "decimal", "style": "max-width: 10em"})


class MomentInput(DateTimeInput):
    """Pickers for a date and, if wanted, a time in UTC. A browser empties one whose value it cannot read."""

    template_name = "fragments/moment.html"

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        day, time = data.get(name), data.get(f"{name}_time")
        return f"{day}T{time}" if day and time else day

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        context = super().get_context(name, value, attrs)
        try:
            moment = DateTimeField(required=False).clean(value)
            moment = moment and moment.astimezone(UTC).replace(tzinfo=None)
        except (ValidationError, OverflowError):
            moment = None
        # A mistake stays as it was typed, and so does what is finer than the picker's milliseconds.
        if not value or (moment and not moment.microsecond % 1000):
            day, _, time = (moment.isoformat(timespec="milliseconds") if moment else "").partition("T")
            time = time.removesuffix(".000").removesuffix(":00")
            context["widget"] |= {"type": "date", "value": day, "time": "" if time == "00:00" else time}
        return context


@contextmanager
def errors_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """An InputError ends the block, and becomes an error of the form."""
    try:
        yield
    except InputError as error:
        form.add_error(field, str(error))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """An InputError ends the block, and shows on the next page."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
