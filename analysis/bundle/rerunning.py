"""Fits a project's runs and classifiers again, in place, and compares them with what was stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.engine.metrics import MEASURES
from analysis.prompting.models import Asking
from analysis.prompting.reporting import changed_on_replay
from analysis.runs.models import Origin, Run
from analysis.runs.results import fitted
from analysis.runs.scoring import fitted_scores
from analysis.supervised.models import Classifier
from topicsite.jobs import lifecycle, work
from topicsite.jobs.models import Job, State
from topicsite.projects.models import Project
from topicsite.stored.registry import rows_of

TOLERANCE = 1e-6
MATCH, DIFFER, FAILED, SKIPPED = "match", "differ", "failed", "skipped"


@dataclass
class Outcome:
    made: Run | Classifier | Asking
    verdict: str
    detail: str


def rerun(project: Project, download: bool = False) -> Iterator[Outcome]:
    """Only for a site that nobody else uses: the new results replace the old."""
    for run in rows_of(Run, project).filter(job__state=State.DONE):
        yield _run_again(run, download)
    for classifier in rows_of(Classifier, project).filter(job__state=State.DONE):
        yield _train_again(classifier, download)
    for asking in rows_of(Asking, project).filter(labels__isnull=False, named_by__isnull=False):
        changed = changed_on_replay(asking)
        detail = f"{changed:,} posts have another label" if changed else "every post has the same label"
        yield Outcome(asking, DIFFER if changed else MATCH, f"from the stored answers; {detail}")


def _run_again(run: Run, download: bool) -> Outcome:
    if run.origin != Origin.FIT and run.source is None:
        return Outcome(run, SKIPPED, "the run that it came from is not in the bundle")
    golds = [score.gold for score in run.scores.filter(gold__deleted_at=None).select_related("gold")]
    before, topics_before = _scores(run, golds), fitted(run.file)
    run.scores.all().delete()
    run.topics.all().delete()
    Run.objects.filter(pk=run.pk).update(
        settings=_allowing(run.settings, download), details=_allowing(run.details, download)
    )
    if error := _do_again(run.job):
        return Outcome(run, FAILED, error)
    again = Run.objects.get(pk=run.pk)
    if before:
        return _compared(run, again, before, _scores(again, golds))
    both = topics_before.join(fitted(again.file), on="key")
    moved = max(run.post_count, again.post_count) - int((both["topic"] == both["topic_right"]).sum())
    if moved:
        return Outcome(run, DIFFER, f"no gold set; {moved:,} posts have another topic{_causes(run, again)}")
    return Outcome(run, MATCH, "no gold set; every post has the same topic")


def _train_again(classifier: Classifier, download: bool) -> Outcome:
    before = _means(classifier)
    Classifier.objects.filter(pk=classifier.pk).update(settings=_allowing(classifier.settings, download))
    if error := _do_again(classifier.job):
        return Outcome(classifier, FAILED, error)
    return _compared(classifier, Classifier.objects.get(pk=classifier.pk), before, _means(classifier))


def _scores(run: Run, golds: list[Any]) -> dict[str, float]:
    return {
        f"{MEASURES.get(name, name)} on gold {gold.number}": value
        for gold in golds
        for score in fitted_scores([run], gold).values()
        for name, value in score.values.items()
    }


def _means(classifier: Classifier) -> dict[str, float]:
    return {
        f"{mean} {measure} on gold {level.gold.number}": value
        for level in classifier.levels.select_related("gold")
        for mean, values in level.results.get("means", {}).items()
        for measure, value in zip(("precision", "recall", "F1"), values, strict=False)
    }


def _allowing(settings: dict[str, Any], download: bool) -> dict[str, Any]:
    return settings | {"download": download} if "download" in settings else settings


def _do_again(job: Job) -> str:
    """Through the site's own job, so that nothing is worked out a second way. Gives its error."""
    lifecycle.redo(Job.objects.filter(pk=job.pk))
    claimed = lifecycle.claim(job.queue, "rerun")
    assert claimed
    work.attempt(claimed)
    return Job.objects.get(pk=job.pk).error


def _compared(
    made: Run | Classifier, again: Run | Classifier, before: dict[str, float], after: dict[str, float]
) -> Outcome:
    if not before:
        return Outcome(made, SKIPPED, "the bundle has no scores for it")
    old = np.array(list(before.values()), float)
    new = np.array([after.get(name) for name in before], float)
    gaps = np.where(np.isnan(old) & np.isnan(new), 0, np.nan_to_num(abs(old - new), nan=np.inf))
    worst = int(gaps.argmax())
    if gaps[worst] <= TOLERANCE:
        return Outcome(made, MATCH, f"{len(before)} scores")
    detail = f"{list(before)[worst]} was {old[worst]:z.4f} and is {new[worst]:z.4f}"
    return Outcome(made, DIFFER, detail + _causes(made, again))


def _causes(made: Run | Classifier, again: Run | Classifier) -> str:
    causes = ["its posts are not those it was fitted on"] if made.input_hash != again.input_hash else []
    if isinstance(made, Run) and isinstance(again, Run):
        for part, unrecorded in (("method", 1), ("encoder", None)):
            was, now = made.details.get(f"{part}_revision", unrecorded), again.details.get(f"{part}_revision")
            if was and now and was != now:
                causes.append(f"the {part}'s revision was {was} and is {now}")
    causes += [
        f"{name} was {made.libraries[name]} and is {version}"
        for name, version in again.libraries.items()
        if made.libraries.get(name, version) != version
    ]
    return "".join(f"; {cause}" for cause in causes)
