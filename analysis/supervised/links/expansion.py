"""Posts with the text of their linked pages added (Dela Rosa et al. 2011, section 6.2)."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.classifiers import base
from analysis.runs.corpora import StoredArrays, unlabelled
from analysis.supervised.links.pages import links_of, stored_pages
from analysis.supervised.models import Classifier
from topicsite.progress import Progress


def expanded(
    classifier: Classifier, model: base.Classifier, rows: pl.Series, progress: Progress
) -> tuple[base.Reading, NDArray[np.bool_]]:
    """The model's reading of these rows of the version with their pages, and which of them have one.

    A page is read once, however many posts link to it, and is masked like them.
    """
    posts = classifier.version.frame[rows]
    links = links_of(posts)
    pages = stored_pages(classifier.dataset).drop_nulls().join(links, on="link", how="semi").sort("link")
    pairs = links.join(pages.select("link").with_row_index("page"), on="link")
    cells = np.ones(len(pairs), np.float32), (pairs["row"].to_numpy(), pairs["page"].to_numpy())
    matrix = sparse.csr_array(cells, shape=(len(posts), len(pages)))

    corpus = unlabelled(pl.concat([posts, pages.select("text", id="link")], how="diagonal"))
    corpus.cache = StoredArrays(classifier.dataset)
    reading = model.read(corpus.masked(classifier.mask), progress)
    return reading.with_pages(matrix), np.diff(matrix.indptr) > 0
