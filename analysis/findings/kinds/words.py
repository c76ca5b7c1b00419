"""The words and posts that set two groups apart within one category."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from analysis.figures.differences import SIDE_SYMBOLS, difference_dot, sureness
from analysis.figures.dots import Dot, dot_figure, dots, value_axis
from analysis.figures.words import MINUS, POINTS, points, share
from analysis.findings.counting import Counted
from analysis.findings.drawing import dot_chart
from analysis.findings.finding import ENOUGH_POSTS, Finding, cell
from analysis.findings.kinds.tested import stated
from annotation.datasets.browsing import posts_by_key
from annotation.datasets.categories import Category
from annotation.datasets.models import Post
from annotation.stats.comparing import Posts, Tested, difference
from annotation.text.budget import within_budget
from annotation.text.terms import Terms, count_terms
from topicsite.errors import InputError
from topicsite.exhibits.chart import Chart
from topicsite.exhibits.table import Table

MOST_POSTS = 2000
"""Of each group."""
LONGEST_TEXT = 2000
WORDS_A_SIDE = 10
MOST_FORMS = 12
EXAMPLES = 3


def chosen_place(counted: Counted) -> int:
    """Unless chosen, the category in which both groups have most to say. A loose topic counts for less."""
    trust = [getattr(getattr(each, "trust", None), "stability", None) or 1 for each in counted.shown]
    usual = counted.shown[int((counted.counts(counted.pair.numbers, 2).min(axis=0) * trust).argmax())]
    return counted.numbered[counted.question.chosen("topic", counted.numbered, str(usual.number))]


def worth_reading(counted: Counted, categories: list[Category]) -> Category | None:
    """The first of these in which both groups have enough posts for their words to be compared."""
    fewest = counted.counts(counted.pair.numbers, 2).min(axis=0)
    return next(
        (each for each in categories if fewest[counted.numbered[str(each.number)]] >= ENOUGH_POSTS), None
    )


def words(counted: Counted) -> Finding:
    question, pair, place = counted.question, counted.pair, chosen_place(counted)
    category = counted.shown[place]
    sides = [np.flatnonzero((counted.places == place) & (pair.numbers == n)) for n in (0, 1)]
    if empty := [group for group, side in zip(pair.groups, sides, strict=True) if not len(side)]:
        raise InputError(f"“{empty[0]}” has no post in “{category.name}”. Choose another {counted.noun}.")
    read = np.zeros(len(counted.rows), bool)
    for side in sides:
        read[side[np.linspace(0, len(side) - 1, min(len(side), MOST_POSTS)).astype(int)]] = True
    posts = counted.posts(np.where(read, pair.numbers, -1)).take(read)
    group = pair.numbers[read]
    assert posts.cluster is not None
    frame = counted.version.frame.select("key", "text", "language")[counted.rows[read]]
    texts = within_budget(frame["text"].str.head(LONGEST_TEXT)).to_list()
    terms = count_terms(texts, frame["language"].to_list(), quick=True)
    uses = sparse.csc_array(terms.counts.sign())
    scores = _scores(uses, group, posts.cluster)
    found = _telling(uses, scores, posts, group)
    if not found:
        raise InputError(f"The two groups have too few posts in “{category.name}” for any word to stand out.")

    chart, table = _exhibits(counted, category, terms, found)
    column = max(found, key=lambda column: sureness(found[column], 0))
    more, shares = int(found[column].value[0] < 0), found[column].shares.value[:, 0]
    sentence = (
        f"Within “{category.name}”, the word that most sets the groups apart ({question.by}) is "
        f"“{terms.words[column]}”, with {share(shares[more])} of posts in “{pair.groups[more]}” against "
        f"{share(shares[1 - more])} in “{pair.groups[1 - more]}”, a difference of {stated(found[column], 0)}."
    )
    leaning = uses[:, list(found)] @ scores[list(found)] / np.sqrt(uses.sum(axis=1) + 10)
    frame = frame.with_columns(group=group, cluster=posts.cluster, leaning=leaning * (1 - 2 * group))
    is_cut = max(map(len, sides)) > MOST_POSTS
    return Finding(
        sentence,
        [(each.name, question.posts_url(category, each.term)) for each in pair.groups],
        chart,
        table,
        [each.value[0] for each in found.values()],
        [f"It reads {MOST_POSTS:,} posts of a group, evenly spread in time."] if is_cut else [],
        [(each.name, _examples(counted, frame.filter(group=n))) for n, each in enumerate(pair.groups)],
        singled_out=[category],
    )


def _exhibits(
    counted: Counted, category: Category, terms: Terms, found: dict[int, Tested]
) -> tuple[Chart, Table]:
    groups, searches = counted.pair.groups, _searches(terms, list(found))
    parts: list[list[Dot]] = [[], []]
    rows, urls = [], []
    for row, (column, each) in enumerate(found.items()):
        own = [counted.question.posts_url(category, group.term, searches[column]) for group in groups]
        side, word = int(each.value[0] < 0), terms.words[column]
        urls.append(own[side])
        parts[side].append(difference_dot(row, each, 0, word, own[side]))
        shares = [
            cell(each.shares.value[n, 0], share, own[n] * bool(each.shares.value[n, 0])) for n in (0, 1)
        ]
        rows.append([word, *shares, *(cell(one[0], points) for one in (each.value, each.low, each.high))])
    first, second = (each.name for each in groups)
    title = f"Words that set {first} and {second} apart in “{category.name}”"
    how_to_read = (
        f"How much more often one group's posts in this {counted.noun} use a word, in any of its forms, with "
        "95\u202f% intervals. The words were picked from many for their gaps, so they are leads, not tests."
    )
    table = Table(
        "words-table", title, how_to_read, ["Word", first, second, "Difference", "95 % from", "to"], rows
    )
    traces = [dots(f"More in {groups[n]}", groups[n].colour, parts[n], SIDE_SYMBOLS[n]) for n in (1, 0)]
    xaxis = value_axis(f"Difference in the share of posts with the word, {first} {MINUS} {second} {POINTS}")
    plot = dot_figure([terms.words[column] for column in found], traces, xaxis)
    return dot_chart("words", how_to_read, plot, table, urls), table


def _scores(
    uses: sparse.csc_array, group: NDArray[np.int32], cluster: NDArray[np.integer]
) -> NDArray[np.float64]:
    """Each term's log odds ratio over its standard error, above zero where it is the first group's.

    A cluster's uses count by their square root, or one author's habit would lead. A term needs two clusters.
    """
    counts, spread = [], []
    for n in (0, 1):
        rows = np.flatnonzero(group == n)
        _, own = np.unique(cluster[rows], return_inverse=True)
        by_cluster = sparse.csr_array((np.ones(len(rows)), (own, rows)), (own.max() + 1, len(group))) @ uses
        counts.append(by_cluster.sqrt().sum(axis=0) + 0.5)
        spread.append((by_cluster.sign().sum(axis=0) > 1) | (own.max() == 0))
    odds = np.log(counts[0] / counts[0].sum()) - np.log(counts[1] / counts[1].sum())
    return np.where(odds > 0, *spread) * odds / np.sqrt(1 / counts[0] + 1 / counts[1])


def _telling(
    uses: sparse.csc_array, scores: NDArray[np.float64], posts: Posts, group: NDArray[np.int32]
) -> dict[int, Tested]:
    """The leading terms of each side with their differences, the largest first."""
    ranked, found = np.argsort(-scores, kind="stable").tolist(), {}
    columns = [each for each in ranked[:WORDS_A_SIDE] if scores[each] > 0]
    columns += [each for each in ranked[-WORDS_A_SIDE:] if scores[each] < 0]
    has = uses[:, columns].toarray() > 0
    # The second category shows how a group varies, which its limits need if it never uses the word.
    others = np.where(has.any(axis=1), 1, -1)
    for place, column in enumerate(columns):
        each = difference(replace(posts, category=np.where(has[:, place], 0, others), categories=2), group)
        if scores[column] * each.value[0] > 0:
            found[column] = each
    return dict(sorted(found.items(), key=lambda item: -item[1].value[0]))


def _searches(terms: Terms, columns: list[int]) -> dict[int, str]:
    forms: dict[int, list[str]] = {column: [] for column in columns}
    for word, column in sorted(terms.column_of.items()):
        if column in forms:
            forms[column].append(word if word[0] == "#" else f'"{word}"')
    return {column: f"({' OR '.join(each[:MOST_FORMS])})" for column, each in forms.items()}


def _examples(counted: Counted, posts: pl.DataFrame) -> list[Post]:
    """Those that lean most on the group's own words, by different authors."""
    ranked = posts.sort("leaning", descending=True, maintain_order=True).unique(
        "text", keep="first", maintain_order=True
    )
    varied = ranked.sort(~pl.col("cluster").is_first_distinct(), maintain_order=True)
    return posts_by_key(counted.version, varied["key"].head(EXAMPLES))
