"""What machines derive. The names here need no Django, and load on first use: see docs/python.md."""

from typing import TYPE_CHECKING

from annotation.lazy import lazy_names

if TYPE_CHECKING:
    from analysis.engine.classifiers.linear import Linear
    from analysis.engine.classifiers.rocchio import Rocchio
    from analysis.engine.corpus import Corpus
    from analysis.engine.encoders.embedding import embed
    from analysis.engine.methods.fusion import Fusion
    from analysis.engine.methods.kmeans import KMeans
    from analysis.engine.methods.lda import LDA
    from analysis.engine.methods.nmf import NMF
    from analysis.engine.methods.time_only import TimeOnly
    from analysis.engine.methods.tnmf import TNMF
    from analysis.engine.methods.tnmijf import NMijF, TNMijF
    from analysis.engine.metrics import score
    from analysis.engine.summaries import split_stories, summarise

__all__ = [
    "LDA",
    "NMF",
    "TNMF",
    "Corpus",
    "Fusion",
    "KMeans",
    "Linear",
    "NMijF",
    "Rocchio",
    "TNMijF",
    "TimeOnly",
    "embed",
    "score",
    "split_stories",
    "summarise",
]
__getattr__ = lazy_names(
    __name__,
    {
        ".engine.classifiers.linear": ["Linear"],
        ".engine.classifiers.rocchio": ["Rocchio"],
        ".engine.encoders.embedding": ["embed"],
        ".engine.methods.fusion": ["Fusion"],
        ".engine.methods.kmeans": ["KMeans"],
        ".engine.methods.lda": ["LDA"],
        ".engine.methods.nmf": ["NMF"],
        ".engine.methods.time_only": ["TimeOnly"],
        ".engine.methods.tnmf": ["TNMF"],
        ".engine.methods.tnmijf": ["NMijF", "TNMijF"],
        ".engine.corpus": ["Corpus"],
        ".engine.metrics": ["score"],
        ".engine.summaries": ["split_stories", "summarise"],
    },
)


def __dir__() -> list[str]:
    return __all__
