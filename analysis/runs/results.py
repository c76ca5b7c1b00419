"""A run's stored arrays."""

from typing import Any

import polars as pl
from numpy.typing import NDArray

from analysis.engine.result import TopicResult
from analysis.runs.models import Origin, Run
from topicsite import files
from topicsite.memory import kept

OWN = "method_"
WAVE = OWN + "post_wave"
CONFIDENCE_TENTH = (pl.col("confidence") * 10).cast(pl.Int8).clip(0, 9)


def save_result(run: Run, keys: NDArray[Any], result: TopicResult) -> str:
    arrays = {"key": keys, "topic": result.topics, "confidence": result.confidence}
    return files.save_arrays(run.folder, arrays | {OWN + name: each for name, each in result.arrays.items()})


@kept(16)
def fitted(file: str) -> pl.DataFrame:
    """Each post's `key`, `topic` (-1 for none) and `confidence` as the method left them, oldest first."""
    return pl.DataFrame(files.load_arrays(file, "key", "topic", "confidence"))


def waves_of(run: Run) -> pl.DataFrame:
    """Each post's `key` and `wave`: 1 for those of the fit, 2 for those added next, and so on."""
    posts = fitted(run.file).select("key")
    if run.origin != Origin.CONTINUED:
        return posts.with_columns(wave=pl.lit(1, pl.Int32))
    return posts.with_columns(wave=files.load_arrays(run.file, WAVE)[WAVE])


def load_result(run: Run) -> TopicResult:
    """The result as the method gave it, for the rows of `corpus_of(run.selection, run.mask)`."""
    arrays, topics = files.load_arrays(run.file), list(run.topics.all())
    return TopicResult(
        topics=arrays["topic"],
        confidence=arrays["confidence"],
        terms=[[(word, weight) for word, weight in topic.terms] for topic in topics],
        details=run.details,
        arrays={name.removeprefix(OWN): each for name, each in arrays.items() if name.startswith(OWN)},
        names=[", ".join(topic.phrases) for topic in topics],
        trust=[topic.trust for topic in topics],
        themes=[topic.theme for topic in topics if topic.theme is not None],
        theme_names=[", ".join(phrases) for phrases in run.details.get("theme_phrases", ())],
    )
