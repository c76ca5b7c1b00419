import pytest
from django import forms
from django.forms.renderers import DjangoTemplates

from topicsite.forms import Renderer


@pytest.mark.parametrize("value", [None, 2, "<b>\"'&"])
@pytest.mark.parametrize("widget", [forms.Select, forms.SelectMultiple])
def test_a_select_is_as_django_would_write_it(widget, value):
    odd = "<b>\"'&"
    select = widget({"id": "x"}, [("", "None"), (2, 2000), (odd, [(odd, odd), ("a", "A")])])
    ours, theirs = (select.render("n", value, renderer=each()) for each in (Renderer, DjangoTemplates))
    assert ours != theirs
    assert "".join(ours.split()) == "".join(theirs.split())
