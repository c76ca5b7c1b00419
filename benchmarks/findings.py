"""How often the intervals of findings hold, and how often a difference is found where there is none.

python -m benchmarks.findings

A corpus stands for a population of authors. Each study draws as many authors as it has, with replacement, and
its intervals should hold the corpus's own figure. A case is one category of at least 3 % in one set-up. It
exits 1 if a case is outside 93 % to 97 %, or if over 5 % of shuffles find a difference.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from analysis.engine.corpus import Corpus
from analysis.engine.methods.fusion import Fusion
from annotation.stats.clusters import author_numbers, author_weights
from annotation.stats.comparing import Estimates, Posts, Tested, difference, group_shares
from annotation.stats.responses import response
from annotation.stats.sampling import draw
from annotation.stats.shares import Floats, Numbers, Sample
from benchmarks import corpora

PARTIES = {"politicians": "party", "congress_purpose": "party", "reddit_college": None}
SMALLEST_SHARE, LEAST, MOST, MOST_FALSE = 0.03, 0.93, 0.97, 0.05
# How often the classifier is wrong about each group's posts, and how many posts are coded.
ERRORS, CODED = ((0.1, 0.4), (0.45, 0.15)), (200, 600)


@dataclass
class Population:
    """The posts of the two largest parties, or replies and other posts."""

    table: pl.DataFrame
    group: Numbers
    author: Numbers
    levels: dict[str, Numbers]

    @classmethod
    def of(cls, name: str) -> "Population":
        table = corpora.frame(name)
        model = Fusion(encoder="static", use_people=False, use_time=False).fit(Corpus.from_frame(table))
        levels = {"themes": model.result_.post_themes, "topics": model.result_.topics}
        if "label" in table.columns:
            levels["labels"] = table["label"].rank("dense").fill_null(0).to_numpy().astype(int) - 1
        side = table[party].fill_null("") if (party := PARTIES[name]) else table["reply_to"].is_null()
        largest = side.value_counts().sort("count", side.name, descending=True)[side.name][:2]
        group = np.select([(side == each).to_numpy() for each in largest], [0, 1], -1)
        kept = (group >= 0) & (author_numbers(table) >= 0)
        table = table.filter(kept)
        return cls(
            table, group[kept], author_numbers(table), {key: each[kept] for key, each in levels.items()}
        )

    def posts(self, level: str, unit: str, rows: Numbers, cluster: Numbers) -> Posts:
        weight = author_weights(cluster, self.group[rows]) if unit == "authors" else None
        return Posts(self.levels[level][rows], self.levels[level].max() + 1, cluster, weight)

    def whole(self, level: str, unit: str = "posts") -> Posts:
        return self.posts(level, unit, np.arange(len(self.group)), self.author)

    def studies(self, count: int) -> Iterator[tuple[Numbers, Numbers]]:
        """The rows of each, and their clusters."""
        chance, order, sizes = np.random.default_rng(0), np.argsort(self.author), np.bincount(self.author)
        for _ in range(count):
            drawn = chance.integers(len(sizes), size=len(sizes))
            cluster = np.repeat(np.arange(len(drawn)), sizes[drawn])
            shift = np.cumsum(sizes)[drawn] - np.cumsum(sizes[drawn])
            yield order[np.arange(len(cluster)) + shift[cluster]], cluster


def coverage(truth: Floats, found: list[Estimates] | list[Tested], is_case: np.ndarray) -> Floats:
    """A study with no interval claims nothing, and is left out."""
    low, high = np.array([(each.low, each.high) for each in found]).swapaxes(0, 1)
    return np.asarray(((low <= truth) & (truth <= high)).sum(axis=0) / (low == low).sum(axis=0).clip(1))[
        is_case
    ]


def coded(
    posts: Posts, group: Numbers, errors: tuple[float, float], size: int, chance: np.random.Generator
) -> Posts:
    """As a classifier labels them, with a coded sample. Its errors favour some labels, and some authors."""
    assert posts.cluster is not None
    rate = np.take(errors, group) * chance.uniform(0.5, 1.5, posts.cluster.max() + 1)[posts.cluster]
    wrong = chance.choice(posts.categories, len(posts), p=chance.dirichlet(np.ones(posts.categories)))
    given, text = np.where(chance.random(len(posts)) < rate, wrong, posts.category), np.arange(len(posts))
    texts = pl.DataFrame({"text": text, "coded": posts.category, "copies": 1, "stratum": group})
    columns = draw(texts, size, chance, equal_strata=True)[
        "text", "coded", "copies", "probability", "stratum"
    ]
    return replace(posts, category=given, text=text, sample=Sample(*(each.to_numpy() for each in columns)))


def cases(population: Population, draws: int) -> Iterator[tuple[str, Floats]]:
    group, chance = population.group, np.random.default_rng(1)
    for level, unit in product(population.levels, ("posts", "authors")):
        truth = difference(population.whole(level, unit), group)
        is_large = truth.shares.value >= SMALLEST_SHARE
        set_ups = [None, *zip(ERRORS, CODED, strict=True)] if level != "topics" else [None]
        for set_up in set_ups if is_large.any() else ():
            found = []
            for rows, cluster in population.studies(draws):
                posts = population.posts(level, unit, rows, cluster)
                found.append(
                    difference(coded(posts, group[rows], *set_up, chance) if set_up else posts, group[rows])
                )
            kind = "corrected " if set_up else ""
            yield f"{kind}shares", coverage(truth.shares.value, [each.shares for each in found], is_large)
            yield f"{kind}differences", coverage(truth.value, found, is_large.any(axis=0))
    if "upvotes" in population.table.columns:
        values, whole = population.table["upvotes"].cast(pl.Float64).to_numpy(), population.whole("themes")
        pairs = [
            response(population.posts("themes", "posts", *each), values[each[0]])
            for each in population.studies(draws)
        ]
        is_large = group_shares(whole, group * 0, 1).value[0] >= SMALLEST_SHARE
        for place, true in enumerate(response(whole, values)):
            yield ("means", "medians")[place], coverage(true.value, [pair[place] for pair in pairs], is_large)


def false_findings(population: Population, shuffles: int) -> Iterator[dict[str, object]]:
    """The authors are dealt to two sides at random: evenly, and one in five to the first."""
    chance, authors = np.random.default_rng(2), population.author.max() + 1
    for level, part in product(population.levels, (0.5, 0.2)):
        posts = population.whole(level)
        sides = ((chance.permutation(authors) >= part * authors) * 1 for _ in range(shuffles))
        found = np.mean([difference(posts, side[population.author]).is_clear.any() for side in sides])
        yield {"level": level, "categories": posts.categories, "first side": part, "found": found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpora", nargs="+", default=list(PARTIES))
    parser.add_argument("--draws", type=int, default=1000)
    args = parser.parse_args()
    covered, shuffled = [], []
    for name in args.corpora:
        population = Population.of(name)
        covered += [(name, kind, each) for kind, found in cases(population, args.draws) for each in found]
        shuffled += [{"corpus": name} | each for each in false_findings(population, args.draws)]
    held = pl.col("held")
    summary = (
        pl.DataFrame(covered, ["corpus", "figure", "held"], orient="row")
        .group_by("corpus", "figure", maintain_order=True)
        .agg(
            cases=pl.len(),
            under=(held < LEAST).sum(),
            over=(held > MOST).sum(),
            least=held.min(),
            median=held.median(),
            most=held.max(),
        )
    )
    false = pl.DataFrame(shuffled)
    with pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, float_precision=3):
        print(summary, false, sep="\n\n")
    sys.exit(int(any(summary["under"]) or any(summary["over"]) or any(false["found"] > MOST_FALSE)))


if __name__ == "__main__":
    main()
