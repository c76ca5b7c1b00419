import re

from django.urls import reverse

from tests.analysis.runs.launched import posts_behind
from tests.building import import_rows


def interactions(client, dataset, **query):
    return client.get(reverse("interactions", args=[dataset.pk]), query)


def test_every_count_opens_its_posts(owner, dataset):
    context = interactions(owner, dataset, width="6h").context
    for chart in (context["mentions"], context["delays"]):
        for count, url in chart.data.select("posts", "url").head(5).iter_rows():
            assert posts_behind(owner, url) == count
    most = context["most_answered"][0].cells[0][1]
    assert owner.get(most.url).context["chart"].data["posts"].sum() == most.value


def test_the_button_puts_the_fitted_half_life_in_the_form(owner, project):
    minutes = [0] * 16 + [5] * 12 + [10] * 8 + [15] * 2
    rows = [
        {"text": f"@Ann news {n}", "created_at": f"2024-01-01T10:{minute:02}:00Z"}
        for n, minute in enumerate(minutes)
    ]
    page = interactions(owner, import_rows(project, rows))
    link = re.search(r'href="([^"]*)">Use it as', page.text)[1].replace("&amp;", "&")
    form = owner.get(link).context["form"]
    assert (form["method"].value(), form["decay"].value(), form.is_unfolded) == ("tnmijf", "600", True)


def test_posts_with_text_alone_get_a_page_that_says_what_is_missing(owner, project):
    page = interactions(owner, import_rows(project, [{"text": "hello @ann", "label": "a"}]))
    assert "No post has both a time and a mention" in page.text


def test_an_unknown_person_is_said_to_be_so(owner, dataset):
    assert "mentions @nobody" in interactions(owner, dataset, person="@Nobody").text
