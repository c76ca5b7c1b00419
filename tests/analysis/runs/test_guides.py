import lxml.html
import pytest
from django.urls import reverse

from analysis.runs.models import Run
from analysis.runs.topics import Topics
from analysis.runs.views import guides as previewing
from annotation.labelling.codebooks import create_codebook, simple_scheme
from tests.analysis.report.reading import Downloaded
from tests.analysis.runs.launched import finished_run, submit
from tests.building import work_off
from topicsite.projects.membership import create_project

FUSION = {"method": "fusion", "encoder": "static", "k": ""}
TYPED = "Weather <b>: storm, flood, rain\r\nFootball: goal, cup final\r\nQuarks: gluons, hadrons"
GUIDES = [
    ["Weather <b>", "storm, flood, rain"],
    ["Football", "goal, cup final"],
    ["Quarks", "gluons, hadrons"],
]


def page_of(response):
    assert response.status_code == 200
    return lxml.html.fromstring(response.text)


def words_of(response):
    return " ".join(page_of(response).text_content().split())


@pytest.fixture
def codebook(dataset):
    labels = [("Football", "The game."), ("Law: crime", ""), ("None of these", "Anything else.")]
    return create_codebook(dataset.project, None, "Subjects", simple_scheme(labels))


def test_a_run_records_its_guides_and_its_pages_and_report_state_them(owner, dataset):
    run = finished_run(owner, dataset, guides=TYPED, **FUSION)
    assert run.settings["guides"] == GUIDES
    weather, football, quarks, *free = Topics(run)
    assert [each.name for each in (weather, football, quarks)] == [name for name, _ in GUIDES]
    assert (weather.size > 20, football.size > 20, quarks.size, len(free) > 1) == (True, True, 0, True)
    page = page_of(owner.get(run.get_absolute_url()))
    rows = [" ".join(each.text_content().split()) for each in page.find_class("topic")]
    assert ["Guided" in row for row in rows[:4]] == [True, True, True, False]
    assert rows[2].startswith("2 Quarks Guided No post matches this guide")
    assert "No post matches this guide" in words_of(owner.get(quarks.get_absolute_url()))
    for name in ("run_timeline", "run_organise", "run_explore"):
        assert owner.get(reverse(name, args=[dataset.pk, run.pk])).status_code == 200
    report = Downloaded(owner, dataset).words
    assert "“Weather <b>: storm, flood, rain”; “Football: goal, cup final”;" in report
    assert "No post matched “Quarks”." in report

    recut = reverse("run_recut", args=[dataset.pk, run.pk])
    assert "can be cut into 4 to" in owner.post(recut, {"k": 3}, follow=True).text
    owner.post(recut, {"k": 4})
    (job,) = work_off()
    assert [(each.name, each.size) for each in Topics(job.run)][:3] == [
        (each.name, each.size) for each in (weather, football, quarks)
    ]


def test_every_post_can_go_to_a_guide_and_the_form_opens_again_as_it_was_sent(owner, dataset):
    run = finished_run(owner, dataset, guides=TYPED, others="place", **FUSION)
    assert (run.settings["k"], run.topic_count, Topics(run).unassigned) == (3, 3, 0)
    assert "Cut again" not in words_of(owner.get(run.get_absolute_url()))
    again = page_of(owner.get(reverse("run_new", args=[dataset.pk]), {"like": run.pk}))
    fields = again.get_element_by_id("guide-fields").getparent().getparent().fields
    assert (fields["guides"].split(), fields["others"], fields["k"] or "") == (TYPED.split(), "place", "")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"guides": "Tax\ntax: vat"}, "stands twice"),
        ({"guides": TYPED, "k": 2}, "cannot be 2"),
        ({"guides": TYPED, "k": 5, "others": "place"}, "k cannot be 5"),
        ({"guides": "Tax", "others": "leave"}, "two topics at least"),
        ({"guides": "Tax", "use_content": "no"}, "content cannot be switched off"),
    ],
)
def test_guides_that_cannot_work_are_refused_and_kept_in_the_form(owner, dataset, fields, cause):
    said = words_of(submit(owner, dataset, **FUSION | fields))
    assert cause in said
    assert " ".join(fields["guides"].split()) in said
    assert not Run.objects.exists()


def test_typing_shows_each_guides_posts_and_launches_nothing(owner, dataset):
    shown = submit(owner, dataset, preview="guides", guides=TYPED, **FUSION).context["previews"]
    assert [len(each.posts) for each in shown] == [3, 3, 0]
    assert all(any(word in post.text.lower() for word in ("goal", "final")) for post in shown[1].posts)
    narrowed = submit(owner, dataset, preview="guides", guides=TYPED, q="storm").context["previews"]
    assert 0 < narrowed[0].with_words < shown[0].with_words
    assert "stands twice" in words_of(submit(owner, dataset, preview="guides", guides="a\nA"))
    assert not Run.objects.exists()


def test_the_preview_of_many_posts_reads_a_sample_and_says_so(owner, dataset, monkeypatch):
    monkeypatch.setattr(previewing, "POSTS_READ", 50)
    monkeypatch.setattr(previewing, "_sample", previewing._sample.__wrapped__)
    assert "a sample of 50 posts" in words_of(submit(owner, dataset, preview="guides", guides=TYPED))


def test_a_codebook_adds_its_labels_to_what_was_typed(owner, dataset, codebook):
    sent = {"guides": "football: goal", "codebook": codebook.pk}
    text = page_of(submit(owner, dataset, preview="guides", **sent)).get_element_by_id("id_guides").value
    assert text.strip().splitlines() == ["football: goal", '"Law: crime"']
    submit(owner, dataset, codebook=codebook.pk, **FUSION)
    assert Run.objects.get().settings["guides"] == [["Football", "The game."], ["Law: crime", ""]]


def test_another_projects_codebook_is_not_on_offer(owner, dataset):
    elsewhere = create_project(dataset.project.memberships.first().user, "Elsewhere")
    other = create_codebook(elsewhere, None, "Secret", simple_scheme([("Hidden", ""), ("Unseen", "")]))
    assert "Unseen" not in submit(owner, dataset, preview="guides", codebook=other.pk).text
    assert submit(owner, dataset, codebook=other.pk, **FUSION).status_code == 200
