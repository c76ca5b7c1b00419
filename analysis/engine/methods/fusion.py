"""Fusion: topics from meaning, conversation, people and time, each trusted as far as the posts allow."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.engine.corpus import Corpus
from analysis.engine.encoders.catalogue import STATIC, revision
from analysis.engine.encoders.wording import are_short
from analysis.engine.features import Features
from analysis.engine.graph.communities import membership, votes_of
from analysis.engine.graph.content import Content, read_content
from analysis.engine.graph.evidence import Evidence, Fused, fuse
from analysis.engine.graph.guided import guided
from analysis.engine.graph.levels import Arrays, cut, stored
from analysis.engine.graph.matching import read_with_guides
from analysis.engine.graph.partition import Tree, grow_tree, with_latecomers
from analysis.engine.graph.resampling import half_trees
from analysis.engine.graph.units import Units, units_of
from analysis.engine.guides import as_guides
from analysis.engine.methods import fusion_settings as settings
from analysis.engine.methods.base import Draft, TopicModel
from analysis.engine.settings import EXCLUDE
from annotation.text.column import Texts
from topicsite.errors import InputError
from topicsite.progress import Progress, part


@dataclass(kw_only=True, eq=False, repr=False)
class Fusion(TopicModel):
    """Communities of a graph that links posts by every kind of evidence. docs/fusion.md has the method.

    Parameters
    ----------
    k : the number of topics, or None to let the posts decide. They always decide the number of themes.
    guides : `{"name": "description"}` for topics that are expected. They come first, in that order, and
        count towards k. The other posts form topics freely, unless k is the number of guides.
    encoder : `sentence`, `multilingual`, `static`, a hub model's name or a folder.
    download : whether a model that is not on disk may be fetched.
    strays : "leave" posts that fit nothing unassigned, or "place" every post. "auto" leaves them with no k.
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
    guides: Any = settings.GUIDES.default
    encoder: str = settings.ENCODER.default
    download: bool = settings.DOWNLOAD.default
    strays: str = settings.STRAYS.default
    use_content: bool = settings.USE_CONTENT.default
    use_conversation: bool = settings.USE_CONVERSATION.default
    use_people: bool = settings.USE_PEOPLE.default
    use_time: bool = settings.USE_TIME.default

    def _accept_embeddings(self) -> None:
        if not self.use_content:
            raise InputError("Embeddings stand for what posts say, so content cannot be switched off.")
        if self.guides is not None and as_guides(self.guides):
            raise InputError(
                "Guides need an encoder to read them, so they cannot go with your own embeddings."
            )

    def _fit(self, corpus: Corpus, features: Features, progress: Progress) -> Draft:
        if not (self.use_content or self.use_conversation or self.use_people or self.use_time):
            raise InputError("Every kind of evidence is switched off. Leave at least one on.")
        guides = [] if self.guides is None else as_guides(self.guides)
        settings.check_guides(len(guides), self.k, self.use_content)
        units = units_of(corpus)
        self._require(len(units), "different posts (copies and retweets count once)")
        details: dict[str, Any] = {
            "k_was_chosen": self.k is None,
            "distinct_posts": len(units),
            "encoder": None,
            "term_settings": {
                "language": self.language,
                "exclude": list(EXCLUDE.clean(self.exclude)),
                "keep_common": self.keep_common,
                "quick": self.quick_stems,
            },
        }
        content = matches = None
        if corpus.embeddings is not None:
            content = Content.of(corpus.embeddings[units.posts], features.counts[units.posts])
        elif self.use_content:
            texts = Texts(corpus.texts).take(units.posts)
            whole = self.encoder != STATIC and are_short(texts)
            read = texts, features.counts[units.posts], self.encoder
            options: dict[str, Any] = {
                "exclude": details["term_settings"]["exclude"],
                "whole": whole,
                "cache": corpus.cache,
                "download": self.download,
                "threads": self.threads,
                "progress": part(progress, 0, 0.6),
            }
            if guides:
                content, matches = read_with_guides(guides, *read, **options)
            else:
                content = read_content(*read, **options)
            del read
            details |= {
                "encoder": self.encoder,
                "encoder_revision": revision(self.encoder),
                "read_whole": whole,
            }
        rng = np.random.default_rng(self.seed)
        evidence = self._evidence(content, features, units)
        del content
        fused = fuse(evidence, len(units), rng, self.threads, part(progress, 0.6, 0.8))
        if not fused.graph.nnz and (fused.vectors is None or not fused.vectors.any()):
            raise InputError(
                "Fusion has nothing to go on: the evidence that is switched on (words, replies, "
                "shared people, times) is missing from these posts."
            )
        progress("Finding topics", 0.8)
        keeps_strays = self.strays == "place" or (self.strays == "auto" and self.k is not None)
        wanted = (fused.graph.sum(axis=1) > 0) & (keeps_strays | ~fused.strays)
        arrays: dict[str, NDArray[Any]] = {}
        rest, count = np.ones(len(units), bool), len(guides)
        if matches is not None:
            placed = wanted | (self.strays == "place" or not wanted.any())
            steered = guided(matches, fused, placed if keeps_strays and self.k == count else None, rng)
            arrays, rest = steered.stored(units.of_post), steered.guides < 0
            details["guides"] = [list(guide) for guide in guides]
            details["empty_guides"] = [guides[n].name for n in np.flatnonzero(np.isnan(steered.stability))]
        k = themes = count
        if rest.any() and self.k != count:
            free = self.k and min(self.k - count, int(rest.sum()))
            tree, of_tree = self._tree(fused, units, rest, wanted & rest, free, rng, progress)
            arrays, k, themes = arrays | dict(of_tree), count + tree.n_topics, count + tree.n_themes
        draft = cut(arrays, k, themes, [guide.name for guide in guides])
        for name, array in arrays.items():
            (draft.post_arrays if name.startswith("post_") else draft.arrays)[name] = array
        draft.details = details | {"k": k, "themes": themes, "evidence": fused.shares, "trust": fused.trust}
        return draft

    def _tree(
        self,
        fused: Fused,
        units: Units,
        rest: NDArray[np.bool_],
        wanted: NDArray[np.bool_],
        k: int | None,
        rng: np.random.Generator,
        progress: Progress,
    ) -> tuple[Tree, Arrays]:
        """The topics of the `rest` of the units, which no guide took, grown from the `wanted` among them."""
        tree = grow_tree(fused, wanted if wanted.sum() >= (k or 2) else rest, k, rng)
        progress("Checking the topics on halves of the posts", 0.9)
        halves = half_trees(fused, tree.leaves >= 0, tree.n_topics, rng, self.threads)
        tree = with_latecomers(tree, fused, everyone=self.strays == "place")
        tree = replace(tree, leaves=np.where(rest, tree.leaves, -1))
        return tree, stored(tree, halves, votes_of(fused.graph, tree.leaves), units.of_post)

    def _evidence(self, content: Content | None, features: Features, units: Units) -> Evidence:
        people = (membership(units.of_post).T.tocsr() @ features.people).sign()
        return Evidence(
            content=content,
            threads=units.threads if self.use_conversation else None,
            people=people if self.use_people else None,
            times=units.times if self.use_time else None,
            copies=np.bincount(units.of_post),
        )
