"""What the report and a bundle's rerun say of a language model's labels. Neither needs its server."""

import re
from typing import Any

from analysis.prompting import agreement
from analysis.prompting.models import Asking, Purpose
from analysis.prompting.replies import with_labels
from analysis.supervised.models import ModelLabels
from topicsite.jobs.models import State


def method_of(applied: ModelLabels) -> dict[str, Any] | None:
    if not (asking := applied.askings.first()):
        return None
    prompt = asking.prompt
    tests = Asking.objects.filter(prompt__in=prompt.kin, purpose=Purpose.TEST, job__state=State.DONE)
    test = tests.filter(prompt=prompt).first()
    return {
        "prompt": prompt,
        "less_examples": re.sub(r"\n  Example: .*", "", prompt.text),
        "test": agreement.read(test.figures) if test else None,
        "written": prompt.kin.count(),
        "tested": len(set(tests.values_list("prompt", flat=True))),
    }


def changed_on_replay(asking: Asking) -> int:
    """How many posts of a labelling get another label from the stored replies than the one they have."""
    assert asking.labels
    assert asking.named_by
    labels = asking.labels.categories
    given = labels.columns(labels.frame)
    again = with_labels(
        asking.prompt, asking.version.frame.join(given, on="key", how="semi"), asking.named_by
    )
    both = given.join(again, on="key", how="left")
    if asking.prompt.askings.filter(pk__gt=asking.pk).exists():  # It asked again where there was no reply.
        both = both.drop_nulls("model_label")
    return int(both["model_label"].ne_missing(both["label"]).sum())
