"""Every topic method, with its settings and their defaults. No numerical imports."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import Any

from analysis.engine.methods.fusion_settings import FUSION
from analysis.engine.settings import COMMON, K, Method, Setting
from topicsite.errors import InputError

ALPHA = Setting(
    "alpha",
    "Weight of the terms (α)",
    "How much a post's terms count beside its relations.",
    float,
    0.1,
    0,
    1,
)
DECAY = Setting(
    "decay",
    "Decay (a), in seconds",
    "The time over which a link through shared people fades to 37 % of its strength.",
    float,
    1320.0,
    minimum=1,
)
ITERATIONS = Setting(
    "iterations", "Iterations", "The most rounds of updates that the fit may take.", int, 40, 1, 10_000
)
USE_PEOPLE = Setting("use_people", "Use people", "Link posts that share an author or a mention.", bool, True)
USE_ACTION = Setting("use_action", "Use actions", "Link replies and retweets to their parents.", bool, True)
USE_CONTENT = Setting("use_content", "Use content", "Link posts that share a term.", bool, True)
USE_TIME = Setting("use_time", "Use time", "Let links through people fade with time.", bool, True)
RELATIONS = Setting(
    "relations",
    "Relations",
    "Exact relations cost time and memory in the square of the posts; sampled ones in proportion.",
    str,
    "auto",
    choices={"auto": "Exact while that is cheap", "exact": "Exact", "sampled": "Sampled"},
)
SWEEPS = replace(ITERATIONS, default=500)
NMF_ITERATIONS = replace(ITERATIONS, default=200)
DIVERGENCE = Setting(
    "divergence",
    "Divergence",
    "What the factorisation minimises. Squared error is quicker; Kullback-Leibler is swayed less by copies.",
    str,
    "squared",
    choices={"squared": "Squared error", "kl": "Kullback-Leibler"},
)
RESTARTS = Setting("restarts", "Restarts", "How many starts to try; the tightest wins.", int, 5, 1, 100)

_JOINT = (K, ALPHA, ITERATIONS, *COMMON, USE_PEOPLE, USE_ACTION, USE_CONTENT, RELATIONS)
RECOMMENDED = FUSION.name
"""The method of the command and of the form, unless another is chosen."""
_METHODS = "analysis.engine.methods"

METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        FUSION,
        Method(
            "tnmijf",
            "tNMijF",
            "Factorises the posts' terms jointly with their links by people, replies and shared words; "
            "links by people fade with time.",
            "Nugroho et al. (2016), Using time-sensitive interactions to improve topic derivation in Twitter",
            f"{_METHODS}.tnmijf.TNMijF",
            ("text", "conversation", "people", "time"),
            (*_JOINT[:2], DECAY, *_JOINT[2:-1], USE_TIME, RELATIONS),
        ),
        Method(
            "nmijf",
            "NMijF",
            "tNMijF with no fading over time.",
            "Nugroho et al. (2015), Matrix inter-joint factorization",
            f"{_METHODS}.tnmijf.NMijF",
            ("text", "conversation", "people"),
            _JOINT,
        ),
        Method(
            "tnmf",
            "TNMF",
            "Learns topics from how terms correlate, then places each post among them.",
            "Yan et al. (2013), Learning topics in short texts by non-negative matrix factorization "
            "on term correlation matrix",
            f"{_METHODS}.tnmf.TNMF",
            ("text",),
            (K, NMF_ITERATIONS, *COMMON),
        ),
        Method(
            "lda",
            "LDA",
            "Latent Dirichlet allocation of the term counts, by Gibbs sampling.",
            "Blei, Ng and Jordan (2003), Latent Dirichlet allocation",
            f"{_METHODS}.lda.LDA",
            ("text",),
            (K, SWEEPS, *COMMON),
        ),
        Method(
            "nmf",
            "NMF",
            "Non-negative factorisation of the tf-idf matrix.",
            "Lee and Seung (2000), Algorithms for non-negative matrix factorization",
            f"{_METHODS}.nmf.NMF",
            ("text",),
            (K, NMF_ITERATIONS, DIVERGENCE, *COMMON),
        ),
        Method(
            "kmeans",
            "k-means",
            "Groups posts whose tf-idf vectors point the same way.",
            "Lloyd (1982), Least squares quantization in PCM",
            f"{_METHODS}.kmeans.KMeans",
            ("text",),
            (K, RESTARTS, *COMMON),
        ),
        Method(
            "time-only",
            "Time only",
            "Groups posts by time alone. If it scores well, the labels are little more than dates.",
            "Lloyd (1982), Least squares quantization in PCM",
            f"{_METHODS}.time_only.TimeOnly",
            ("time",),
            (K, *COMMON),
        ),
    )
}


def build(name: str, n_jobs: int | None = None, **settings: Any) -> Any:
    """The `TopicModel` of a method, with its settings checked and the rest at their defaults."""
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    cleaned = METHODS[name].clean(settings)
    return resolve_name(METHODS[name].estimator)(n_jobs=n_jobs, **cleaned)
