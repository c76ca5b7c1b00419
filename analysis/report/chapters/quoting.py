"""The posts that a report quotes."""

from analysis.engine.summaries import selectors
from annotation.datasets.models import Post
from annotation.text.entities import split_retweet

QUOTED = 3
MOST_SUMMARIES = 50
SUMMARISING = {
    "quoted": QUOTED,
    "most": MOST_SUMMARIES,
    "sample": selectors.SAMPLE_SIZE,
    "selector": selectors.SELECTORS[selectors.DEFAULT_SELECTOR],
}


def quotes(posts: list[Post]) -> list[str]:
    """Their texts, or a long one's beginning, less any “RT @name:”, which would name the author."""
    texts = (post.beginning if post.is_long else post.readable for post in posts)
    return [retweet[1] if (retweet := split_retweet(text)) else text for text in texts]
