"""The same run again, without the evidence that would make a finding circular."""

import json
from collections.abc import Iterable

from analysis.engine.settings import SWITCHES
from analysis.runs.launching import launch_run
from analysis.runs.models import Origin, Run
from topicsite.jobs.models import STOPPED
from topicsite.projects.models import User


def settings_without(run: Run, evidence: Iterable[str]) -> dict[str, object] | None:
    """None if its method cannot do without, or if it was not fitted to its own posts."""
    switches = [switch for name in evidence for switch in SWITCHES[name]]
    if not (switches and run.is_reusable and run.kind.defaults.keys() >= set(switches)):
        return None
    return run.kind.clean(run.settings | dict.fromkeys(switches, False))


def rerun(run: Run, settings: dict[str, object], user: User) -> Run:
    """One that exists already is reused."""
    same = run.dataset.runs.filter(version=run.version, method=run.method, origin=Origin.FIT, experiment=None)
    posts, stored = run.selection.today(), json.loads(json.dumps(settings))
    for other in same.exclude(job__state__in=STOPPED):
        if (other.settings, other.mask) == (stored, run.mask) and other.selection == posts:
            return other
    return launch_run(
        run.version, user, run.method, settings, filter=posts.record(), mask=run.mask, gold=run.gold
    )
