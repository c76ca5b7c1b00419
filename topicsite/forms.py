from typing import Any

from django.forms import BoundField
from django.forms.renderers import TemplatesSetting


class PlainLabel(BoundField):
    def label_tag(self, *args: Any, **kwargs: Any) -> Any:
        return super().label_tag(*args, **{**kwargs, "label_suffix": ""})


class Renderer(TemplatesSetting):
    form_template_name = "fragments/form.html"
    field_template_name = "fragments/field.html"
    bound_field_class = PlainLabel
