"""Draws what people check a run's topics by. Both draws take the topics as they are at that moment."""

from collections.abc import Iterable
from dataclasses import asdict

import numpy as np
import polars as pl
from django.db import transaction

from analysis.runs.drafting import draft_codebook
from analysis.runs.topics import Topics
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Post
from annotation.datasets.selection import Selection
from annotation.judging.intruders import Drawn, create_test
from annotation.judging.models import Study
from annotation.judging.texts import stand_ins
from annotation.labelling.drawing import start_drawn
from annotation.labelling.models import Round
from annotation.labelling.pool import texts_of
from annotation.labelling.precision import NO_TOPIC, Checked
from annotation.labelling.sampling import Design, with_coders
from annotation.stats.sampling import draw
from topicsite.projects.models import User

SPARE = 3
"""So many times the texts that a topic needs are read, since some will be retweets of others."""
_READ = ("key", "id", "retweet_of", "text")


def draw_intruder_test(study: Study, topics: Topics, drawn: Drawn, checks_attention: bool) -> Study:
    version, shown = topics.version, topics.shown
    posts = topics.posts(None).filter(pl.col("topic").is_in([each.number for each in shown]))
    posts = posts.select(
        "key", "topic", text=texts_of(version)["text"].gather(rows_of(version, posts["key"]))
    )
    # A text with copies in several topics stays in one, so that it is never its own intruder.
    texts = posts.unique("text", keep="first", maintain_order=True)
    texts = texts[np.random.default_rng(drawn.seed).permutation(len(texts))]
    most = SPARE * drawn.questions_a_topic * drawn.posts_a_question
    texts = texts.filter(pl.int_range(pl.len()).over("topic") < most)
    rows = version.frame.select(_READ)[rows_of(version, texts["key"])].rows()
    read_as = stand_ins(Post(pk=key, source_id=id_, retweet_of=of, text=text) for key, id_, of, text in rows)
    keys: dict[int, list[int]] = {each.number: [] for each in shown}
    for key, topic in texts["key", "topic"].rows():
        if read_as[key] == key:
            keys[topic].append(key)
    drawn.topics = [(each.number, each.name, each.size) for each in shown]
    drawn.hidden, drawn.is_repaired = len(topics.hidden), topics.is_repaired
    study.systems, study.run_keys = [[topics.run.title, topics.basis.sentence]], {"0": topics.run.pk}
    return create_test(study, drawn, list(keys.values()), checks_attention)


def population_of(topics: Topics) -> Selection:
    """The posts that the run read, or every post where it has gone on to others."""
    return topics.run.selection.today() if topics.run.is_reusable else Selection(topics.version)


@transaction.atomic
def draw_precision_round(round_: Round, topics: Topics, coders: Iterable[User], user: User) -> None:
    """`size` texts of each topic. The posts in none are a stratum too, so that it is a sample of them all."""
    design, shown = Design(**round_.design), topics.shown
    round_.created_by, round_.codebook = user, draft_codebook(topics.run, user)
    round_.codebook.name = f"Topics of {round_}"[:120]
    round_.codebook.save()
    posts = round_.selection.among(texts_of(round_.version))
    names = {each.number: str(each.number) for each in shown}
    strata = pl.Series(topics.numbers(posts["key"])).replace_strict(names, default=NO_TOPIC)
    by_text = posts.with_columns(stratum=strata).group_by("text", maintain_order=True)
    texts = by_text.agg(pl.all().first(), copies=pl.len())
    size = texts["stratum"].value_counts()["count"].clip(upper_bound=design.size).sum()
    chance = np.random.default_rng(design.seed)
    items = with_coders(draw(texts, int(size), chance, equal_strata=True), design, chance)
    sizes = dict(texts.group_by("stratum").agg(pl.col("copies").sum()).rows())
    question = round_.codebook.latest.scheme.questions[0]
    labels = [
        (topic.number, option.id, sizes[str(topic.number)])
        for topic, option in zip(shown, question.options, strict=False)
        if str(topic.number) in sizes
    ]
    checked = Checked(topics.run.pk, topics.run.title, topics.is_repaired, question.id, labels)
    round_.design |= {"by_copies": True, "size": len(items), "topics": asdict(checked)}
    start_drawn(round_, coders, items)
