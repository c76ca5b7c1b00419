import pytest
from django.urls import reverse
from django.utils import timezone

from analysis.engine.registry import METHODS
from analysis.privacy.erasing import start_erasure
from analysis.report.chapters import topics as topics_chapter
from analysis.report.chapters.software import encoder_in_words
from analysis.report.contents import Contents
from analysis.report.references import cited_in
from analysis.runs.editing import merge, rename
from analysis.runs.themes import Themes
from analysis.runs.topic_posts import summary_of
from analysis.runs.topics import Topics
from annotation.datasets.models import Dataset
from annotation.datasets.sample import sample_rows
from annotation.gold.freezing import freeze
from annotation.gold.models import Source
from tests.analysis.report.reading import Downloaded
from tests.analysis.runs.launched import finished_experiment, finished_run, hashtag_gold, hide, submit
from tests.building import import_rows, work_off
from tests.judging import Guest, make_study
from tests.labelling import Desk, new_round, results_url


def test_bare_texts_make_a_report_and_the_page_says_what_is_missing(owner, project):
    dataset = import_rows(project, [{"text": "Rain today"}])
    assert "holds 1 post. Posts with no time: 1." in Downloaded(owner, dataset).words
    parts = owner.get(reverse("report", args=[dataset.pk])).context["parts"]
    assert [part.name for part in parts if not part.missing] == ["Data"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"is_synthetic": True}, "The data is synthetic"),
        ({"is_pseudonymised": True}, "replaced on import by pseudonyms"),
    ],
)
def test_it_says_what_was_done_to_the_data_and_only_then(owner, dataset, change, said):
    assert said not in Downloaded(owner, dataset).words
    Dataset.objects.update(**change)
    assert said in Downloaded(owner, dataset).words


def test_named_runs_go_in_before_the_newest_and_the_rest_are_counted(owner, dataset):
    first, newest = (finished_run(owner, dataset, method="kmeans", seed=seed) for seed in (7, 8))
    submit(owner, dataset)
    assert str(newest) in Downloaded(owner, dataset).words
    rename(first, 0, "Trains")
    words = Downloaded(owner, dataset).words
    assert str(newest) not in words
    assert "not shown: 1 run." in words
    assert "(seed 7)" in words
    assert "Seed: 7" in words
    assert first.input_hash in words
    assert "not shown: 2 runs." in Downloaded(owner, dataset, chosen=True).words
    assert "not shown" not in Downloaded(owner, dataset, chosen=True, runs=[first.pk, newest.pk]).words


def test_topics_show_as_named_merged_and_hidden_with_their_shares(owner, dataset):
    run = finished_run(owner, dataset, method="kmeans")
    sizes = [topic.size for topic in Topics(run)]
    merge(run, [0, 1])
    rename(run, 0, "Both")
    rename(run, 2, "Spam")
    hide(run, 2)
    report, both = Downloaded(owner, dataset), sizes[0] + sizes[1]
    assert f"0 · Both {100 * both / run.post_count:.1f} % · {both} posts" in report.words
    assert f"1 hidden topic holds {sizes[2]}" in report.words
    assert "Spam" not in report.body


def test_each_theme_is_given_with_the_topics_that_it_holds(owner, dataset):
    run = finished_run(owner, dataset, method="fusion", encoder="static", k="")
    words, themes = Downloaded(owner, dataset).words, Themes(Topics(run))
    assert any(len(theme.topics) > 1 for theme in themes)
    for theme in themes:
        held = "; ".join(f"{topic.name} ({topic.number})" for topic in theme.topics)
        assert f"{theme.name} {theme.size} {100 * theme.size / run.post_count:.1f} % {held}" in words


def test_quotes_name_no_author_and_can_be_left_out(owner, project):
    texts = [f"RT @writer{n}: {words} number{n}" for n in range(9) for words in ("late train", "heavy rain")]
    dataset = import_rows(project, [{"text": text, "author": "fan"} for text in texts])
    run = finished_run(owner, dataset, method="kmeans", k=2)
    quote = summary_of(Topics(run).shown[0], n=1)[0].text.partition(": ")[2]
    report = Downloaded(owner, dataset)
    assert quote in report.words
    assert "writer" not in report.body
    assert quote not in Downloaded(owner, dataset, chosen=True, runs=run.pk).words


def test_an_erased_post_is_quoted_no_more_and_its_run_says_what_it_lost(owner, project, dataset):
    run = finished_run(owner, dataset, method="kmeans")
    post = summary_of(Topics(run).shown[0], n=1)[0]
    before = Downloaded(owner, dataset).words
    assert (post.text in before, "erased" in before) == (True, False)
    start_erasure(project, owner.user, post)
    work_off()
    words = Downloaded(owner, dataset).words
    assert post.text not in words
    assert f"{run.post_count - len(Dataset.objects.get().current.frame)} from “{run}”" in words


def test_versions_are_those_that_the_run_recorded(owner, dataset):
    finished_run(owner, dataset, method="kmeans")
    dataset.runs.update(libraries={"numpy": "0.9"})
    assert "recorded these versions: numpy 0.9." in Downloaded(owner, dataset).words


def test_nothing_is_scored_against_hashtags_that_it_saw(owner, dataset):
    run = finished_run(owner, dataset, method="kmeans")
    experiment = finished_experiment(owner, dataset, method=["kmeans"], k="3 6", seeds=1)
    gold = hashtag_gold(dataset)
    assert "Scores against gold 1" in Downloaded(owner, dataset).words
    chosen = {"runs": run.pk, "experiments": experiment.pk, "gold": gold.number}
    words = Downloaded(owner, dataset, chosen=True, **chosen).words
    assert "Scores against" not in words
    assert "No gold set scores these runs" in words
    assert "Measures that need no labels" in words


def test_an_experiment_in_windows_shows_them_and_owns_up_to_unfinished_runs(owner, dataset):
    experiment = finished_experiment(owner, dataset, method=["kmeans"], k="2", seeds=1, windows="1d")
    total = experiment.runs.count()
    experiment.jobs.filter(pk=experiment.runs.first().job_id).update(state="cancelled")
    words = Downloaded(owner, dataset).words
    assert f"in each of {total} time windows" in words
    assert f"Only {total - 1} of its {total} runs had finished" in words


def test_a_models_shares_are_called_uncorrected_until_a_coded_sample_corrects_them(owner, coder, dataset):
    freeze(dataset.current, dataset.gold_sets.get().frame.gather_every(4), "Some", Source.IMPORT)
    owner.post(reverse("classifier_new", args=[dataset.pk]), {"gold": 2, "method": "rocchio"})
    work_off()
    classifier = dataset.classifiers.get()
    owner.post(reverse("classifier_apply", args=[dataset.pk, classifier.pk]), {"target": dataset.pk})
    work_off()
    words = Downloaded(owner, dataset).words
    assert "A classifier gave these labels, and no person did. Their shares are uncorrected" in words
    assert "post-stratified" not in words

    labels = "\n".join(dataset.gold_sets.first().labels)
    round_ = new_round(owner, dataset, [coder], labels=labels, size=42, coders_a_post=1)
    Desk(coder, round_).label(labels.split() * 7)
    owner.post(results_url("freeze", round_), {"name": "Sample", "rule": "adjudicated"})
    words = Downloaded(owner, dataset).words
    assert "corrected by Gold 3: Sample" in words
    assert "Wilson, E. B." in words


def test_a_study_shows_no_judges_id_and_leaves_with_the_bin(owner, dataset):
    study = make_study(dataset, judges_per_post=1)
    assert "Judging" not in Downloaded(owner, dataset).words
    Guest(study, PROLIFIC_PID="worker-77").finish()
    report = Downloaded(owner, dataset)
    assert "1 judge (by link: 1) gave the 4 judgments that count" in report.words
    assert "worker-77" not in report.body
    dataset.studies.update(deleted_at=timezone.now())
    assert "Judging" not in Downloaded(owner, dataset).words


def test_another_datasets_run_is_refused_on_the_form(owner, project, dataset):
    own = finished_run(owner, dataset, method="kmeans")
    other = import_rows(project, sample_rows(per_theme=5))
    finished_run(owner, other, method="kmeans", k=2)
    response = owner.post(reverse("report", args=[other.pk]), {"chosen": True, "runs": own.pk})
    assert list(response.context["form"].errors) == ["runs"]


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_every_methods_citation_has_a_reference(method):
    assert cited_in(method.citation)


@pytest.mark.parametrize("folder", ["/home/ann/bert", r"C:\Users\ann\bert"])
def test_an_encoders_folder_is_named_without_its_path(folder):
    assert encoder_in_words(folder) == "a local model, bert"


def test_a_topic_that_a_pinned_finding_singles_out_is_quoted_before_named_ones(owner, dataset, monkeypatch):
    monkeypatch.setattr(topics_chapter, "MOST_SUMMARIES", 1)
    run = finished_run(owner, dataset, method="kmeans")

    def quoted():
        return [each for each, posts in topics_chapter.run(Contents.usual(dataset), run)["topics"] if posts]

    address = reverse("findings_pin", args=[dataset.pk], query={"of": f"topics-{run.pk}", "by": "label"})
    owner.post(address, {"kind": "difference"})
    (answer,) = Contents.usual(dataset).pinned_answers
    other = next(each for each in Topics(run) if each.name not in answer.finding.sentence)
    rename(run, other.number, "Named")
    (topic,) = quoted()
    assert f"“{topic.name}”, with" in answer.finding.sentence
    dataset.pins.all().delete()
    assert [each.name for each in quoted()] == ["Named"]
