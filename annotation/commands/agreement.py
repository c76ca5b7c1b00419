"""`topicsite agreement`: how well the coders of a file of labels agree."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from math import isfinite
from typing import Any

import numpy as np

from annotation.commands.vote_options import add_vote_arguments, comma_list, load_votes
from annotation.formats.vote_lists import holds_lists, split_all
from annotation.stats.agreement import MAX_PAIRED_CODERS, Agreement, measure, per_choice, per_label
from annotation.stats.coefficients import Figure
from annotation.stats.votes import Votes
from topicsite.errors import InputError

TITLES = {
    "agreement": "Observed agreement",
    "cohen_kappa": "Cohen's kappa",
    "weighted_kappa": "Weighted kappa",
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
}


def add_arguments(parser: ArgumentParser) -> None:
    add_vote_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON; an undefined figure is null")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--ordinal", action="store_true", help="the labels are numbers on a scale")
    kind.add_argument("--order", type=comma_list, metavar="LOW,...,HIGH", help="the labels are this scale")
    kind.add_argument("--multiple", action="store_true", help="an answer is a list of labels")


def run(args: Namespace) -> None:
    votes = _with_sorted_coders(load_votes(args))
    ordinal = bool(args.ordinal or args.order)
    multiple = args.multiple or (not ordinal and holds_lists(votes.labels))
    if multiple:
        print("Each answer was read as a list of labels.", file=sys.stderr)
        votes = _as_sets(votes)
    elif ordinal:
        votes = _in_order(votes, args.order or sorted(votes.labels, key=_number))
    else:
        votes = _in_order(votes, sorted(votes.labels))
    by_label = per_choice(votes, sorted(set().union(*votes.labels))) if multiple else per_label(votes)
    found = measure(votes, ordinal)
    figures = {name: getattr(found, name) for name in TITLES if ordinal or name != "weighted_kappa"}
    if args.json:
        print(json.dumps(_as_json(votes, found, figures, by_label), indent=2, allow_nan=False))
    else:
        _print(votes, found, figures, by_label)


def _with_sorted_coders(votes: Votes) -> Votes:
    order = sorted(range(len(votes.coders)), key=votes.coders.__getitem__)
    return replace(votes, coder=np.argsort(order)[votes.coder], coders=sorted(votes.coders))


def _number(label: str) -> float:
    try:
        if isfinite(number := float(label)):
            return number
    except ValueError:
        pass
    raise InputError(f"The label “{label}” is not a number. Give the scale, as in --order low,middle,high.")


def _in_order(votes: Votes, order: list[str]) -> Votes:
    positions = {label.casefold(): position for position, label in enumerate(order)}
    if len(positions) < len(order):
        raise InputError("--order names a label twice.")
    if missing := [label for label in votes.labels if label.casefold() not in positions]:
        raise InputError(f"--order lacks these labels of the file: {', '.join(missing[:10])}.")
    return votes.relabelled([positions[label.casefold()] for label in votes.labels], order)


def _as_sets(votes: Votes) -> Votes:
    spellings: dict[str, str] = {}
    sets: dict[frozenset[str], int] = {}
    positions = []
    for parts in split_all(votes.labels).values():
        ticked = frozenset(spellings.setdefault(part.casefold(), part) for part in parts)
        positions.append(sets.setdefault(ticked, len(sets)))
    return votes.relabelled(positions, list(sets))


def _as_json(
    votes: Votes, found: Agreement, figures: dict[str, Figure], by_label: dict[str, Figure]
) -> dict[str, Any]:
    def rounded(value: float | None) -> float | None:
        # The last digits hang on the order of the rows.
        return None if value is None else round(value, 12)

    return {
        "items": found.items,
        **{name: rounded(figure.value) for name, figure in figures.items()},
        "coders": len(found.coders),
        "items_with_one_coder": len(votes.items) - found.items,
        "band": found.kappa.band or None,
        "intervals": {
            name: [rounded(f.low), rounded(f.high)] for name, f in figures.items() if f.low is not None
        },
        "undefined": {name: figure.reason for name, figure in figures.items() if figure.value is None},
        "kappa_by_label": {label: rounded(figure.value) for label, figure in by_label.items()},
        "pairs": [
            {
                "coders": [pair.first, pair.second],
                "items": pair.kappa.n,
                "cohen_kappa": rounded(pair.kappa.value),
            }
            for pair in found.pairs
        ],
    }


def _print(votes: Votes, found: Agreement, figures: dict[str, Figure], by_label: dict[str, Figure]) -> None:
    print(f"Items compared: {found.items:,} of {len(votes.items):,}. Coders: {len(found.coders):,}.")
    _section("", {TITLES[name]: _describe(figure, "kappa" in name) for name, figure in figures.items()})
    _section(f"{found.kappa_name} by label", {label: _describe(figure) for label, figure in by_label.items()})
    if len(found.coders) > 2:
        busiest = (
            f", for the {MAX_PAIRED_CODERS} busiest coders" if len(found.coders) > MAX_PAIRED_CODERS else ""
        )
        pairs = {
            f"{pair.first} and {pair.second}, n = {pair.kappa.n:,}": _describe(pair.kappa)
            for pair in found.pairs
        }
        _section(f"Cohen's kappa by pair{busiest}", pairs)


def _section(title: str, rows: dict[str, str]) -> None:
    print(f"\n{title}" if title else "")
    width = max(map(len, rows), default=0)
    for name, text in rows.items():
        print(f"  {name:{width}}  {text}")


def _describe(figure: Figure, band: bool = True) -> str:
    if figure.value is None:
        return f"undefined. {figure.reason}"
    interval = "" if figure.low is None else f"  95 % interval {figure.low:z.3f} to {figure.high:z.3f}"
    return f"{figure.value:z.4f}{interval}  {figure.band if band else ''}".rstrip()
