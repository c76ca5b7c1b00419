"""Runs, launched through their form and worked off."""

import polars as pl
from django.urls import reverse

from annotation.gold.freezing import freeze
from annotation.gold.models import Source
from tests.building import work_off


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
