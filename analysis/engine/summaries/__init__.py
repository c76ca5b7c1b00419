"""Summarise posts by the best few of them, and split them into stories."""

from analysis.engine.summaries.selectors import DEFAULT_SELECTOR, SELECTORS, THRESHOLD, sample, summarise
from analysis.engine.summaries.stories import StoryPart, split_stories

__all__ = ["DEFAULT_SELECTOR", "SELECTORS", "THRESHOLD", "StoryPart", "sample", "split_stories", "summarise"]
