"""How well each post matches each guide, taken by itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.encoders.wording import sentences
from analysis.engine.graph.content import Content, read_content, to_unit_length
from analysis.engine.guides import Guide
from annotation.text.stems import stem, stop_words

WORD_BONUS = 0.15
_NAME_WEIGHT = 0.5
_CLEAR = 0.42
# A post that says little, such as "Incredible.", is close to any name, and to these as well.
_VAGUE, _VAGUE_WEIGHT = ("thing", "idea", "example", "moment", "reason", "way", "kind", "matter"), 0.5
_LONG_STEM, _LONGEST_PHRASE = 5, 4
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")

Scores = NDArray[np.float32]


@dataclass(frozen=True)
class Matches:
    """(n_posts, n_guides) arrays.

    Attributes
    ----------
    scores : the cosine of post and guide, with a bonus where the post has one of the guide's phrases.
    clearness : 1 or more where a match is too close to have come by chance.
    """

    scores: Scores
    clearness: Scores

    def rows(self, chosen: NDArray[Any]) -> "Matches":
        return Matches(self.scores[chosen], self.clearness[chosen])


def read_with_guides(
    guides: Sequence[Guide], texts: Sequence[str], counts: sparse.csr_array, encoder: str, **options: Any
) -> tuple[Content, Matches]:
    """What `read_content` gives for the texts, and their matches with the guides, which are read alike."""
    count = len(texts)
    said = [name.replace("_", " ") for name, _ in guides]
    said += [f"{name}: {each.description}".strip(": ") for name, each in zip(said, guides, strict=True)]
    said += _VAGUE
    padded = sparse.vstack(
        [counts, sparse.csr_array((len(said), counts.shape[1]), dtype=counts.dtype)], "csr"
    )
    both = read_content([*texts, *said], padded, encoder, **options)
    content = Content(both.vectors[:count], both.terms[:count], both.embeddings[:count])

    def cosines(vectors: Scores) -> Scores:
        names, wholes = np.split(vectors[count : -len(_VAGUE)], 2)
        return np.einsum("ik,jk->ij", vectors[:count], to_unit_length(_NAME_WEIGHT * names + wholes))

    centred, bonus = cosines(both.vectors), np.float32(WORD_BONUS) * phrases_in(sentences(texts), guides)
    # Centred, whatever is unlike the corpus is alike. Uncentred, some encoders find everything alike.
    uncentred = cosines(to_unit_length(both.embeddings.astype(np.float32)))
    cautious = np.minimum(centred, uncentred).clip(0) + bonus
    # The more posts there are, the closer the closest comes by chance.
    bar = np.clip(0.03 + 0.1 * np.log10(count), WORD_BONUS, _CLEAR)
    vagueness = np.einsum("ik,k->i", content.vectors, both.vectors[-len(_VAGUE) :].mean(axis=0)).clip(0)
    return content, Matches(centred + bonus - _VAGUE_WEIGHT * vagueness[:, None], cautious / np.float32(bar))


def phrases_in(texts: pl.Series, guides: Sequence[Guide]) -> NDArray[np.bool_]:
    """(n_texts, n_guides) whether a text has a guide's name, or a word or short phrase that it lists.

    >>> phrases_in(pl.Series(["Immigrants", "new guns", "begun"]), [Guide("Law", "gun, immigration")]).ravel()
    array([ True,  True, False])
    """
    lowered = texts.str.to_lowercase()
    found = np.zeros((len(texts), len(guides)), bool)
    for column, guide in enumerate(guides):
        listed = re.sub(r"\(.*?\)", "", sentences([f"{guide.name}, {guide.description}"])[0].lower())
        phrases = (re.findall(r"[^\W_]+", each) for each in re.split(r"[,;:.、，/]| and | or ", listed))
        if patterns := [_pattern(words) for words in phrases if _is_telling(words)]:
            found[:, column] = lowered.str.contains("|".join(patterns)).to_numpy()
    return found


def _is_telling(words: list[str]) -> bool:
    return len(words) <= _LONGEST_PHRASE and any(len(w) > 1 and w not in stop_words("en") for w in words)


def _pattern(words: list[str]) -> str:
    """The words in order, in any of their forms. A short stem begins too many other words."""
    if _UNSPACED.match(words[0]):
        return r"\s*".join(words)
    roots = (each.removesuffix("i") for each in stem(words, "en", quick=True))  # "Studi" is of study too.
    forms = (
        f"{root}[a-z]*" if len(root) >= _LONG_STEM else f"(?:{word}|{root})(?:s|es|ed|ing)?"
        for word, root in zip(words, roots, strict=True)
    )
    # Unicode's word boundary is slow, and is needed only beside such a letter.
    edge = r"(?-u:\b)" if "".join(words).isascii() else r"\b"
    return edge + "[ -]?".join(forms) + edge
