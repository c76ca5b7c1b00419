"""The posts that guides match, while they are typed."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from django.http import HttpResponse
from django.shortcuts import render

from analysis.engine.encoders.wording import sentences
from analysis.engine.guides import Guide
from analysis.runs.forms.guides import GuideForm
from analysis.runs.vectors import Vectors
from annotation.datasets.browsing import posts_by_key
from annotation.datasets.caching import cached_by_files
from annotation.datasets.keys import is_among
from annotation.datasets.models import Post, Version
from annotation.datasets.selection import Selection
from topicsite.projects.access import Request

POSTS_READ, LETTERS_READ = 15_000, 400
# A few guides show several posts each, and many show one.
POSTS_SHOWN, FEW_GUIDES = 3, 8
# With none of its words, a post matches if it is this close, and not alone in that.
CLOSE, SEVERAL = 0.5, 3


@dataclass
class Preview:
    guide: Guide
    with_words: int
    posts: list[Post]


def preview(request: Request, selection: Selection) -> HttpResponse:
    """For the launch form as it stands. A chosen codebook becomes lines of its text, which can be edited."""
    project = selection.version.dataset.project
    form, context = GuideForm(project, request.POST, {}), {}
    if form.is_valid() and (guides := form.cleaned_data["guides"]):
        if not selection.form.is_valid():
            selection = Selection(selection.version)
        context = _previews(selection, guides)
        if form.cleaned_data["codebook"]:
            typed = {"guides": "\n".join(map(str, guides)), "others": form.cleaned_data["others"]}
            form = GuideForm(project, None, typed)
    return render(request, "runs/guide_fields.html", {"form": form, **context})


def _previews(selection: Selection, guides: list[Guide]) -> dict[str, object]:
    from analysis.engine.graph.matching import WORD_BONUS, phrases_in

    vectors, texts = _sample(selection.version)
    is_chosen = is_among(vectors.keys, selection.keys)
    has_words = phrases_in(texts, guides) & is_chosen[:, None]
    said = [f"{name.replace('_', ' ')} {description}" for name, description in guides]
    scores = vectors.similarity(vectors.of_texts(said)) + WORD_BONUS * has_words
    is_close = (scores >= CLOSE) & is_chosen[:, None]
    is_match = has_words | (is_close & (is_close.sum(axis=0) >= SEVERAL))
    best = []
    for own, matching in zip(scores.T, is_match.T, strict=True):
        # Copies have one score.
        first = np.unique(-own[matching], return_index=True)[1]
        rows = np.flatnonzero(matching)[first[: POSTS_SHOWN if len(guides) <= FEW_GUIDES else 1]]
        best.append(vectors.keys.gather(rows).to_list())
    posts = {
        post.pk: post for post in posts_by_key(selection.version, {key for keys in best for key in keys})
    }
    return {
        "previews": [
            Preview(guide, int(count), [posts[key] for key in keys])
            for guide, count, keys in zip(guides, has_words.sum(axis=0), best, strict=True)
        ],
        "searched": int(is_chosen.sum()),
        "is_sample": len(texts) < len(selection.version.frame),
    }


@cached_by_files(4)
def _sample(version: Version) -> tuple[Vectors, pl.Series]:
    """Few enough posts to read at the first keystroke, with no job to wait for."""
    from analysis.engine.reduction import reduce

    posts = version.frame.select("key", "text")
    posts = posts[np.sort(np.random.default_rng(0).permutation(len(posts))[:POSTS_READ])]
    texts = posts["text"].str.slice(0, LETTERS_READ).to_list()
    return Vectors(posts["key"].to_numpy(), **vars(reduce(texts))), sentences(texts)
