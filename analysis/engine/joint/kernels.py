"""The compiled loops of tNMijF. Each works on a span of rows and releases the GIL."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.engine.joint.vectors import add_scaled, dot, prefetch

TERM, PERSON, ACTION = 0, 1, 2
ENTRY = np.dtype([("tie", np.uint32), ("value", np.float32)])

_RATE = 3
_AHEAD = 24


class Ties(NamedTuple):
    """What posts can share: terms, people, and parents (which a parent shares with its children).

    Attributes
    ----------
    starts, entries : each post's ties, with a term's count scaled so that products sum to the cosine.
    list_starts, members : each tie's posts, oldest first.
    kinds : `TERM`, `PERSON` or `ACTION` for each tie.
    n_people, times : for each post.
    own : each post's relation to itself.
    """

    starts: NDArray[np.uint32]
    entries: NDArray[Any]
    list_starts: NDArray[np.uint32]
    members: NDArray[np.uint32]
    kinds: NDArray[np.uint8]
    n_people: NDArray[np.float32]
    times: NDArray[np.float64]
    own: NDArray[np.float32]


@njit(cache=True, nogil=True)
def all_neighbours(ties: Ties, first: int, last: int, room: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each post itself and then every post that shares a tie with it, as a CSR pattern."""
    starts, entries, list_starts, members = ties[:4]
    bounds = np.zeros(last - first + 1, np.int64)
    found = np.empty(room + 1, np.uint32)
    seen_by = np.full(len(ties.own), -1, np.int32)
    count = 0
    for post in range(first, last):
        found[count] = seen_by[post] = post
        count += ties.own[post] > 0
        for entry in entries[starts[post] : starts[post + 1]]:
            for other in members[list_starts[entry.tie] : list_starts[entry.tie + 1]]:
                found[count] = other
                count += seen_by[other] != post
                seen_by[other] = post
        bounds[post - first + 1] = count
    return bounds, found[:count].copy()


@njit(cache=True, nogil=True, error_model="numpy")
def drawn_neighbours(
    ties: Ties, first: int, last: int, room: int, rates: NDArray[np.float32], offsets: NDArray[np.float64]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each post itself and then a draw from each of its ties, as a CSR pattern with repeats.

    A tie's posts are taken at even steps from a random offset: each has a chance of the entry's rate, and
    the draw is spread over the tie's whole span of time.
    """
    starts, entries, list_starts, members = ties[:4]
    bounds = np.zeros(last - first + 1, np.int64)
    found = np.empty(room + 1, np.uint32)
    count = 0
    for post in range(first, last):
        found[count] = post
        count += ties.own[post] > 0
        for entry in range(np.int64(starts[post]), np.int64(starts[post + 1])):
            tie = entries[entry].tie
            step = 1.0 / rates[entry]
            place = list_starts[tie] + offsets[entry - starts[first]] * step
            end = np.float64(list_starts[tie + 1])
            while place < end:
                other = members[np.uint32(place)]
                found[count] = other
                count += other != post
                place += step
        bounds[post - first + 1] = count
    return bounds, found[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def relate(
    ties: Ties,
    first: int,
    bounds: NDArray[Any],
    others: NDArray[Any],
    rates: NDArray[np.float32],
    decay: float,
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """For each pair of a pattern, R (equation 2) and how often a draw at these rates holds it on average."""
    starts, entries = ties[:2]
    n_people, times = ties.n_people, ties.times
    relation = np.empty(len(others), np.float32)
    expected = np.empty(len(others), np.float32)
    # The post's own ties are numbered from 1, so that any other tie adds row 0's zeros with no branch.
    slot_of = np.zeros(len(ties.kinds), np.uint32)
    slots = np.zeros((np.diff(starts[first : first + len(bounds)]).max() + 1, 4), np.float32)
    begins, ends = starts[others], starts[1:][others]
    for row in range(len(bounds) - 1):
        post = first + row
        own = entries[starts[post] : starts[post + 1]]
        for slot in range(len(own)):
            slot_of[own[slot].tie] = slot + 1
            slots[slot + 1, TERM] = slots[slot + 1, PERSON] = slots[slot + 1, ACTION] = 0
            slots[slot + 1, ties.kinds[own[slot].tie]] = own[slot].value
            slots[slot + 1, _RATE] = rates[starts[post] + slot]
        for pair in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            prefetch(entries, begins[min(np.int64(pair) + _AHEAD, len(others) - 1)])
            other = others[pair]
            if other == post:
                relation[pair], expected[pair] = ties.own[post], 1
                continue
            content = shared = action = rate = np.float32(0)
            for entry in range(np.uint64(begins[pair]), np.uint64(ends[pair])):
                match = slot_of[entries[entry].tie]
                content += slots[match, TERM] * entries[entry].value
                shared += slots[match, PERSON]
                action += slots[match, ACTION]
                rate += slots[match, _RATE]
            total = content + min(action, np.float32(1))
            if shared > 0:
                people = shared / (n_people[post] + n_people[other] - shared)
                lapse = np.float32(abs(times[post] - times[other]) / decay)
                # A missing time makes the lapse NaN, which means no decay.
                total += people * np.exp(-min(lapse, np.float32(50))) if lapse > 0 else people
            relation[pair], expected[pair] = total, rate
        for slot in range(len(own)):
            slot_of[own[slot].tie] = 0
    return relation, expected


@njit(cache=True, nogil=True, error_model="numpy")
def pull(
    bounds: NDArray[Any],
    columns: NDArray[Any],
    values: NDArray[np.float32],
    left: NDArray[np.float32],
    right: NDArray[np.float32],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """For CSR rows X, `(X / (left @ right.T)) @ right`, and `left @ right.T` at the entries of X."""
    sums = np.zeros_like(left)
    last = np.uint64(len(columns) - 1)
    fitted = np.empty(len(columns), np.float32)
    for row in range(len(bounds) - 1):
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            prefetch(right, columns[np.minimum(entry + np.uint64(_AHEAD), last)])
            fitted[entry] = dot(left, row, right, columns[entry])
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            add_scaled(sums, row, right, columns[entry], values[entry] / fitted[entry])
    return sums, fitted
