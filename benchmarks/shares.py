"""How often the 95 % intervals of shares hold the true share, over seeded samples and several classifiers.

python -m benchmarks.shares

Each draw codes 200 or 500 texts with the corpus's own labels. A case is one label of at least 3 % under one
classifier. It exits 1 if the coverage of a case is outside 93 % to 98 %; the equal-chance draws of stored
rounds only have to reach 93 %.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import polars as pl

from analysis.engine.classifiers.linear import Linear
from analysis.engine.classifiers.rocchio import Rocchio
from analysis.engine.corpus import Corpus
from annotation.stats.sampling import distinct_texts, draw
from annotation.stats.shares import Numbers, Sample, estimate_shares
from benchmarks import corpora

CORPORA = ("gop_debate", "congress_purpose", "rumoureval2017")
# The sizes of the strata, which are stretches of the file and so often of one time or subject.
DESIGNS: dict[str, Sequence[float]] = {
    "random": [1],
    "three strata": [15, 35, 50],
    "lopsided strata": [5, 15, 80],
    "twelve strata": [1 / rank for rank in range(1, 13)],
    "equal chances": [1],
}
SIZES = (200, 500)
SMALLEST_SHARE, LEAST, MOST = 0.03, 0.93, 0.98


def classifiers(corpus: Corpus, texts: pl.DataFrame, names: np.ndarray) -> Iterator[tuple[str, Numbers]]:
    """Each text's label by classifiers of several kinds, trained on random rounds of several sizes."""
    kinds = {
        "static": (Linear(encoder="static"), (100, 400, 400)),
        "sentence": (Linear(), (400,)),
        "rocchio": (Rocchio(), (400,)),
    }
    chance = np.random.default_rng(1)
    for kind, (classifier, sizes) in kinds.items():
        reading = classifier.read(corpus)
        for number, size in enumerate(sizes, 1):
            training = draw(texts.with_columns(stratum=0), size, chance)
            classifier.fit(reading.take(training["number"].to_numpy()), names[training["coded"]])
            yield f"{kind} {number}, {size} texts", np.searchsorted(names, classifier.predict(reading))
    yield "guessing", chance.integers(len(names), size=len(texts))
    yield "none", np.full(len(texts), -1)


def drawn(texts: pl.DataFrame, design: str, size: int, chance: np.random.Generator) -> Sample:
    ends = np.cumsum(DESIGNS[design]) / sum(DESIGNS[design])
    texts = texts.with_columns(stratum=np.digitize(np.arange(len(texts)) / len(texts), ends))
    weighed = texts.with_columns(real="copies", copies=1 if design == "equal chances" else "copies")
    sample = draw(weighed, size, chance, equal_strata=True)
    return Sample(
        *(column.to_numpy() for column in sample["number", "coded", "real", "probability", "stratum"])
    )


def cases(name: str, draws: int) -> Iterator[dict[str, object]]:
    corpus, labels = corpora.load(name)
    texts = distinct_texts(pl.DataFrame({"text": corpus.texts, "label": labels}).with_row_index("row"))
    names, coded = np.unique(texts["label"].to_list(), return_inverse=True)
    numbers = np.arange(len(texts))
    texts = texts.select("row", "copies").with_columns(number=numbers, coded=coded)
    models = dict(classifiers(corpus.subset(texts["row"].to_numpy()), texts, names))
    units = {"posts": np.repeat(numbers, texts["copies"])}
    if texts["copies"].max() > 10:  # type: ignore[operator]
        units["texts"] = numbers
    for design, size in product(list(DESIGNS)[: None if len(units) > 1 else -1], SIZES):
        chance = np.random.default_rng(size)
        samples = [drawn(texts, design, size, chance) for _ in range(draws)]
        for (unit, counted), (model, given) in product(units.items(), models.items()):
            truth = np.bincount(coded[counted]) / len(counted)
            found = [estimate_shares(counted, given[counted], len(names), sample) for sample in samples]
            low, high = np.array([(each.low, each.high) for each in found if each]).transpose(1, 0, 2)
            for place in np.flatnonzero(truth >= SMALLEST_SHARE):
                is_wrong = (given[counted] == place) != (coded[counted] == place)
                yield {
                    **{"corpus": name, "draw": design, "texts": size, "counting": unit, "classifier": model},
                    "label": names[place],
                    "share": truth[place],
                    "errors a sample": np.mean(is_wrong) * size,
                    "coverage": np.mean((low[:, place] <= truth[place]) & (truth[place] <= high[:, place])),
                    "width": np.mean(high[:, place] - low[:, place]),
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--draws", type=int, default=2000)
    args = parser.parse_args()
    coverage = pl.col("coverage")
    found = pl.DataFrame([case for name in args.corpora for case in cases(name, args.draws)]).with_columns(
        under=coverage < LEAST, over=(coverage > MOST) & (pl.col("draw") != "equal chances")
    )
    summary = found.group_by("corpus", "draw", "counting", "texts", maintain_order=True).agg(
        pl.len().alias("cases"),
        pl.col("under", "over").sum(),
        least=coverage.min(),
        median=coverage.median(),
        most=coverage.max(),
        largest_label_width=pl.col("width").filter(pl.col("share") == pl.col("share").max()).median(),
    )
    missed = found.filter(pl.col("under") | pl.col("over"))
    with pl.Config(
        tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3
    ):
        print(summary, "Missed:", missed.drop("under", "over"), sep="\n\n")
    sys.exit(1 if len(missed) else 0)


if __name__ == "__main__":
    main()
