from typing import Any

from django import template

from analysis.engine.registry import RECOMMENDED
from analysis.runs.forms.encoders import EncoderForm
from analysis.runs.templatetags.repairs import growth_since
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from topicsite.jobs.models import STOPPED

register = template.Library()


@register.inclusion_tag("runs/first_run.html")
def first_run(dataset: Dataset) -> dict[str, Any]:
    """The button that derives topics with every default, or the way to those that the dataset has."""
    runs = dataset.runs.filter(experiment=None).exclude(job__state__in=STOPPED)
    if latest := runs.select_related("version", "job").defer("details", "loss").first():
        latest.dataset = dataset
        return {"dataset": dataset, "latest": latest, "growth": growth_since(latest)}
    posts = Selection(dataset.current).count
    encoding = EncoderForm(dataset.current, posts, is_administrator=False)
    encoder = encoding.suggested
    return {
        "dataset": dataset,
        "posts": posts,
        "method": RECOMMENDED,
        "encoder": encoder,
        "megabytes": encoding.downloads.get(encoder),
    }
