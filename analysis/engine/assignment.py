"""Place new posts among a stored run's topics, and group those that fit none. For a run of any method."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.corpus import Corpus
from analysis.engine.description import described, topic_words
from analysis.engine.encoders.catalogue import STATIC, revision
from analysis.engine.features import features_of
from analysis.engine.graph.communities import membership
from analysis.engine.graph.content import Content, read_content
from analysis.engine.graph.emerging import set_apart
from analysis.engine.graph.evidence import THREAD_WEIGHT, read_in_threads, tied
from analysis.engine.graph.neighbours import Neighbours, nearest
from analysis.engine.graph.timing import learn_timing
from analysis.engine.graph.units import Units, units_of
from analysis.engine.result import UNASSIGNED, TopicResult
from annotation.text.column import Texts
from topicsite.errors import InputError
from topicsite.progress import Progress, part, silent

_VOTERS = 20
_SHARPNESS = 4
_TIME_POWER = 1.5
_REFERENCE_POSTS = 5000
_TRUSTED_THREAD = 0.5

Topics = NDArray[np.int32]


def assign(
    corpus: Corpus,
    result: TopicResult,
    new: Corpus,
    encoder: str | None = None,
    *,
    download: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = silent,
) -> TopicResult:
    """The topics of new posts, which leaves the run's own as they are.

    A copy or retweet of a post of the run gets its topic. Any other post gets the topic of its nearest in
    the run, unless it lies much further from them than the run's posts lie from each other, or is part of a
    burst that far outnumbers the old posts like it. Posts so set apart form emerging topics, numbered after
    the run's; one that joins no group is `UNASSIGNED`.

    Parameters
    ----------
    corpus, result : the run's posts, and its result in the same order.
    encoder : by default the run's own, or `static` if it had none. None runs if both corpora have
        their own `embeddings`.
    """
    if len(corpus) != len(result.topics):
        raise InputError(f"The run has {len(result.topics):,} posts, but {len(corpus):,} were given.")
    if not len(new):
        raise InputError("There are no new posts to assign.")
    if (result.topics == UNASSIGNED).all():
        raise InputError("The run has no topics to assign posts to.")
    if (corpus.embeddings is None) != (new.embeddings is None):
        raise InputError("The run's posts and the new ones must both have their own embeddings, or neither.")
    encoder = encoder or result.details.get("encoder") or STATIC
    term_settings = result.details.get("term_settings", {"exclude": result.details.get("excluded", ())})
    progress("Finding terms", 0.0)
    both = _together(corpus, new)
    units, features = units_of(both), features_of(both, **term_settings)
    if both.embeddings is None:
        content = read_content(
            Texts(both.texts).take(units.posts),
            features.counts[units.posts],
            encoder,
            whole=encoder != STATIC and result.details.get("read_whole", False),
            exclude=term_settings["exclude"],
            cache=corpus.cache,
            download=download,
            threads=threads,
            progress=part(progress, 0.1, 0.7),
        )
    else:
        content, encoder = Content.of(both.embeddings[units.posts], features.counts[units.posts]), None
    old_units, new_units = np.split(units.of_post, [len(corpus)])
    topics, confidence = _known(old_units, result, len(units))

    progress("Placing posts", 0.7)
    rng, n_stored = np.random.default_rng(seed), len(result.terms)
    members = np.flatnonzero(topics != UNASSIGNED).astype(np.int32)
    arrivals = np.setdiff1d(new_units, members).astype(np.int32)
    if len(arrivals):
        reference = rng.permutation(members)[:_REFERENCE_POSTS]
        count = int(np.clip(len(members) // (2 * n_stored), 1, _VOTERS))
        trust, apart = result.details.get("trust", {}), np.arange(len(units), dtype=np.int32)
        if trust.get("conversation"):
            apart = tied(units.threads, read_in_threads(content.vectors, units.threads, rng))
        askers = np.append(arrivals, reference)
        found = nearest(content, count, rng, apart=apart, askers=askers, among=members, threads=threads)
        times = units.times if trust.get("time") else None
        by_content = _content_votes(found, topics, times, reference, rng)
        by_thread = _thread_votes(units, topics)[arrivals] * np.float32(trust.get("conversation", 0))
        topics[arrivals], confidence[arrivals] = _winners(by_content[arrivals] + THREAD_WEIGHT * by_thread)
        strangers = arrivals[by_thread.sum(axis=1) < _TRUSTED_THREAD]
        rows, groups, shares = set_apart(
            content, found, topics, members, strangers, reference, apart, times, rng, threads
        )
        topics[rows], confidence[rows] = np.where(groups < 0, UNASSIGNED, n_stored + groups), shares
    topics, confidence = _emerging_by_size(topics[new_units], n_stored), confidence[new_units]
    everyone = np.concatenate([result.topics, topics])
    terms = topic_words(features, everyone)[n_stored:]
    details = {
        "stored_topics": n_stored,
        "emerging_topics": len(terms),
        "set_apart": int(((topics == UNASSIGNED) | (topics >= n_stored)).sum()),
        "unassigned": int((topics == UNASSIGNED).sum()),
        "encoder": encoder,
        "encoder_revision": encoder and revision(encoder),
    }
    if result.guides:
        details["guides"] = result.details["guides"]
    joint = described(replace(result, topics=everyone, themes=[]), both, features)
    names = [*result.names, *joint.names[len(result.names) :]]
    # Each emerging topic is a theme of its own.
    n_themes, n_new = len(result.theme_names), len(terms) if result.themes else 0
    return TopicResult(
        topics,
        confidence,
        [*result.terms, *terms],
        details=details,
        names=names,
        trust=[*result.trust, *joint.trust[len(result.trust) :]],
        themes=[*result.themes, *range(n_themes, n_themes + n_new)],
        theme_names=[*result.theme_names, *names[n_stored : n_stored + n_new]],
    )


def _together(old: Corpus, new: Corpus) -> Corpus:
    """Both in one corpus. Where both use an id, as with row numbers, a link means the post on its side."""
    shared = set(new.ids).intersection(old.ids)

    def marked(keys: Sequence[str]) -> list[str]:
        return [f"\0{key}" if key in shared else key for key in keys]

    vectors = [each.embeddings for each in (old, new) if each.embeddings is not None]
    return Corpus(
        ids=Texts(old.ids) + marked(new.ids),
        texts=Texts(old.texts) + new.texts,
        times=np.concatenate([old.times, new.times]),
        authors=Texts(old.authors) + new.authors,
        mentions=old.mentions + new.mentions,
        reply_to=Texts(old.reply_to) + marked(new.reply_to),
        retweet_of=Texts(old.retweet_of) + marked(new.retweet_of),
        quote_of=Texts(old.quote_of) + marked(new.quote_of),
        languages=old.languages + new.languages,
        embeddings=np.concatenate(vectors) if vectors else None,
    )


def _known(
    old_units: NDArray[np.int32], result: TopicResult, n_units: int
) -> tuple[Topics, NDArray[np.float32]]:
    """The topic and confidence that the run gave each unit: those of its most confident post."""
    ranked = np.lexsort((result.topics, -result.confidence, result.topics == UNASSIGNED))
    seen, first = np.unique(old_units[ranked], return_index=True)
    topics, confidence = np.full(n_units, UNASSIGNED, np.int32), np.zeros(n_units, np.float32)
    topics[seen], confidence[seen] = result.topics[ranked[first]], result.confidence[ranked[first]]
    return topics, confidence


def _content_votes(
    found: Neighbours,
    topics: Topics,
    times: NDArray[np.float64] | None,
    reference: NDArray[np.int32],
    rng: np.random.Generator,
) -> sparse.csr_array:
    """(n_units, n_topics) the topics of each unit's nearest. Time counts only inside the span of the run."""
    weights = found.similarity**_SHARPNESS
    if times is not None and not np.isnan(times[reference]).all():
        own = times[topics != UNASSIGNED]
        times = np.where((times >= np.nanmin(own)) & (times <= np.nanmax(own)), times, np.nan)
        if timing := learn_timing(times, found, np.arange(len(times), dtype=np.int32), rng):
            weights *= np.exp(_TIME_POWER * timing.trust * timing.log_lift(found.rows))
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), np.float32(1e-30))
    voters, ranks = np.nonzero(weights)
    entries = (weights[voters, ranks], (voters, topics[found.rows[voters, ranks]]))
    return sparse.csr_array(entries, shape=(len(topics), topics.max() + 1))


def _thread_votes(units: Units, topics: Topics) -> sparse.csr_array:
    """(n_units, n_topics) the topics of the run's posts in each unit's thread, as shares."""
    counts = membership(units.threads).T.tocsr() @ membership(topics)
    counts.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return counts[units.threads]


def _winners(votes: sparse.csr_array) -> tuple[Topics, NDArray[np.float32]]:
    totals = votes.sum(axis=1)
    shares = votes.max(axis=1).toarray() / np.maximum(totals, np.float32(1e-30))
    return np.where(totals > 0, votes.argmax(axis=1), UNASSIGNED), shares.clip(0, 1)


def _emerging_by_size(topics: Topics, n_stored: int) -> Topics:
    emerging = topics >= n_stored
    _, groups, sizes = np.unique(topics[emerging], return_inverse=True, return_counts=True)
    topics[emerging] = n_stored + np.argsort(np.argsort(-sizes, kind="stable"))[groups]
    return topics
