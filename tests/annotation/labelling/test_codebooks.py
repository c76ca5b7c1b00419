import re

import pytest
from django.urls import reverse

from annotation.labelling.codebooks import create_codebook, revise, simple_scheme
from annotation.labelling.editing import TEXT_FIELDS
from annotation.labelling.models import Codebook
from topicsite.errors import InputError


@pytest.fixture
def codebook(project):
    return create_codebook(
        project, None, "Colours", simple_scheme([("red", ""), ("green", ""), ("blue", "")])
    )


def editor_data(scheme, based_on=1):
    data = {"question": [question.id for question in scheme.questions], "based_on": based_on}
    for question in scheme.questions:
        data |= {f"{question.id}-text": question.text, f"{question.id}-kind": question.kind}
        for name in TEXT_FIELDS:
            field = "merged_into" if name == "fate" else name
            data[f"{question.id}-{name}"] = [getattr(option, field) for option in question.options]
    return data


def latest(codebook):
    return Codebook.objects.get(pk=codebook.pk).latest


def test_labels_get_keys_and_colours_until_there_are_too_many_for_keys(codebook, project):
    options = codebook.latest.scheme.asked[0].options
    assert [option.key for option in options] == ["1", "2", "3"]
    assert len({option.colour for option in options}) == 3
    large = create_codebook(project, None, "Large", simple_scheme((f"label {i}", "") for i in range(21)))
    assert {option.key for option in large.latest.scheme.asked[0].options} == {""}


def test_an_edit_makes_a_version_and_no_change_makes_none(codebook, owner, dataset):
    url = reverse("codebook", args=[dataset.pk, codebook.pk])
    scheme = latest(codebook).scheme
    owner.post(url, editor_data(scheme))
    assert latest(codebook).number == 1
    scheme.asked[0].options[0].name = "crimson"
    owner.post(url, editor_data(scheme))
    assert [version.scheme.asked[0].options[0].name for version in codebook.versions.order_by("number")] == [
        "red",
        "crimson",
    ]


def test_an_edit_of_an_outdated_version_is_refused_with_the_typing_kept(codebook, owner, dataset):
    scheme = latest(codebook).scheme
    scheme.guidelines = "Be brief."
    revise(codebook, owner.user, scheme, 1)
    scheme.asked[0].options[0].name = "crimson"
    page = owner.post(reverse("codebook", args=[dataset.pk, codebook.pk]), editor_data(scheme)).text
    assert "Someone saved version 2" in page
    assert 'value="crimson"' in page


def test_the_editors_buttons_add_and_move_rows_without_saving(codebook, owner, dataset):
    question = codebook.latest.scheme.asked[0]

    def names_after(action):
        data = {**editor_data(codebook.latest.scheme), "rearrange": action}
        page = owner.post(reverse("codebook", args=[dataset.pk, codebook.pk]), data).text
        return re.findall(r'-name" value="(\w*)"', page)

    assert names_after(f"up:{question.id}:{question.options[2].id}") == ["red", "blue", "green"]
    assert names_after(f"label:{question.id}") == ["red", "green", "blue", ""]
    assert names_after("question") == ["red", "green", "blue", "", ""]
    assert latest(codebook).number == 1


def test_a_label_that_an_edit_drops_is_kept_as_retired(codebook, owner):
    scheme = latest(codebook).scheme
    del scheme.asked[0].options[0]
    options = revise(codebook, owner.user, scheme, 1).scheme.asked[0].options
    assert {option.name: option.is_retired for option in options} == {
        "green": False,
        "blue": False,
        "red": True,
    }


def test_a_chain_of_merges_leads_to_its_end_and_a_circle_is_refused(project):
    scheme = simple_scheme((name, "") for name in "abcde")
    a, b, c, *_ = scheme.asked[0].options
    a.merged_into, b.merged_into = b.id, c.id
    assert create_codebook(project, None, "Chain", scheme).latest.scheme.asked[0].merged([a.id, b.id]) == (
        c.id,
    )
    c.merged_into = a.id
    with pytest.raises(InputError, match="a label that stays"):
        create_codebook(project, None, "Circle", scheme)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": "green"}, "“green” stands twice"),
        ({"key": "2"}, "“2” stands twice"),
        ({"key": "?"}, "letter or digit"),
    ],
)
def test_clashing_names_and_keys_are_named(codebook, owner, change, cause):
    scheme = latest(codebook).scheme
    vars(scheme.asked[0].options[0]).update(change)
    with pytest.raises(InputError, match=cause):
        revise(codebook, owner.user, scheme, 1)


def test_starting_a_round_from_the_editor_saves_the_edits_and_chooses_that_codebook(codebook, owner, dataset):
    create_codebook(dataset.project, None, "Newer", simple_scheme([("a", ""), ("b", "")]))
    data = {**editor_data(codebook.latest.scheme), "guidelines": "Be brief.", "start_round": ""}
    page = owner.post(reverse("codebook", args=[dataset.pk, codebook.pk]), data, follow=True)
    assert latest(codebook).scheme.guidelines == "Be brief."
    assert f'<option value="{codebook.pk}" selected>Colours' in page.text
