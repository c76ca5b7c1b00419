"""Supervised topics: classifiers, their splits, and the experiments of Dela Rosa et al. (2011)."""
