"""What holds for a run's topics, a classifier's labels and a gold set alike."""

from collections import Counter
from itertools import product

import polars as pl

from analysis.runs.editing import merge, rename
from analysis.runs.timeline import Timeline
from analysis.runs.topics import Topics
from annotation.datasets.selection import Selection
from tests.analysis.runs.launched import finished_run, posts_behind
from tests.classifying import apply, train


def test_any_categories_are_counted_listed_and_drawn_over_time_alike(owner, dataset):
    run = finished_run(owner, dataset)
    merge(run, [1, 2])
    applied = apply(owner, train(owner, dataset, split="random"), dataset)
    kinds = [Topics(run), applied.categories, dataset.gold_sets.get().categories]
    for categories in kinds:
        over_time = Timeline(categories).overview(categories.shown).data
        for each in categories:
            drawn = over_time.filter(pl.col(categories.noun) == each.number)
            assert posts_behind(owner, categories.url(each)) == each.size == drawn["posts"].sum()
        url, count = drawn.drop_nulls("url")["url", "posts"].row(0)
        assert posts_behind(owner, url) == count
        assert (over_time["url"].is_null() == (over_time["posts"] == 0)).all()

    replies = Selection(dataset.current, {"kind": "reply"})
    for first, second in product(kinds, repeat=2):
        others = dict(second.frame["key", second.noun].rows())
        for among, posts in ((None, first.frame), (replies.keys, replies.among(first.frame))):
            pairs = Counter((own, others.get(key, -1)) for key, own in posts["key", first.noun].rows())
            rows = [*range(first.count), -1]
            expected = [[pairs[row, column] for column in range(second.count)] for row in rows]
            assert first.crossed(second, among).tolist() == expected
            assert sum(map(sum, expected)) > 0


def test_topics_are_equal_until_a_post_changes_its_number(owner, dataset):
    run = finished_run(owner, dataset)
    before = Topics(run)
    rename(run, 0, "Renamed")
    assert Topics(run) == before
    merge(run, [0, 1])
    assert Topics(run) != before == Topics(run, ())
