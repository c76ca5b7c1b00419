"""How well new posts find a stored run's topics, and how well those of unseen classes are set apart.

A run is fitted to 70 % of the posts of some classes. The new posts are the other 30 %, and 30 % of the
posts of the classes held back. Then politicians' tweets are cut at a date, and the later ones assigned: an
event's posts are those with its words. Run as `python -m benchmarks.fusion_assignment [--encoder static]`.
"""

import argparse
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from analysis.engine.assignment import assign
from analysis.engine.corpus import ArrayCache, Corpus
from analysis.engine.methods.fusion import Fusion
from analysis.engine.metrics import score
from benchmarks.corpora import frame, load
from benchmarks.fusion_corpora import FolderCache

HELD_BACK = {"trec_mb2014": 10, "crisislex_t26": 5, "rumoureval2017": 2, "gop_debate": 3}
# The first day of the new posts, the day after their last, and the event's words.
WAVES = {
    "Kabul": ("2021-07-01", "2021-11-01", "afghan|kabul|taliban"),
    "Covid": ("2020-01-01", "2020-05-01", "covid|coronavirus"),
    "George Floyd": ("2020-05-25", "2020-08-01", "floyd|police"),
    "January 6": ("2021-01-01", "2021-03-01", r"capitol|insurrection|\bmob\b|january 6"),
}


def measure(name: str, encoder: str, cache: ArrayCache) -> list[float]:
    corpus, listed = load(name)
    corpus.cache, labels, rng = cache, np.array(listed), np.random.default_rng(0)
    classes = rng.permutation(np.unique(labels))
    unseen, is_new = np.isin(labels, classes[: HELD_BACK[name]]), rng.random(len(labels)) < 0.3
    is_old = ~unseen & ~is_new
    old = corpus.subset(is_old)
    run = Fusion(k=len(classes) - HELD_BACK[name], encoder=encoder, download=True).fit(old).result_
    topics = assign(old, run, corpus.subset(is_new)).topics
    apart = (topics < 0) | (topics >= len(run.terms))
    gold, unseen = labels[is_new], unseen[is_new]
    return [
        score(labels[is_old], run.topics)["nmi"],
        score(gold[~unseen], topics[~unseen])["nmi"],
        apart[~unseen].mean(),
        apart[unseen].mean(),
        score(gold[unseen], topics[unseen])["nmi"],
    ]


def emerging(old: Corpus, new: Corpus, encoder: str, words: str = "$^") -> str:
    """How many topics emerge, with what share of the new posts, and of the event's."""
    run = Fusion(encoder=encoder, download=True).fit(old).result_
    result = assign(old, run, new)
    is_emerging = result.topics >= len(run.terms)
    is_event = np.array([bool(re.search(words, text, re.I)) for text in new.texts])
    of_event = f"{is_emerging[is_event].mean():.2f}" if is_event.any() else ""
    return f"{len(new):,} | {result.details['emerging_topics']} | {is_emerging.mean():.3f} | {of_event}"


def waves(encoder: str, folder: Path) -> None:
    print("\n| Wave | New posts | Emerging topics | Their share | Their share of the event's posts |")
    print("|---|---|---|---|---|")
    corpus = Corpus.from_frame(frame("politicians"))
    corpus.cache = FolderCache(folder / "politicians")
    for name, (first, after, words) in WAVES.items():
        start, end = np.array([first, after], "datetime64[s]").astype(float)
        old, new = corpus.times < start, (corpus.times >= start) & (corpus.times < end)
        print(f"| {name} | {emerging(corpus.subset(old), corpus.subset(new), encoder, words)} |", flush=True)
    is_new = np.random.default_rng(0).random(len(corpus)) < 0.3
    print(f"| a random 30 % | {emerging(corpus.subset(~is_new), corpus.subset(is_new), encoder)} |")
    for name in ("airline_reason", "reddit_college"):
        corpus = load(name)[0]
        corpus.cache, is_new = FolderCache(folder / name), corpus.times > np.nanquantile(corpus.times, 0.7)
        print(f"| {name}, last 30 % | {emerging(corpus.subset(~is_new), corpus.subset(is_new), encoder)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="sentence")
    parser.add_argument("--cache", type=Path, help="a folder that keeps embeddings between runs")
    args = parser.parse_args()
    print("| Corpus | NMI of the run | NMI, seen | Set apart, seen | Set apart, unseen | NMI, unseen |")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        for name in HELD_BACK:
            figures = measure(name, args.encoder, FolderCache((args.cache or Path(scratch)) / name))
            print(f"| {name} | {' | '.join(f'{each:.2f}' for each in figures)} |", flush=True)
        waves(args.encoder, args.cache or Path(scratch))


if __name__ == "__main__":
    main()
