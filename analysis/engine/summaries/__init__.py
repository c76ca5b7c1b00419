"""Summarise posts by the best few of them, and split them into stories."""

from analysis.engine.summaries.selectors import DEFAULT_SELECTOR, SELECTORS, THRESHOLD, sample, summarise
from analysis.engine.summaries.stories import Story, split_stories

__all__ = ["DEFAULT_SELECTOR", "SELECTORS", "THRESHOLD", "Story", "sample", "split_stories", "summarise"]
