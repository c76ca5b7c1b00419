"""Fusion's entry in the registry. No numerical imports."""

from dataclasses import replace

from analysis.engine.encoders.catalogue import SENTENCE
from analysis.engine.settings import COMMON, K, Method, Setting
from topicsite.errors import InputError

OPTIONAL_K = replace(
    K,
    help="How many topics to find. With none, Fusion finds specific topics and groups them into themes.",
    default=None,
    optional=True,
)
ENCODER = Setting(
    "encoder",
    "Encoder",
    "sentence, multilingual, static (fastest, and no download), a hub model's name or a folder.",
    str,
    SENTENCE,
)
DOWNLOAD = Setting(
    "download",
    "Allow a download",
    "Fetch the encoder's model from huggingface.co if it is not on disk.",
    bool,
    False,
)
STRAYS = Setting(
    "strays",
    "Posts that fit nothing",
    "Whether a post that is like no others stays unassigned, or goes to the nearest topic.",
    str,
    "auto",
    choices={"auto": "Unassigned, unless k is given", "leave": "Unassigned", "place": "In the nearest topic"},
)
GUIDES = Setting(
    "guides",
    "Guides",
    "Topics that you expect, one a line: a name, then if you like a colon and some words or a description.",
    list,
    None,
    optional=True,
)
USE_CONTENT = Setting("use_content", "Use content", "Link posts that say similar things.", bool, True)
USE_CONVERSATION = Setting("use_conversation", "Use conversation", "Link the posts of a thread.", bool, True)
USE_PEOPLE = Setting(
    "use_people",
    "Use people",
    "Link posts that share an author or a mention. Switch it off to study who says what.",
    bool,
    True,
)
USE_TIME = Setting(
    "use_time",
    "Use time",
    "Favour links between posts of one period. Switch it off to study change over time.",
    bool,
    True,
)


def check_guides(count: int, k: int | None, use_content: bool) -> None:
    """Refuse settings that cannot work with so many guides."""
    if count and not use_content:
        raise InputError("Guides are matched by what posts say, so content cannot be switched off.")
    if k is not None and k < count:
        raise InputError(f"k counts the guided topics too, so with {count} guides it cannot be {k}.")


FUSION = Method(
    "fusion",
    "Fusion",
    "Groups posts by meaning, conversation, people and time, and learns how far to trust each.",
    "Topicsite's own, after Nugroho et al. (2016), with Leiden communities (Traag et al. 2019)",
    "analysis.engine.methods.fusion.Fusion",
    ("text", "conversation", "people", "time"),
    (
        OPTIONAL_K,
        GUIDES,
        ENCODER,
        DOWNLOAD,
        *COMMON,
        STRAYS,
        USE_CONTENT,
        USE_CONVERSATION,
        USE_PEOPLE,
        USE_TIME,
    ),
    revision=3,
)
