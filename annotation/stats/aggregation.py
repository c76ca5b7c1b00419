"""Settle each item's label from several votes."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from annotation.stats.votes import Codes, Votes
from topicsite.errors import InputError
from topicsite.progress import Progress, silent

MAX_CELLS = 200_000_000


@dataclass(frozen=True)
class Settled:
    """One entry for each of `Votes.items`, all of which must have a vote.

    Attributes
    ----------
    label : a position in `Votes.labels`.
    confidence : that label's share of the votes, or its probability under Dawid-Skene.
    tied : whether another label did as well, so that the choice was by lot.
    """

    label: Codes
    confidence: NDArray[np.float64]
    tied: NDArray[np.bool_]


def majority(votes: Votes) -> Settled:
    """The label with the most votes. Test `confidence > 0.5` for a majority in the strict sense."""
    item, label, count = votes.tally()
    most = np.zeros(len(votes.items), dtype=np.int64)
    np.maximum.at(most, item, count)
    leading = count == most[item]
    return _draw_lots(votes, item[leading], label[leading], most / votes.per_item())


def dawid_skene(votes: Votes, rounds: int = 100, progress: Progress = silent) -> Settled:
    """Dawid and Skene's (1979) EM: learn each coder's confusion matrix and weigh their votes by it.

    Starts from the vote shares, adds 0.01 to each confusion cell, and stops after `rounds`
    or once no probability moves by 0.001.
    """
    from scipy.sparse import csr_array

    n, k = len(votes.items), len(votes.labels)
    if n == 0:
        return majority(votes)
    if max(n, len(votes.coders) * k) * k > MAX_CELLS:
        raise InputError(
            f"Dawid-Skene cannot hold {k:,} labels for {n:,} items and {len(votes.coders):,} workers. "
            "Use the majority, or fewer labels."
        )
    said = csr_array(
        (
            np.ones(len(votes.item)),
            (votes.item.astype(np.int32), (votes.coder * k + votes.label).astype(np.int32)),
        ),
        shape=(n, len(votes.coders) * k),
    )
    # Labels run down the rows, so that sums over them add long vectors.
    belief = np.bincount(votes.label * n + votes.item, minlength=k * n).reshape(k, n) / votes.per_item()
    for done in range(rounds):
        progress("Weighing the workers", done / rounds)
        confusion = (said.T @ belief.T).reshape(-1, k, k) + 0.01
        confusion /= confusion.sum(axis=1, keepdims=True)
        updated = np.ascontiguousarray((said @ np.log(confusion).reshape(-1, k)).T)
        updated += np.log(np.maximum(belief.mean(axis=1, keepdims=True), 1e-300))
        updated -= updated.max(axis=0)
        np.exp(updated, out=updated)
        updated /= updated.sum(axis=0)
        belief -= updated
        moved = max(belief.max(), -belief.min())
        belief = updated
        if moved < 0.001:
            break
    best = belief.max(axis=0)
    label, item = np.nonzero(belief >= best - 1e-9)
    return _draw_lots(votes, item, label, best)


def _draw_lots(votes: Votes, item: Codes, label: Codes, confidence: NDArray[np.float64]) -> Settled:
    """Pick one of each item's leading labels. The lot hangs on names alone, not on the order of the rows."""
    tied = np.bincount(item, minlength=len(votes.items)) > 1
    winner = np.zeros(len(votes.items), dtype=np.int64)
    winner[item] = label
    item, label = item[tied[item]], label[tied[item]]
    digests = b"".join(
        blake2b(f"{votes.items[i]}\0{votes.labels[j]}".encode(), digest_size=8).digest()
        for i, j in zip(item.tolist(), label.tolist(), strict=True)
    )
    lot = np.frombuffer(digests, dtype="<u8")
    highest = np.zeros(len(votes.items), dtype=np.uint64)
    np.maximum.at(highest, item, lot)
    won = lot == highest[item]
    winner[item[won]] = label[won]
    return Settled(winner, confidence, tied)
