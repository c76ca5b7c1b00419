"""Which judge a visitor is. One browser is one judge, and so is one account and one participant id.

`known` is the judge whom the browser has been so far. An account or an id that it shows later becomes that
judge's, unless either of them has another already.
"""

from typing import NamedTuple

from django.db import transaction

from annotation.judging.models import Entry, Judge, Study
from annotation.judging.studies import lock
from topicsite.errors import InputError
from topicsite.projects.models import User

ANOTHER_JUDGE = (
    "This browser has already taken part in the study under another account or id, and one browser is one "
    "judge. Go on as you began, or, if that was someone else, use a browser of your own."
)
TAKEN_PART = "This id has already taken part. To go on, use the link you began with."


class Visit(NamedTuple):
    """What a recruiting platform says of the person, of its own study and of this visit. Any may be blank."""

    participant: str
    study: str
    session: str


def member_judge(study: Study, known: Judge | None, user: User) -> Judge | None:
    """None for a newcomer."""
    own = study.judges.filter(user=user)
    if known and known.user_id != user.pk:
        with transaction.atomic():
            lock(study)
            if not own.exists():
                study.judges.filter(pk=known.pk, entry=Entry.LINK, user=None).update(user=user)
        if not own.filter(pk=known.pk).exists():
            raise InputError(ANOTHER_JUDGE)
    return own.first()


def link_judge(study: Study, known: Judge | None, visit: Visit) -> Judge | None:
    """None for a newcomer."""
    if known and known.entry == Entry.MEMBER:
        raise InputError("This browser has taken part under a member's account. Sign in to go on.")
    if known:
        return _with_ids(known, visit) if any(visit) else known
    judge = _holder(study, visit.participant)
    # In another browser, the session is the only sign that the id is the visitor's own.
    if judge and (judge.entry != Entry.LINK or not _is_same(judge.outside_session, visit.session)):
        raise InputError(TAKEN_PART)
    return judge


@transaction.atomic
def join_by_link(study: Study, visit: Visit) -> Judge:
    lock(study)
    return link_judge(study, None, visit) or study.judges.create(
        entry=Entry.LINK,
        outside_id=visit.participant,
        outside_study=visit.study,
        outside_session=visit.session,
    )


@transaction.atomic
def _with_ids(judge: Judge, visit: Visit) -> Judge:
    study = lock(judge.study)
    judge = study.judges.get(pk=judge.pk)
    is_new_id = visit.participant and not _is_same(visit.participant, judge.outside_id)
    if is_new_id and (judge.outside_id or _holder(study, visit.participant)):
        raise InputError(ANOTHER_JUDGE)
    if visit.session and judge.outside_session and not _is_same(visit.session, judge.outside_session):
        raise InputError(TAKEN_PART)
    judge.outside_id = judge.outside_id or visit.participant
    judge.outside_study = judge.outside_study or visit.study
    judge.outside_session = judge.outside_session or visit.session
    judge.save(update_fields=["outside_id", "outside_study", "outside_session"])
    return judge


def _holder(study: Study, participant: str) -> Judge | None:
    """Compared here, since SQLite folds the case of ASCII letters only."""
    if not participant:
        return None
    ids = study.judges.exclude(outside_id="").order_by("pk").values_list("pk", "outside_id")
    return study.judges.filter(pk__in=[pk for pk, each in ids if _is_same(each, participant)][:1]).first()


def _is_same(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()
