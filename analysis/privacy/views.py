"""Asking for an erasure, and its receipt."""

from datetime import datetime
from typing import Any

import polars as pl
from django import forms
from django.db import connection
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from analysis.privacy.models import LOOK_UP, Erasure
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset, Post
from annotation.datasets.screening import pseudonymiser_of
from annotation.datasets.search import rows_about
from annotation.text.pseudonyms import bare
from topicsite.projects.access import Request, project_view
from topicsite.projects.models import Project, Role
from topicsite.stored.registry import bin_of

POSTS_SHOWN = 3


class TargetForm(forms.Form):
    post = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput)
    source_id = forms.CharField(label="A post's id", required=False, max_length=500)
    author = forms.CharField(
        label="Or an author",
        required=False,
        max_length=500,
        help_text="In a pseudonymised dataset, the real handle works too.",
    )

    def __init__(self, dataset: Dataset, data: Any) -> None:
        super().__init__(data or None)
        self.dataset = dataset

    def clean(self) -> dict[str, Any]:
        """Gives the `post` or the `author`."""
        key, source_id, author = map(self.cleaned_data.get, ("post", "source_id", "author"))
        author = bare(author or "")
        if sum(map(bool, (key, source_id, author))) != 1:
            raise forms.ValidationError("Give either a post's id or an author.")
        if author:
            return {"author": author, "post": None}
        posts = self.dataset.posts.filter(version__lte=self.dataset.version).order_by("is_context")
        if source_id:
            posts = posts.filter(
                source_id__in=[source_id, pseudonymiser_of(self.dataset.project_id).post_id(source_id)]
            )
        if not (post := (posts.filter(pk=key) if key else posts).first()):
            raise forms.ValidationError("This dataset has no such post. It may have been erased already.")
        return {"author": "", "post": post}


@dataset_view(Role.OWNER, blind_safe=True)
def erase(request: Request, dataset: Dataset) -> HttpResponse:
    from analysis.privacy import counting, erasing

    project = dataset.project
    form = TargetForm(dataset, request.POST or request.GET)
    if not form.is_valid():
        erasures = project.erasures.exclude(job__kind=LOOK_UP).select_related("job", "created_by")
        return render(request, "privacy/erase.html", {"form": form, "erasures": erasures})
    post, author = form.cleaned_data["post"], form.cleaned_data["author"]
    if request.method == "POST":
        return redirect(erasing.start_erasure(project, request.user, post, author, "count" in request.POST))
    wanted = Erasure(project=project, post_key=post and post.pk, author=author)
    context = {"target": post, "author": author, "posts": [post] if post else _posts_by(project, author)}
    if look_up := counting.look_up_of(wanted):
        context |= _table(project, look_up.counts) if look_up.job.is_done else {"job": look_up.job}
    return render(request, "privacy/confirm.html", context)


def _posts_by(project: Project, author: str) -> QuerySet[Post]:
    names = [author, pseudonymiser_of(project.pk).name(author)]
    is_theirs = pl.col("author").str.strip_chars_start("@").str.to_lowercase().is_in(names)
    keys = []
    for dataset in project.datasets.ready().order_by("pk"):
        version = dataset.current
        posts = version.frame[rows_about(names, version.search_index)]
        keys += posts.filter(is_theirs)["key"].head(POSTS_SHOWN).to_list()
    return Post.objects.filter(pk__in=keys[:POSTS_SHOWN])


def _table(project: Project, counts: list[list[int]]) -> dict[str, Any]:
    datasets = project.datasets.in_bulk()
    rows = [
        (
            datasets[key],
            asked,
            copies,
            asked + copies,
            (asked + copies) / datasets[key].current.post_count,
            changed,
        )
        for key, asked, copies, changed in counts
        if key in datasets
    ]
    return {"is_counted": True, "counts": rows, "total": sum(row[3] for row in rows)}


@project_view(Role.OWNER)
def receipt(request: Request, project: Project, erasure_id: int) -> HttpResponse:
    erasure = get_object_or_404(project.erasures.select_related("job"), pk=erasure_id)
    if erasure.job.kind == LOOK_UP:
        return redirect(_confirmation_of(erasure))
    marks = [mark for mark in erasure.marks.select_related("dataset") if _stands_alone(mark.result)]
    context = {
        "erasure": erasure,
        "job": erasure.job,
        "marks": marks,
        "unreached": [(what, datetime.fromisoformat(when)) for what, when in erasure.unreached],
        "is_postgresql": connection.vendor == "postgresql",
    }
    return render(request, "privacy/receipt.html", context)


def _stands_alone(result: Any) -> bool:
    return bool(result) and all(getattr(result, name) == value for name, value in bin_of(result).only.items())


def _confirmation_of(look_up: Erasure) -> str:
    datasets = look_up.project.datasets.ready()
    dataset = get_object_or_404((datasets if look_up.author else datasets.filter(posts=look_up.post_key))[:1])
    target: dict[str, Any] = {"author": look_up.author} if look_up.author else {"post": look_up.post_key}
    return reverse("erase", args=[dataset.pk], query=target)
