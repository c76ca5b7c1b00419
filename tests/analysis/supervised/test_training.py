import html
import re

import polars as pl
import pytest
from django.urls import reverse

from annotation.datasets.sample import sample_rows
from tests.building import import_rows, work_off
from tests.classifying import coded_sample, pick_hashtags, train


@pytest.mark.parametrize("method", ["rocchio", "linear"])
def test_a_classifier_learns_the_gold_set_and_shows_every_dashboard(analyst, dataset, method):
    classifier = train(analyst, dataset, method=method, split="random", test_percent=30)
    page = analyst.get(classifier.get_absolute_url())
    assert classifier.levels.get().results["means"]["macro"][2] > 0.7
    for exhibit in ("scores", "confusion", "terms", "drift", "sizes", "vocabularies"):
        assert f'id="{exhibit}"' in page.text
        assert (
            analyst.get(classifier.get_absolute_url(), {"exhibit": exhibit, "format": "csv"}).status_code
            == 200
        )
    terms = {str(label): [str(word) for word in words] for label, words in page.context["terms"]}
    assert "train" in terms["transport"]


@pytest.mark.parametrize("split", ["time", "random"])
def test_threads_retweets_and_copies_stay_on_one_side(analyst, dataset, split):
    level = train(analyst, dataset, split=split).levels.get()
    posts = dataset.current.frame.join(level.frame, on="key")
    for column in ("reply_to", "retweet_of"):
        pairs = posts.join(posts, left_on=column, right_on="id")
        assert len(pairs) > 20
        assert (pairs["is_test"] == pairs["is_test_right"]).all()
    assert posts.group_by("text").agg(pl.col("is_test").n_unique())["is_test"].max() == 1


def test_the_split_is_by_time_unless_asked(analyst, dataset):
    level = train(analyst, dataset).levels.get()
    posts = dataset.current.frame.join(level.frame, on="key")
    assert (
        posts.filter("is_test")["created_at"].min() > posts.filter(~pl.col("is_test"))["created_at"].median()
    )


def test_a_label_left_on_one_side_is_named(analyst, project):
    rows = sample_rows(per_theme=20)
    rows.insert(0, rows[0] | {"id": "1", "text": "first", "label": "early"})
    rows.append(
        rows[0] | {"id": "2", "text": "last", "label": "<b>late", "created_at": "2030-01-01T00:00:00Z"}
    )
    page = analyst.get(train(analyst, import_rows(project, rows)).get_absolute_url()).text
    assert "no training post to “&lt;b&gt;late”" in page
    assert re.search("no test post to .*“early”", page)
    assert "<b>late" not in page


def test_labels_that_the_test_lacks_do_not_make_a_classifier_poor(analyst, project):
    said = [("fruit", "apple pear")] * 15 + [("pets", "cat dog")] * 15 + [("sky", "rain cloud")] * 18
    said += [("sky", "apple pear"), ("sky", "cat dog")]
    rows = [
        {"text": f"{words} w{n}", "label": label, "created_at": f"2024-01-01T00:{n:02}:00Z"}
        for n, (label, words) in enumerate(said)
    ]
    classifier = train(analyst, import_rows(project, rows))
    means = classifier.levels.get().results["means"]
    assert means["macro"][2] < 0.5 < means["micro"][2]
    page = analyst.get(classifier.get_absolute_url()).text
    assert "is poor" not in page
    assert "these scores say nothing of those labels" in page


def test_grouped_hashtags_train_fine_and_coarse_on_one_split(analyst, dataset):
    made = pick_hashtags(
        analyst, dataset, "Travel: #commute #railstrike #busroutes\nWeather: #storm #flooding"
    )
    classifier = train(analyst, dataset, made.fine.number, split="random")
    fine, coarse = classifier.levels.all()
    assert (fine.gold, coarse.gold) == (made.fine, made.coarse)
    assert fine.frame["key", "is_test"].equals(coarse.frame["key", "is_test"])
    assert fine.results["means"]["micro"][2] < 0.7 < coarse.results["means"]["micro"][2]
    page = analyst.get(classifier.get_absolute_url(), {"level": "coarse"}).text
    assert all(f'id="{slug}"' in page for slug in ("scores-fine", "scores-coarse", "confusion-coarse"))


def test_a_coded_text_counts_once_however_often_it_was_copied(analyst, project):
    rows = sample_rows(per_theme=10)
    dataset = import_rows(project, rows + [rows[0] | {"id": str(n)} for n in range(50)])
    gold = coded_sample(analyst, dataset, draw="all")
    assert len(train(analyst, dataset, gold.number).levels.get().frame) == gold.sample["drawn"] <= len(rows)


def test_every_count_opens_that_many_posts(analyst, dataset):
    context = analyst.get(train(analyst, dataset).get_absolute_url()).context
    cells = [cell for row in context["summaries"][0]["table"].cells[-3:] for cell in row[1:3]]
    counted = [(cell.value, cell.url) for cell in cells] + context["confusion"].data["posts", "url"].rows()
    for count, url in counted:
        assert analyst.get(url).context["page"].paginator.count == count


def test_undated_posts_are_split_at_random_or_refused(analyst, project):
    rows = [{"text": row["text"], "label": row["label"]} for row in sample_rows(per_theme=10)]
    dataset = import_rows(project, rows)
    refused = analyst.post(reverse("classifier_new", args=[dataset.pk]), {"gold": 1, "split": "time"})
    assert "no times. Split at random" in refused.text
    classifier = train(analyst, dataset)
    assert classifier.split == "random"
    assert "Time slices need" in analyst.get(classifier.get_absolute_url()).text


def test_a_failure_names_its_cause_but_no_label(analyst, project):
    rows = [
        {"text": f"post {n}", "label": "secret" if n < 9 else "b", "created_at": f"202{n}-01-01T00:00Z"}
        for n in range(10)
    ]
    dataset = import_rows(project, rows)
    url = analyst.post(reverse("classifier_new", args=[dataset.pk]), {"gold": 1, "method": "rocchio"}).url
    (job,) = work_off()
    assert "fewer than two labels" in job.error
    assert "secret" not in job.error
    assert job.error in html.unescape(analyst.get(url).text)


def test_the_list_takes_no_more_queries_for_more_classifiers(analyst, dataset, django_assert_max_num_queries):
    url = reverse("classifiers", args=[dataset.pk])
    train(analyst, dataset)
    with django_assert_max_num_queries(20) as few:
        analyst.get(url)
    count = len(few)
    train(analyst, dataset)
    with django_assert_max_num_queries(count):
        assert len(analyst.get(url).context["classifiers"]) == 2
