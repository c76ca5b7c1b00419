"""How many topics and themes a tree has."""

import numpy as np
from numpy.typing import NDArray

from analysis.engine.graph.communities import Labels, collapsed, membership
from analysis.engine.graph.evidence import Fused
from analysis.engine.graph.merging import Matrix, joined
from analysis.engine.settings import K

MOST_THEMES = 25
# Groups that are more alike than this, by their cosine, are one topic, or one theme.
_SAME_TOPIC, _SAME_THEME = 0.7, 0.18
# Themes stand clearly apart if posts are, on average, so much more like their own than like the next.
_CLEAR_MARGIN = 0.35


def level_counts(
    fused: Fused, leaves: Labels, likeness: Matrix, merges: Labels, cosines: Matrix, k: int | None
) -> tuple[int, int]:
    """The numbers of topics, which is k if that is given, and of themes. `cosines` are the merges'."""
    links = collapsed(fused.graph, leaves).toarray()
    links /= max(links.sum(), 1e-30)
    # A long thread is unlike any other, but no topic by itself.
    most = min(round(1.3 * len(np.unique(fused.voices)) ** 0.5), int(K.maximum or len(links)))
    n_topics = k or _unlike(cosines, _SAME_TOPIC, most)
    undone = cosines[len(links) - k :] if k else cosines
    n_themes = _theme_count(
        fused, np.bincount(leaves, fused.sizes), links, likeness, merges, undone, n_topics
    )
    # Where leaves keep few of their links, fine borders are drawn by chance.
    firm = max(_unlike(cosines, links.trace(), most), 2 * n_themes)
    return k or max(min(n_topics, firm), n_themes), n_themes


def _theme_count(
    fused: Fused,
    sizes: NDArray,
    links: Matrix,
    likeness: Matrix,
    merges: Labels,
    cosines: Matrix,
    n_topics: int,
) -> int:
    """The most that stand clearly apart, and nearly as well as any; or else as many as are unlike each other.

    A theme may be broad only as far as it keeps its links, as sport does among the news. Within one field,
    broad groups run into each other, and are split until their likeness is twice their leak.
    """
    # A thread's links stay in any theme, and say nothing of its borders.
    free = 1 if fused.vectors is None else max(1 - fused.shares["conversation"], 1e-9)
    fewest, most = _unlike(cosines, _SAME_THEME, MOST_THEMES), min(MOST_THEMES, len(cosines) + 1)
    margins, is_loose = {}, {}
    # Two or three groups lie opposite each other by construction, so their margin shows nothing.
    for count in range(min(fewest, 4), most + 1):
        members = membership(joined(merges, count)).toarray()
        to_themes = likeness @ (members * sizes[:, None]) / (sizes @ members)
        own, among = to_themes[members > 0], members.T @ links @ members
        leak = (among.sum() - among.trace()) / max(1 - (among.sum(axis=0) ** 2).sum(), 1e-9) / free
        leads = own - np.where(members > 0, -1, to_themes).max(axis=1)
        margins[count] = np.average(leads, weights=sizes) * (1 - leak)
        is_loose[count] = np.average(own, weights=sizes) < 2 * leak
    count, best = fewest, max(margins.values())
    if best >= _CLEAR_MARGIN:
        count = max(each for each, margin in margins.items() if margin >= 0.9 * best)
    while count < min(most, n_topics // 2) and is_loose[count]:
        count += 1
    return count


def _unlike(cosines: Matrix, same: float, most: int) -> int:
    """One more than the joins of groups that are not the same, and two at least where there are two."""
    return min(max(1 + int((cosines <= same).sum()), 2), len(cosines) + 1, most)
