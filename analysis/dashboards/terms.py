"""Topics side by side (the paper's tables 6 to 8) and how dense the matrices are (table 4)."""

from django.db.models import prefetch_related_objects

from analysis.dashboards.entries import Entry
from analysis.engine.evaluation.matching import crossed, matches
from analysis.runs.models import Run
from analysis.runs.scoring import count_table
from analysis.runs.topics import topics_of
from annotation.gold.models import GoldSet
from topicsite.exhibits.table import Cell, Table, share_cell

WORDS = 5
DENSITIES = {
    "density_a": "A: post by post, related",
    "density_v": "V: post by term, tf-idf",
    "density_t": "T: term by term, positive PMI",
}
_MARKS = {"density_a": "estimated", "density_t": "estimated_t"}


def matched_terms(entries: list[Entry], gold: GoldSet | None) -> Table:
    """Topics are matched to the labels, or with no gold set to the first entry's topics."""
    runs = [entry.runs[0] for entry in entries]
    words = top_words(runs)
    if gold:
        matched = [matches(count_table(topics_of(run), gold)[:-1]) for run in runs]
        heads = [Cell(label, gold.posts_url(label=place)) for place, label in enumerate(gold.labels)]
        basis, first_column = "each label", "Label"
    else:
        topics = [topics_of(run).frame["topic"].to_numpy() for run in runs]
        matched = [matches(crossed(each, topics[0])[:-1, :-1]) for each in topics]
        heads = [Cell(number) for number in range(topics_of(runs[0]).count)]
        basis, first_column = f"each of {entries[0].title}'s", "Topic"
    rows = [
        [
            head,
            *(
                words[run.pk, found[place]] if place in found else Cell(None, text="no match")
                for run, found in zip(runs, matched, strict=True)
            ),
        ]
        for place, head in enumerate(heads)
        if any(place in found for found in matched)
    ]
    return Table(
        "matched-terms",
        "Top terms of matched topics",
        f"Each method's first seed. Topics are matched one to one with {basis}, by shared posts.",
        [first_column, *(entry.name for entry in entries)],
        rows,
    )


def top_words(runs: list[Run], count: int = WORDS) -> dict[tuple[int, int], Cell]:
    """By run id and topic number, a cell of the topic's first words that opens it."""
    prefetch_related_objects(runs, "topics")
    return {
        (run.pk, topic.number): Cell(", ".join(topic.words[:count]) or "no terms", topic.get_absolute_url())
        for run in runs
        for topic in topics_of(run)
    }


def densities(entries: list[Entry]) -> Table:
    runs = [entry.runs[0] for entry in entries if not entry.ablated]
    rows = []
    for name, title in DENSITIES.items():
        if run := next((run for run in runs if name in run.details), None):
            share = run.details[name]
            is_estimate = name in _MARKS and run.details.get(_MARKS[name])
            rows.append([title, share_cell(share, 3), "estimated" if is_estimate else "counted"])
    how_to_read = "The share of entries that are not 0. A denser matrix gives a method more to go on."
    if not any("density_a" in run.details for run in runs):
        how_to_read += " Only tNMijF and NMijF build A."
    return Table("density", "Density of the matrices", how_to_read, ["Matrix", "Not zero", "How"], rows)
