"""Runs, launched through their form and worked off."""

import polars as pl
from django.urls import reverse

from analysis.runs.editing import record
from annotation.gold.freezing import freeze
from annotation.gold.models import Source
from tests.building import work_off

FUSION = {"method": "fusion", "encoder": "static"}
PLANETS = [
    {"id": f"new{n}", "text": f"{who} photographed {what} through a telescope at the observatory"}
    for n, (who, what) in enumerate(
        (who, what)
        for who in ("Astronomers", "Stargazers", "NASA", "Astrophysicists", "Scientists", "Cosmologists")
        for what in ("Jupiter", "Saturn", "a comet", "a galaxy", "a nebula", "a supernova")
    )
]


def act(client, run, action, **fields):
    return client.post(reverse(f"run_{action}", args=[run.dataset_id, run.pk]), fields, follow=True)


def hide(run, number):
    """As version 0.1 could."""
    record(run, None, "hide", lambda draft: draft.add("hidden", [number, True]))


def submit(client, dataset, **fields):
    return client.post(reverse("run_new", args=[dataset.pk]), {"method": "tnmijf", "k": 6, **fields})


def finished_run(client, dataset, **fields):
    response = submit(client, dataset, **fields)
    assert response.status_code == 302, response.context["form"].errors
    (job,) = work_off()
    assert job.is_done, job.error
    return job.run


def hashtag_gold(dataset, tags=("storm", "CupFinal")):
    """A gold set whose labels are hashtags."""
    posts = dataset.current.frame.select("key", label="hashtags").explode("label")
    labels = posts.filter(pl.col("label").is_in([tag.lower() for tag in tags])).unique("key")
    return freeze(dataset.current, labels, "Hashtags", Source.HASHTAGS, masked_hashtags=list(tags))


def submit_experiment(client, dataset, **fields):
    defaults = {"method": ["tnmijf", "time-only"], "k": "6", "seeds": 2}
    return client.post(reverse("experiment_new", args=[dataset.pk]), defaults | fields)


def finished_experiment(client, dataset, **fields):
    response = submit_experiment(client, dataset, **fields)
    assert response.status_code == 302, response.context["form"].errors
    assert [job.error for job in work_off() if not job.is_done] == []
    return dataset.experiments.first()


def exhibits(client, experiment, tab, **query):
    """The exhibits of one of an experiment's pages, by slug."""
    url = reverse(f"experiment_{tab}", args=[experiment.dataset_id, experiment.pk])
    context = client.get(url, query).context
    shown = [context.get("leading"), *context.get("side_by_side", []), *context.get("exhibits", [])]
    return {exhibit.slug: exhibit for exhibit in shown if exhibit}


def posts_behind(client, url):
    return client.get(url).context["page"].paginator.count
