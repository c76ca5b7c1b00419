"""Later posts against earlier ones: what rises and falls, and before and after a date."""

from datetime import datetime
from functools import partial

import polars as pl

from analysis.figures.words import plural, share
from analysis.findings.counting import Counted
from analysis.findings.finding import Finding
from analysis.findings.kinds.tested import Comparison, Side
from analysis.findings.moments import day, marked, times_of
from analysis.findings.question import as_query
from topicsite.errors import InputError
from topicsite.exhibits.palette import colour

RISEN, FALLEN = colour(0), colour(5)
NEARLY_HALF = 0.48


def trend(counted: Counted) -> Finding:
    middle = _middle(times_of(counted).drop_nulls())
    comparison = _around(counted, middle, ("Later half", "Rose"), ("Earlier half", "Fell"))
    found, leader = comparison.found, comparison.ranked[0]
    later, earlier = found.shares.value[:, leader]
    lead = (
        f"“{counted.shown[leader].name}” {'fell' if later < earlier else 'rose'} from {share(earlier)} to "
        f"{share(later)} of {counted.unit}, by {comparison.stated(leader)}"
    )
    span = f"From the earlier half of the posts to the later (divided at {day(middle)})"
    tested = plural(comparison.tested, counted.noun)
    if comparison.clear:
        rose, fell = ((found.is_clear & (sign * found.value > 0)).sum() or "none" for sign in (1, -1))
        sentence = f"{span}, {rose} of {tested} rose clearly and {fell} fell; most of all, {lead}."
    elif comparison.tested:
        sentence = f"{span}, none of {tested} changed clearly; {lead}, which may be chance."
    else:
        sentence = f"{span}, no change can be tested; among these posts {lead}."
    return comparison.finding("trend", f"Rising and falling {counted.noun}s", sentence)


def event(counted: Counted) -> Finding:
    times = times_of(counted).drop_nulls()
    if not (mark := marked(counted.question)):
        raise InputError("Mark a date, to compare the posts before it with those after.")
    if not times[0] < mark.moment <= times[-1]:
        raise InputError(f"Mark a date between {day(times[0])} and {day(times[-1])}, where these posts lie.")
    name = mark.name or day(mark.moment)
    comparison = _around(counted, mark.moment, ("After", f"More after {name}"), ("Before", "More before"))
    sentence = comparison.in_words(f"before and after {mark}", ("after", "before"))
    return comparison.finding("event", f"Before and after {mark}", sentence)


def _middle(times: pl.Series) -> datetime:
    """The median, or the start of its day or minute, which is easier to report, if that moves few posts."""
    middle = max(times[len(times) // 2], times.filter(times > times[0])[0])
    rounded = (pl.Series([middle]).dt.truncate(unit)[0] for unit in ("1d", "1m"))
    return next((each for each in rounded if (times < each).sum() > NEARLY_HALF * len(times)), middle)


def _around(
    counted: Counted, moment: datetime, later: tuple[str, str], earlier: tuple[str, str]
) -> Comparison:
    period = (counted.times < moment).cast(pl.Int32).fill_null(-1).to_numpy()
    since = partial(counted.question.posts_url, since=as_query(moment))
    before = partial(counted.question.posts_url, before=as_query(moment))
    return Comparison(counted, period, (Side(*later, RISEN, since), Side(*earlier, FALLEN, before)))
