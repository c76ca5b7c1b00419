from typing import Any

from analysis.report.contents import Contents
from analysis.report.without_links import without_links
from annotation.gold.comparing import class_table
from annotation.gold.models import GoldSet
from annotation.labelling.agreement import Report
from annotation.labelling.models import Codebook, Draw, Round, Slot
from annotation.labelling.precision import Precision
from annotation.labelling.progress import standings
from annotation.labelling.pseudonyms import adjudicator_pseudonyms, coder_pseudonyms
from annotation.labelling.sampling import Design
from annotation.labelling.scope import Scope
from annotation.labelling.teaching import SUGGESTED, Lessons


def codebook(contents: Contents, book: Codebook) -> dict[str, Any]:
    dataset = contents.dataset
    names = coder_pseudonyms(dataset.project)
    scopes = [Scope(dataset, book, None, question) for question in book.latest.scheme.asked]
    checks = [
        Precision(each) for each in contents.rounds if each.codebook_id == book.pk and each.checks_topics
    ]
    return {
        "codebook": book,
        "precisions": [(each, without_links(each.chart(), each.table())) for each in checks if each.coded],
        "rounds": [_round(each, names) for each in contents.all_rounds if each.codebook_id == book.pk],
        "questions": [_question(scope, names) for scope in scopes if scope.rounds],
    }


def gold_set(gold: GoldSet) -> dict[str, Any]:
    return {"gold": gold, "exhibits": without_links(class_table(gold))}


def _round(round_: Round, names: dict[int, str]) -> dict[str, Any]:
    design, given = Design(**round_.design), Slot.objects.labelled([round_])
    everyone = standings(round_.seats.all())
    return {
        "round": round_,
        "design": design,
        "suggested": given.filter(item__stratum=SUGGESTED).values("item").distinct().count(),
        "labelled": given.values("item").distinct().count(),
        "lessons": Lessons.of(round_) if round_.is_teaching else None,
        "is_by_copies": design.by_copies and round_.draw in (Draw.RANDOM, Draw.STRATIFIED),
        "filter": round_.selection.description,
        "strata": design.strata_title,
        "coders": [
            (names[each.seat.coder_id], each.labelled, each.skipped) for each in everyone if each.done
        ],
        "open": round_.waiting_count + sum(each.remaining for each in everyone),
        "not_blind": given.filter(was_blind=False).count(),
        "versions": given.values_list("codebook_version", flat=True).distinct().order_by("codebook_version"),
    }


def _question(scope: Scope, names: dict[int, str]) -> dict[str, Any]:
    coders = scope.dataset.project.coders.filter(pk__in=names)
    report = Report(scope, {coder.name: names[coder.pk] for coder in coders})
    answers = scope.answers
    deciders = {each.decided_by for each in answers.decisions.values() if each.stands}
    adjudicators = adjudicator_pseudonyms(scope.dataset.project)
    shown = (report.by_label, report.by_pair, report.confusion, report.over_time)
    return {
        "report": report,
        "labelled": len(answers.by_item),
        "disputed": len(answers.disputed),
        "decided": len(answers.disputed) - len(answers.undecided),
        "adjudicators": sorted(name for user, name in adjudicators.items() if user in deciders),
        "exhibits": without_links(*(make() for make in shown)) if report.overall.items else [],
    }
