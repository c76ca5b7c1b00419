"""P@k and NDCG@k, by the rules of trec_eval."""

from collections.abc import Iterable, Mapping, Sequence
from math import log2

PRECISION_CUTS = (1, 5, 10)
NDCG_CUTS = (5, 10)
DEPTH = max(PRECISION_CUTS + NDCG_CUTS)


def precision(grades: Sequence[int], k: int, level: int = 1) -> float:
    """The share of the first `k` ranks that hold a grade of `level` or more; a short list still has `k`.

    >>> precision([3, 0, 1], 5)
    0.4
    """
    return sum(grade >= level for grade in grades[:k]) / k


def ndcg(grades: Sequence[int], k: int, pool: Iterable[int]) -> float:
    """Discounted gain of the first `k` grades over that of the best order of `pool`; 0 if that has none.

    The gain is the grade, negative grades gain nothing, and rank r is discounted by log2(r + 1).
    """
    ideal = _gain(sorted(pool, reverse=True)[:k])
    return _gain(grades[:k]) / ideal if ideal else 0.0


def score_run(
    qrels: Mapping[str, Mapping[str, int]],
    run: Mapping[str, Sequence[str]],
    level: int = 1,
    complete: bool = False,
) -> dict[str, dict[str, float]]:
    """Each measure for each judged topic of the run. An unjudged document is not relevant.

    `level` is trec_eval's -l, the lowest grade that P@k counts. `complete` is its -c: a judged topic that
    the run lacks scores 0 and is not left out.
    """
    scores = {}
    for topic, judged in qrels.items():
        if complete or topic in run:
            grades = [judged.get(document, -1) for document in run.get(topic, ())[:DEPTH]]
            best = sorted(judged.values())[-DEPTH:]
            scores[topic] = {f"P@{k}": precision(grades, k, level) for k in PRECISION_CUTS} | {
                f"NDCG@{k}": ndcg(grades, k, best) for k in NDCG_CUTS
            }
    return scores


def _gain(grades: Iterable[int]) -> float:
    return sum(grade / log2(rank + 1) for rank, grade in enumerate(grades, 1) if grade > 0)
