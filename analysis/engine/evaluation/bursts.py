"""How fast a burst of mentions fades (Nugroho et al. 2016, section 3)."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy.special import pdtrc

BIN_SECONDS = 300
SMALLEST_RISE = 4
LONGEST_BINS = 288
AROUND_BINS = 24
CHANCE = 1e-5


@dataclass(frozen=True)
class Bursts:
    """`total` is the sum of `count` bursts, a bin an entry, each laid from the low point before its peak."""

    count: int
    total: NDArray[np.int64]

    @property
    def peak_seconds(self) -> float:
        return float(self.total.argmax() * BIN_SECONDS)

    @property
    def half_life(self) -> float | None:
        """Seconds from the sum's peak until it has halved, interpolated between bins: the paper's `a`."""
        after = self.total[self.total.argmax() :] if self.count else self.total
        if not self.count or not (below := np.flatnonzero(after <= after[0] / 2)).size:
            return None
        last_above, first_below = after[below[0] - 1 : below[0] + 1]
        return float(below[0] - 1 + (last_above - after[0] / 2) / (last_above - first_below)) * BIN_SECONDS


def summed_bursts(people: ArrayLike, seconds: ArrayLike) -> Bursts:
    """Find the bursts in each person's mentions, given one person and time a mention, and add them up.

    A peak is a burst if it stands above the low points on both sides by half its height, by
    `SMALLEST_RISE` mentions and by twice its square root; and if the person's rate in the hours around
    would almost never give so many. Without that, the ripples of a steady stream yield a half-life too.
    """
    from scipy.signal import find_peaks  # slow to import, and a page may need only `Bursts`

    counts, rates = _end_to_end(people, seconds)
    peaks, found = find_peaks(counts, prominence=SMALLEST_RISE, wlen=2 * LONGEST_BINS + 1)
    heights = counts[peaks]
    stands_out = found["prominences"] >= np.maximum(heights / 2, 2 * np.sqrt(heights))
    peaks = peaks[stands_out & (pdtrc(heights - 1, rates[peaks]) < CHANCE)]
    edges = [0, *peaks, len(counts) - 1]
    total = np.zeros(2 * LONGEST_BINS + 1, np.int64)
    for earlier, peak, later in zip(edges, edges[1:], edges[2:], strict=False):
        start = peak - counts[max(earlier, peak - LONGEST_BINS) : peak + 1][::-1].argmin()
        end = peak + counts[peak : min(later, peak + LONGEST_BINS) + 1].argmin()
        total[: end - start + 1] += counts[start : end + 1]
    return Bursts(len(peaks), total[: np.flatnonzero(total).max(initial=-2) + 2])


def _end_to_end(people: ArrayLike, seconds: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Everyone's counts a bin in one series, and their mean counts around each bin.

    A single 0 stands for each silence, and between people.
    """
    mentions = pl.DataFrame({"person": people, "bin": (np.asarray(seconds) // BIN_SECONDS).astype(np.int64)})
    bins = mentions.group_by("person", "bin").len().sort("person", "bin")
    line = (
        bins.select(pl.col("person").rle_id().cast(pl.Int64) * 2**32 + pl.col("bin")).to_series().to_numpy()
    )
    places = np.cumsum(np.diff(line, prepend=-(2**40)).clip(max=2))
    counts = np.zeros(places.max(initial=0) + 2, np.int64)
    counts[places] = bins["len"].to_numpy()
    so_far = np.concatenate([[0], np.cumsum(counts[places])])
    first, last = (np.searchsorted(line, line + reach) for reach in (-AROUND_BINS, AROUND_BINS + 1))
    rates = np.zeros(len(counts))
    rates[places] = (so_far[last] - so_far[first]) / (2 * AROUND_BINS + 1)
    return counts, rates
