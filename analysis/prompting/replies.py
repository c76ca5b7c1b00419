"""A prompt's stored replies, found by their texts, and what the missing ones would cost."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean

import polars as pl
from django.conf import settings
from django.db.models import Count, Max
from django.db.models.functions import Left

from analysis.prompting.messages import as_data
from analysis.prompting.models import Asking, Fault, Prompt
from annotation.datasets.caching import cached_by_files
from annotation.datasets.models import Version
from annotation.datasets.selection import Selection
from annotation.labelling.models import CodebookVersion
from annotation.labelling.pool import in_batches
from annotation.stats.sampling import digests

_SCHEMA = {"key": pl.Int64, "value": pl.String, "fault": pl.String, "said": pl.String}
BYTES_A_TOKEN = 4
USUAL_ANSWER = 5
FEW_TEXTS = 5000


def with_replies(prompt: Prompt, posts: pl.DataFrame) -> pl.DataFrame:
    """Each post's `key`, `text` and `digest`, with its reply's `value`, `fault` and `said`, or nulls."""
    posts = posts.select("key", "text", digests(posts["text"]))
    found = [pl.DataFrame(schema={"digest": pl.UInt128, **_SCHEMA}).drop("key")]
    for version in Version.objects.filter(pk__in=prompt.askings.values("version")).order_by("number"):
        asked = _digests_of(version).join(posts, on="digest", how="semi")
        replies = prompt.replies.filter(version=version).values_list("post", "value", "fault", "said")
        if len(posts) <= FEW_TEXTS:
            rows = [row for keys in in_batches(asked["key"]) for row in replies.filter(post__in=keys)]
        else:
            rows = list(replies.iterator(20_000))
        frame = pl.DataFrame(rows, _SCHEMA, orient="row")
        found.append(asked.join(frame, on="key").sort("key").drop("key"))
    # A text that once got no reply may have one from a later version.
    best = pl.concat(found).sort(pl.col("fault") == Fault.FAILED.value, maintain_order=True)
    return posts.join(best.unique("digest", keep="first"), on="digest", how="left", maintain_order="left")


@cached_by_files(4)
def _digests_of(version: Version) -> pl.DataFrame:
    return version.frame.select("key", digests(version.frame["text"]))


def with_labels(prompt: Prompt, posts: pl.DataFrame, named_by: CodebookVersion) -> pl.DataFrame:
    """`with_replies`, and as `label` what a gold set would call the answer. It is null if there is none."""
    replies, question = with_replies(prompt, posts), prompt.question_in(named_by)
    values = replies.filter(fault="")["value"].unique()
    names = {value: question.named(question.merged(value.split())) for value in values}
    name = pl.col("value").replace_strict(names, default=None, return_dtype=pl.String)
    return replies.with_columns(label=pl.when(fault="").then(name))


def unasked(prompt: Prompt, posts: pl.DataFrame) -> pl.DataFrame:
    """One post for each text that has no reply. One that the server failed on is asked again."""
    replies = with_replies(prompt, posts).filter(pl.col("fault").is_null() | (pl.col("fault") == "failed"))
    return replies.unique("digest", keep="first", maintain_order=True)


def priced() -> dict[str, object]:
    """The fields of a new `Spender`."""
    if not settings.LLM_PRICES:
        return {}
    return dict(
        zip(("price_in", "price_out"), settings.LLM_PRICES, strict=True), currency=settings.LLM_CURRENCY
    )


@dataclass(frozen=True)
class Estimate:
    texts: int
    tokens_in: float
    tokens_out: float
    is_measured: bool
    most_a_call: tuple[int, int]

    @property
    def words(self) -> str:
        spender = Asking(**priced())
        return spender.in_words(float(f"{spender.cost(self.tokens_in, self.tokens_out):.2g}"))

    @property
    def cap(self) -> float:
        """A cap that should just do."""
        cost = Asking(**priced()).cost
        room = 1.5 * cost(self.tokens_in, self.tokens_out) + 2 * cost(*self.most_a_call)
        return max(float(f"{room:.2g}"), 0.01)


def estimate(prompt: Prompt, posts: pl.DataFrame) -> Estimate:
    """By the server's counts for the texts asked so far, or else by the length of the messages."""
    lengths = unasked(prompt, posts)["text"].str.head(prompt.longest_post).str.len_bytes().to_numpy()
    fixed = len(prompt.text.encode()) + len(as_data(post=""))
    counted = prompt.replies.filter(tokens_in__gt=0).order_by("-pk")[:500]
    rows = list(counted.values_list(Left("post__text", prompt.longest_post), "tokens_in", "tokens_out"))
    rate, answer = 1 / BYTES_A_TOKEN, float(USUAL_ANSWER)
    if rows:
        sizes = (fixed + len(text.encode()) for text, *_ in rows)
        rate, answer = fmean(row[1] or 0 for row in rows) / fmean(sizes), fmean(row[2] or 0 for row in rows)
    sent = rate * (fixed * len(lengths) + int(lengths.sum()))
    most = fixed + int(lengths.max(initial=0)) + 100, prompt.longest_answer
    return Estimate(len(lengths), sent, answer * len(lengths), bool(rows), most)


def estimate_for(prompt: Prompt, selection: Selection) -> Estimate:
    return _estimate_for(prompt, selection, *prompt.replies.aggregate(Count("pk"), Max("pk")).values())


@lru_cache(maxsize=32)
def _estimate_for(prompt: Prompt, selection: Selection, *_replies: int) -> Estimate:
    return estimate(prompt, selection.posts)
