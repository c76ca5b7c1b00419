"""The exhibits of each of an experiment's pages."""

from dataclasses import dataclass
from typing import Any

from analysis.dashboards import leaderboard, scores, terms, unlabelled
from analysis.dashboards.comparison import Comparison
from analysis.dashboards.entries import basis_of, entries_of
from analysis.dashboards.windows import Windows
from analysis.runs.experiments import Plan
from analysis.runs.models import Experiment
from annotation.gold.models import GoldSet
from topicsite.exhibits.page import Basis

Context = dict[str, Any]


@dataclass
class Board:
    """What a reader has chosen to look at. `gold` is one that may score the experiment, or None."""

    experiment: Experiment
    gold: GoldSet | None
    k: int | None
    measure: str = "nmi"
    label: int = 0

    @property
    def basis(self) -> Basis:
        return basis_of(self.experiment.runs.all(), self.experiment.is_shown_as_fitted)

    def comparison(self) -> Comparison | None:
        """None while there is nothing to score."""
        if self.gold is None:
            return None
        comparison = Comparison(self.experiment, self.gold, self.k, self.measure)
        return comparison if comparison.can_score and comparison.competing else None


def ranking(board: Board) -> Context:
    if not (comparison := board.comparison()):
        return {}
    exhibits = *leaderboard.leaderboard(comparison), scores.sweep_table(comparison)
    return _shown(*exhibits, comparison=comparison)


def paper_scores(board: Board) -> Context:
    if not (comparison := board.comparison()):
        return {}
    figures = [
        each for each in (scores.purity_by_method(comparison), scores.nmi_against_k(comparison)) if each
    ]
    tables = scores.pairwise_table(comparison), scores.other_measures(comparison)
    return _shown(*tables, comparison=comparison, side_by_side=figures)


def ablation(board: Board) -> Context:
    comparison = board.comparison()
    if not comparison or not (exhibits := leaderboard.ablation(comparison)):
        return {}
    return _shown(*reversed(exhibits), comparison=comparison)


def top_terms(board: Board) -> Context:
    entries = entries_of(board.experiment)
    if comparison := board.comparison():
        matched = terms.matched_terms(comparison.winners(board.k), board.gold)
    elif at_k := unlabelled.unswept([entry for entry in entries if entry.k == board.k]):
        matched = terms.matched_terms(at_k, None)
    else:
        return {}
    return _shown(matched, terms.densities(entries))


def without_labels(board: Board) -> Context:
    entries, ks = entries_of(board.experiment), Plan.of(board.experiment).ks
    if not entries:
        return {}
    charts = unlabelled.against_k(entries, ks) if len(ks) > 1 else []
    suggested = unlabelled.suggestions(entries)
    return _shown(unlabelled.evidence_table(entries), leading=suggested, side_by_side=charts)


def windows(board: Board) -> Context:
    stream = Windows(board.experiment, board.k or 0)
    if not stream.entries:
        return {}
    if not (gold := board.gold):
        return _shown(stream.table())
    scored = stream.purity(gold), stream.true_and_found(gold, board.label)
    return _shown(stream.label_counts(gold), *scored, stream.table())


def _shown(*exhibits: Any, **more: Any) -> Context:
    return {"exhibits": [each for each in exhibits if each], **more}
