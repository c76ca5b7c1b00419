"""Words so usual in posts that they tell nothing of who wrote them."""

from functools import cache

from annotation.text.quoting import words_of
from annotation.text.stems import LANGUAGES, stop_words

# English stop words are only the function words.
_EVERYDAY = """
    actually alert already also always another anyone anything asap away back best better big breaking can
    come day else even ever every everyone everything feel first get gets getting give go going gonna good
    got great just keep know last let like live lol long look love made make many may maybe much must need
    never new news next night nothing now omg one people photo please pls plz really retweet right rt said
    say says see share someone something still sure take tell thank thanks thing things think time today
    tonight two update urgent us via video want watch way well will wow year years yes yet
"""


@cache
def everyday_words(language: str = "en") -> frozenset[str]:
    """As `words_of` gives them. English ones count in every language, since posts mix it in."""
    own = stop_words(language) if language in LANGUAGES else ()
    return frozenset(words_of(" ".join([_EVERYDAY, *stop_words("en"), *own])))
