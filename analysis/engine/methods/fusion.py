"""Fusion: topics from meaning, conversation, people and time, each trusted as far as the posts allow."""

from dataclasses import dataclass

import numpy as np

from analysis.engine.corpus import Corpus
from analysis.engine.encoders.embedding import embed_gists
from analysis.engine.features import Features
from analysis.engine.graph.communities import membership
from analysis.engine.graph.content import Content
from analysis.engine.graph.evidence import Evidence, fuse
from analysis.engine.graph.levels import cut
from analysis.engine.graph.partition import grow_tree
from analysis.engine.graph.units import Units, units_of
from analysis.engine.methods import fusion_settings as settings
from analysis.engine.methods.base import Draft, TopicModel
from analysis.engine.settings import EXCLUDE
from topicsite.errors import InputError
from topicsite.progress import Progress, part


@dataclass(kw_only=True, eq=False, repr=False)
class Fusion(TopicModel):
    """Communities of a graph that links posts by every kind of evidence. docs/fusion.md has the method.

    Parameters
    ----------
    k : the number of topics, or None to let the posts decide.
    encoder : `sentence`, `multilingual`, `static`, a hub model's name or a folder.
    download : whether a model that is not on disk may be fetched.
    use_content, use_conversation, use_people, use_time : which evidence counts.

    Examples
    --------
    >>> posts = ["Rain floods the city", "Floods after heavy rain", "A late goal wins it", "What a goal!"]
    >>> Fusion(k=2, encoder="static").fit(posts).labels_.tolist() in ([0, 0, 1, 1], [1, 1, 0, 0])
    True
    """

    method = "fusion"
    quick_stems = True

    k: int | None = settings.OPTIONAL_K.default  # type: ignore[assignment]
    encoder: str = settings.ENCODER.default
    download: bool = settings.DOWNLOAD.default
    use_content: bool = settings.USE_CONTENT.default
    use_conversation: bool = settings.USE_CONVERSATION.default
    use_people: bool = settings.USE_PEOPLE.default
    use_time: bool = settings.USE_TIME.default

    def _fit(self, corpus: Corpus, features: Features, progress: Progress) -> Draft:
        if not (self.use_content or self.use_conversation or self.use_people or self.use_time):
            raise InputError("Every kind of evidence is switched off. Leave at least one on.")
        units = units_of(corpus)
        self._require(len(units), "different posts (copies and retweets count once)")
        exclude = list(EXCLUDE.clean(self.exclude))
        evidence = self._evidence(corpus, features, units, exclude, part(progress, 0, 0.6))
        rng = np.random.default_rng(self.seed)
        fused = fuse(evidence, len(units), rng, self.threads, part(progress, 0.6, 0.8))
        if not fused.graph.nnz and (fused.vectors is None or not fused.vectors.any()):
            raise InputError(
                "Fusion has nothing to go on: the evidence that is switched on (words, replies, "
                "shared people, times) is missing from these posts."
            )
        progress("Finding topics", 0.8)
        tree = grow_tree(fused, self.k, rng)
        post_arrays: dict[str, np.ndarray] = {
            "post_leaves": tree.leaves[units.of_post],
            "post_vote_leaves": tree.vote_leaves[units.of_post],
            "post_vote_shares": tree.vote_shares[units.of_post],
        }
        arrays = {"merges": tree.merges}
        details = {
            "k": tree.k,
            "k_was_chosen": self.k is None,
            "evidence": fused.shares,
            "trust": fused.trust,
            "distinct_posts": len(units),
            "encoder": self.encoder if self.use_content else None,
            "term_settings": {
                "language": self.language,
                "exclude": exclude,
                "keep_common": self.keep_common,
                "quick": self.quick_stems,
            },
        }
        return Draft(
            *cut(arrays | post_arrays, tree.k), details=details, arrays=arrays, post_arrays=post_arrays
        )

    def _evidence(
        self, corpus: Corpus, features: Features, units: Units, exclude: list[str], progress: Progress
    ) -> Evidence:
        content = None
        if self.use_content:
            vectors = embed_gists(
                [corpus.texts[post] for post in units.posts.tolist()],
                self.encoder,
                exclude=exclude,
                cache=corpus.cache,
                download=self.download,
                threads=self.threads,
                progress=progress,
            )
            content = Content.of(vectors, features.counts[units.posts])
        return Evidence(
            content=content,
            threads=units.threads if self.use_conversation else None,
            people=(membership(units.of_post).T.tocsr() @ features.people).sign()
            if self.use_people
            else None,
            times=units.times if self.use_time else None,
        )
