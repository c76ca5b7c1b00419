"""Starting runs."""

from typing import Any

from django.db import transaction

from analysis.engine.registry import METHODS
from analysis.runs.carrying import carry_names
from analysis.runs.models import Origin, Run, mask_for
from annotation.datasets.models import Version
from annotation.gold.models import GoldSet
from topicsite.jobs import lifecycle
from topicsite.jobs.models import STOPPED
from topicsite.projects.models import User


def launch_run(
    version: Version, user: User | None, method: str, settings: dict[str, Any], **fields: Any
) -> Run:
    """Queue a run. Settings that are left out take their defaults; a `gold` set brings its mask."""
    fields["mask"] = mask_for(fields.get("mask", ()), fields.get("gold"))
    run = Run(
        dataset=version.dataset,
        version=version,
        method=method,
        settings=METHODS[method].clean(settings),
        created_by=user,
        **fields,
    )
    with transaction.atomic():
        run.job = lifecycle.submit("run", version.dataset.project, user, f"{run.title} on {run.dataset.name}")
        run.save()
    return run


def rerun_masked(run: Run, gold: GoldSet, user: User) -> Run:
    """Fit the run's settings again, with the hashtags that this gold set needs masked."""
    return launch_run(
        run.version,
        user,
        run.method,
        run.settings,
        filter=run.selection.today().record(),
        mask=run.mask,
        gold=gold,
    )


def launch_recut(run: Run, k: int, user: User) -> Run:
    """The run's topics made coarser or finer, as a run of its own. One that exists already is reused."""
    root = (run.origin == Origin.RECUT and run.shown_source) or run
    cuts = [root, *root.derived.filter(origin=Origin.RECUT).exclude(job__state__in=STOPPED)]
    if known := next((each for each in cuts if (each.topic_count or each.settings["k"]) == k), None):
        if known.job.is_done:
            carry_names(known)
        return known
    posts = {"filter": root.filter, "mask": root.mask, "gold": root.gold}
    settings = root.settings | {"k": k}
    return launch_run(root.version, user, root.method, settings, origin=Origin.RECUT, source=root, **posts)


def launch_assignment(run: Run, version: Version, user: User, filter: dict[str, Any], **encoding: Any) -> Run:
    """Put a version's posts that the run lacks into its topics as they now stand.

    In the run's own dataset the result holds the run's posts too. `encoding` is `encoder` and `download`.
    """
    is_own = version.dataset_id == run.dataset_id
    fields = {
        "filter": filter,
        "mask": run.mask,
        "origin": Origin.CONTINUED if is_own else Origin.ASSIGNED,
        "gold": run.gold if is_own else None,
        "source": run,
        "details": encoding
        | {"edits": list(run.edits.filter(undone_at=None).values_list("number", flat=True))},
    }
    return launch_run(version, user, run.method, run.settings, **fields)


def latest_continuation(run: Run) -> int:
    """The key of the newest run that continues this one, directly or not, or else its own."""
    line = {run.pk}
    # One in the bin still leads to those that continue it.
    later = Run.objects.filter(dataset=run.dataset_id, origin=Origin.CONTINUED, pk__gt=run.pk)
    for key, source in later.order_by("pk").values_list("pk", "source"):
        if source in line:
            line.add(key)
    standing = run.dataset.runs.exclude(job__state__in=STOPPED).values_list("pk", flat=True)
    return max(line.intersection(standing), default=run.pk)
