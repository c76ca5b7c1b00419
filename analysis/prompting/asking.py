"""The job that puts a prompt to a language model, for a trial, a test or all posts."""

import polars as pl

from analysis.prompting import agreement
from analysis.prompting.consent import require_leave
from analysis.prompting.messages import as_data, chosen, start_of, without_reasoning
from analysis.prompting.models import Asking, Fault, Purpose, Reply
from analysis.prompting.people import was_seen
from analysis.prompting.replies import with_labels, with_replies
from analysis.supervised.models import LANGUAGE_MODEL, ModelLabels
from analysis.supervised.outside import store_labels
from annotation.datasets.keys import is_among
from annotation.datasets.selection import Selection
from annotation.stats.sampling import TEXT
from topicsite.errors import InputError
from topicsite.jobs.models import State
from topicsite.jobs.work import Work


def perform(work: Work) -> None:
    asking = Asking.objects.select_related("prompt__codebook_version", "version", "dataset").get(job=work.job)
    prompt, selection = asking.prompt, Selection.recorded(asking.version, asking.filter).today()
    posts = selection.posts
    if asking.purpose != Purpose.ALL:
        posts = posts.filter(is_among(posts["key"], pl.Series(asking.keys, dtype=pl.Int64)))
    if prompt.askings.filter(job__state=State.RUNNING).exclude(pk=asking.pk).exists():
        raise InputError("Another job is asking with this prompt. Retry once it has ended.")
    if posts.is_empty():
        raise InputError("None of its posts is left.")
    missing = with_replies(prompt, posts).filter(pl.col("fault").is_null())
    if len(missing := missing.unique("digest", keep="first", maintain_order=True)):
        _ask(work, asking, missing.select("key", TEXT), selection)
    asking.named_by = prompt.codebook_version.codebook.latest
    if asking.purpose == Purpose.ALL:
        labels = with_labels(prompt, posts, asking.named_by)
    else:
        asking.figures = agreement.figures(asking)
    with work.finishing():
        if asking.purpose == Purpose.ALL:
            asking.labels = _store(asking, labels)
        asking.save(update_fields=["named_by", "figures", "labels"])


def _ask(work: Work, asking: Asking, texts: pl.DataFrame, selection: Selection) -> None:
    from analysis.prompting.calling import Caller
    from analysis.prompting.server import Outcome, Result, Server

    prompt = asking.prompt
    require_leave(asking.dataset.project_id, prompt.model)

    def reply(key: int, outcome: Outcome) -> Reply:
        made = Reply(prompt=prompt, version=asking.version, post_id=key)
        if outcome.result is not Result.ANSWERED:
            made.fault = Fault.REFUSED if outcome.result is Result.REFUSED else Fault.FAILED
        elif outcome.is_cut or (ids := chosen(prompt.question, outcome.text)) is None:
            made.fault = Fault.CUT if outcome.is_cut else Fault.OUTSIDE
        else:
            made.value = " ".join(ids)
        made.said = start_of(without_reasoning(outcome.text)) if made.fault else ""
        made.tokens_in, made.tokens_out = outcome.tokens or (None, None)
        return made

    Caller(
        work, asking, Server(prompt.model, prompt.temperature, prompt.longest_answer), prompt.text, selection
    ).run(
        ((key, as_data(post=text[: prompt.longest_post])) for key, text in texts["key", "text"].iter_rows()),
        len(texts),
        lambda outcomes: Reply.objects.bulk_create(reply(*each) for each in outcomes),
    )


def _store(asking: Asking, labels: pl.DataFrame) -> ModelLabels:
    prompt = asking.prompt
    assert asking.named_by
    question = prompt.question_in(asking.named_by)
    given = sorted(labels["label"].drop_nulls().unique())
    if not given:
        raise InputError("The model answered no text with a label. A trial shows what it says instead.")
    offered = [] if question.kind == "multiple" else [option.name for option in question.offered]
    posts = labels.select("key", "label", confidence=pl.lit(None, pl.Float32))
    return store_labels(
        asking.version,
        posts.with_columns(trained=was_seen(prompt, asking.version, posts["key"])),
        list(dict.fromkeys([*offered, *given])),
        source=f"{prompt.model[:170]}, prompt {prompt.number}",
        origin=_origin(asking),
        method=LANGUAGE_MODEL,
    )


def _origin(asking: Asking) -> str:
    prompt = asking.prompt
    served = sorted(set(prompt.askings.values_list("served_as", flat=True)) - {"", prompt.model})
    temperature = (
        "the server's temperature" if prompt.temperature is None else f"temperature {prompt.temperature:g}"
    )
    search = Selection.recorded(asking.version, asking.filter).description
    among = f" that matches “{search}”" if search else ""
    also = f" (served as {', '.join(served)})" if served else ""
    return (
        f"The model {prompt.model}{also} answered "
        f"“{prompt.question.text}” once for each distinct text{among}, "
        f"by prompt {prompt.number}, made from version {prompt.codebook_version.number} of the codebook. "
        f"It had {temperature}, at most {prompt.longest_answer:,} tokens to answer in, and the first "
        f"{prompt.longest_post:,} characters of the text. An answer outside the codebook counted as none."
    )
