"""Making a study, and what its owner can change afterwards."""

import random
import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from annotation.datasets.models import Post
from annotation.judging.models import Gold, Item, Judge, Study, StudyStory
from annotation.judging.texts import stand_ins
from topicsite.errors import InputError

LINK_DAYS = 30


class System(NamedTuple):
    name: str
    method: str
    """How its lists were made, in a sentence."""
    run_key: int | None = None


class RankedStory(NamedTuple):
    description: str
    lists: Sequence[Sequence[int]]
    """For each system, the keys of its posts, best first."""


@transaction.atomic
def create_study(study: Study, systems: Sequence[System], stories: Sequence[RankedStory]) -> Study:
    """Save a new study with each story's lists pooled and shuffled. Copies of a text become one post."""
    study.systems = [[system.name, system.method] for system in systems]
    study.run_keys = {str(place): system.run_key for place, system in enumerate(systems) if system.run_key}
    if len(set(study.system_names)) < len(systems):
        raise InputError("Two systems have the same name.")
    study.save()
    items = []
    for number, (description, lists) in enumerate(stories, 1):
        judged_as = stand_ins(study.dataset.posts.filter(pk__in=set().union(*lists)))
        distinct = [dict.fromkeys(judged_as[key] for key in keys if key in judged_as) for keys in lists]
        ranks = [{key: rank for rank, key in enumerate(keys, 1)} for keys in distinct]
        pool = list(set().union(*ranks))
        if not pool:
            raise InputError(f"No system has a post for the story “{description}”.")
        random.SystemRandom().shuffle(pool)
        story = study.stories.create(number=number, description=description)
        items += [
            Item(study=study, story=story, post_id=key, ranks=[each.get(key) for each in ranks])
            for key in pool
        ]
    Item.objects.bulk_create(items)
    return study


def lock(study: Study) -> Study:
    """The study as it is now. Until the transaction ends, nobody else can lease, save or reject in it."""
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def open_link(study: Study) -> None:
    """Make the link, or give the present one more time."""
    studies = Study.objects.filter(pk=study.pk)
    with transaction.atomic():
        studies.filter(token="").update(token=secrets.token_urlsafe(24))
        studies.update(link_expires_at=timezone.now() + timedelta(days=LINK_DAYS))


def revoke_link(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(token="", link_expires_at=None)


@transaction.atomic
def close(study: Study) -> None:
    if not lock(study).closed_at:
        Study.objects.filter(pk=study.pk).update(closed_at=timezone.now())


def reopen(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(closed_at=None)


@transaction.atomic
def set_rejected(judge: Judge, is_rejected: bool) -> None:
    """A rejected judge's answers stay stored. They no longer count, so their posts need judges again."""
    lock(judge.study)
    Judge.objects.filter(pk=judge.pk).update(rejected_at=timezone.now() if is_rejected else None)


def set_gold(story: StudyStory, post: Post, gold: Gold) -> None:
    if not story.items.filter(post=post).exists():
        judged_as = stand_ins([post, *Post.objects.filter(pk__in=story.items.values("post"))])
        if judged_as.pop(post.pk) in judged_as.values():
            raise InputError("Judges already get that text for this story, in another post. Pick another.")
    item, _ = story.items.get_or_create(post=post, defaults={"study_id": story.study_id, "gold": gold})
    if not item.gold:
        raise InputError("A system chose that post for this story, so the judges decide it. Pick another.")
    story.items.filter(pk=item.pk).update(gold=gold)
