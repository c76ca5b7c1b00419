"""The real corpora in ../shared/corpora, for every benchmark."""

from pathlib import Path

import polars as pl

from analysis.engine.corpus import Corpus

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "corpora"

SIX = ("sanders_masked", "trec_mb2014", "gop_debate", "rumoureval2017", "airline_reason", "crisislex_t26")
SEVEN = (*SIX, "sanders")


def path(name: str) -> Path:
    """The file of a corpus, such as `sanders` or `pheme`."""
    for candidate in (FOLDER / f"{name}.csv", FOLDER / f"{name}.csv.gz"):
        if candidate.exists():
            return candidate
    raise SystemExit(f"This benchmark needs {name}.csv in ../shared/corpora.")


def frame(name: str) -> pl.DataFrame:
    """A corpus as it is stored, every column a string."""
    return pl.read_csv(path(name), infer_schema=False).rename({"lang": "language"}, strict=False)


def load(name: str) -> tuple[Corpus, list[str]]:
    """A corpus with no preprocessing done, and its labels ("" where a post has none)."""
    table = frame(name)
    return Corpus.from_frame(table), table["label"].fill_null("").to_list()


def true_k(labels: list[str]) -> int:
    """How many different labels there are."""
    return len(set(labels) - {""})
