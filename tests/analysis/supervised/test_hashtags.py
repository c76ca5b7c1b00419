import pytest
from django.urls import reverse

from analysis.runs.corpora import corpus_of
from analysis.runs.launching import launch_run
from analysis.runs.scoring import scores_of
from annotation.datasets.selection import Selection
from tests.building import import_rows, work_off
from tests.classifying import pick_hashtags, train

TEXTS = [
    "goal #NBA",
    "dunk #nba",
    "net #nba",
    "pass #nfl",
    "kick #NFL",
    "film #oscars",
    "both #nba #nfl",
    "odd #nba #oscars",
    "none",
]
GROUPS = "Sports: #nba, #NFL\n#oscars"


@pytest.fixture
def tagged(project):
    return import_rows(project, [{"text": text} for text in TEXTS])


def labels_by_word(gold):
    posts = gold.version.frame.drop("label").join(gold.frame, on="key")
    return {text.split()[0]: label for text, label in posts["text", "label"].rows()}


def test_the_list_ranks_hashtags_whatever_their_case(analyst, tagged):
    rows = analyst.get(reverse("hashtag_labels", args=[tagged.pk])).context["rows"]
    assert [(row["tag"], row["posts"]) for row in rows] == [("nba", 5), ("nfl", 3), ("oscars", 2)]


def test_a_hashtag_in_any_typeface_or_width_is_ranked_labelled_and_masked_as_one(analyst, project):
    texts = ["goal #NBA", "dunk #𝐍𝐁𝐀", "net ＃ＮＢＡ", "film #Café", "cast #cafe\u0301"]
    dataset = import_rows(project, [{"text": text} for text in texts])
    rows = analyst.get(reverse("hashtag_labels", args=[dataset.pk])).context["rows"]
    assert [(row["tag"], row["posts"]) for row in rows] == [("nba", 3), ("café", 2)]
    gold = pick_hashtags(analyst, dataset, "#𝐍𝐁𝐀\n#CAFÉ").fine
    assert gold.classes == [["#nba", 3], ["#café", 2]]
    masked = corpus_of(Selection(gold.version), gold.masked_hashtags).texts
    assert [text.strip() for text in masked] == ["goal", "dunk", "net", "film", "cast"]


def test_a_post_with_several_is_left_out_unless_they_share_a_group(analyst, tagged):
    made = pick_hashtags(analyst, tagged, GROUPS)
    fine, coarse = labels_by_word(made.fine), labels_by_word(made.coarse)
    assert fine == {
        "goal": "#nba",
        "dunk": "#nba",
        "net": "#nba",
        "pass": "#nfl",
        "kick": "#nfl",
        "film": "#oscars",
    }
    assert coarse == dict.fromkeys(["goal", "dunk", "net", "pass", "kick", "both"], "Sports") | {
        "film": "#oscars"
    }
    listed = analyst.get(reverse("hashtag_labels", args=[tagged.pk]), {"several": made.fine.number})
    assert made.several == listed.context["page"].paginator.count == 2
    assert "2 were left out" in made.fine.description
    assert "1 were left out" in made.coarse.description
    assert made.fine.masked_hashtags == made.coarse.masked_hashtags == ["nba", "nfl", "oscars"]


def test_a_post_with_several_can_take_its_rarest(analyst, tagged):
    fine = labels_by_word(pick_hashtags(analyst, tagged, GROUPS, several="rarest").fine)
    assert (fine["both"], fine["odd"]) == ("#nfl", "#oscars")


def test_ticks_and_groups_in_the_list_choose_too(analyst, tagged):
    made = pick_hashtags(
        analyst, tagged, "", tag=["oscars"], **{"group-nba": "Sports", "group-nfl": " sports"}
    )
    assert made.coarse.labels == ["Sports", "#oscars"]


def test_with_no_group_there_is_no_coarse_set(analyst, tagged):
    assert pick_hashtags(analyst, tagged, "nba nfl").coarse is None


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "at least two"),
        ("#nba #nhl", "No post carries #nhl"),
        ("A: #nba #nfl", "two groups or more"),
        ("A: #nba\nB: #nba #nfl", "is in two groups"),
    ],
)
def test_a_choice_that_cannot_work_names_the_cause_and_freezes_nothing(analyst, tagged, typed, cause):
    assert cause in analyst.post(reverse("hashtag_labels", args=[tagged.pk]), {"typed": typed}).text
    assert not tagged.gold_sets.exists()


@pytest.fixture
def only_tags_differ(project):
    """Nothing but a hashtag, in each form that it can take, tells the two labels apart."""
    fruits = "apple", "melon", "lemon"
    forms = (
        "#{0}",
        "#{1}",
        "＃{0}",
        "(#{0})",
        "##{0}",
        "#{0} #other#{1}",
        "#{0} http://a.test/#{0}",
        "#{0} and #{2}…",
    )
    rows = [
        {"text": f"{start}{fruits[n % 3]} story{n} {form.format(tag, tag.upper(), tag[:5])}"}
        for tag in ("railstrike", "flooding")
        for n, (start, form) in enumerate((start, form) for form in forms for start in ("", "RT @ann: ") * 2)
    ]
    return import_rows(project, rows)


def test_no_form_of_a_masked_hashtag_reaches_a_method(analyst, only_tags_differ):
    gold = pick_hashtags(analyst, only_tags_differ, "#railstrike #flooding").fine
    assert gold.post_count == 64
    texts = corpus_of(Selection(gold.version), gold.masked_hashtags).texts
    assert texts[:32] == texts[32:]


def test_a_classifier_cannot_read_the_label_from_its_hashtag(analyst, only_tags_differ):
    pick_hashtags(analyst, only_tags_differ, "#railstrike #flooding")
    level = train(analyst, only_tags_differ, split="random").levels.get()
    assert level.results["means"]["micro"][2] == 0.5
    assert not any("rail" in term or "flood" in term for terms in level.results["terms"] for term in terms)


def test_only_a_masked_run_is_scored_and_a_rerun_is_offered(analyst, only_tags_differ):
    gold = pick_hashtags(analyst, only_tags_differ, "#railstrike #flooding").fine
    unmasked = launch_run(gold.version, analyst.user, "kmeans", {"k": 2})
    work_off()
    rerun = reverse("run_rerun", args=[gold.dataset_id, unmasked.pk, gold.number])
    assert rerun in analyst.get(unmasked.get_absolute_url(), {"gold": gold.number}).text
    analyst.post(rerun)
    work_off()
    masked, unmasked = only_tags_differ.runs.all()
    scores = scores_of([masked, unmasked], gold)
    assert list(scores) == [masked.pk]
    assert scores[masked.pk].values["nmi"] == pytest.approx(0, abs=1e-9)
