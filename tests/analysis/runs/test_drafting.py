from analysis.runs.topics import Topics
from tests.analysis.runs.launched import finished_run, hide


def test_a_draft_codebook_has_the_shown_topics_with_their_names_and_colours(owner, dataset):
    run = finished_run(owner, dataset)
    run.topics.filter(number__in=[0, 1]).update(name="Same")
    hide(run, 2)
    assert owner.post(run.organise_url, {"codebook": ""}, follow=True).status_code == 200
    options = dataset.project.codebooks.get().latest.scheme.questions[0].options
    assert [option.name for option in options[:2]] == ["0 · Same", "1 · Same"]
    assert [option.colour for option in options[:-1]] == [topic.colour for topic in Topics(run).shown]
