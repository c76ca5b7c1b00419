"""Asking for an erasure, and its receipt."""

from datetime import datetime
from typing import Any

import polars as pl
from django import forms
from django.db import connection
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from analysis.privacy.models import RESULTS
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset, Post
from annotation.datasets.screening import pseudonymiser_of
from annotation.datasets.search import rows_about
from annotation.text.pseudonyms import bare
from topicsite.projects.access import Request, project_view
from topicsite.projects.models import Project, Role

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
    from analysis.privacy.erasing import start_erasure

    project = dataset.project
    form = TargetForm(dataset, request.POST or request.GET)
    context: dict[str, Any] = {"form": form, "erasures": project.erasures.select_related("job", "created_by")}
    if form.is_valid():
        if request.method == "POST":
            return redirect(start_erasure(project, request.user, **form.cleaned_data))
        post, author = form.cleaned_data["post"], form.cleaned_data["author"]
        context |= {"target": post, "posts": [post]} if post else _about(project, author)
    return render(request, "privacy/erase.html", context)


def _about(project: Project, author: str) -> dict[str, Any]:
    names = [author, pseudonymiser_of(project.pk).name(author)]
    is_theirs = pl.col("author").str.strip_chars_start("@").str.to_lowercase().is_in(names)
    names_them = pl.col("mentions").list.eval(pl.element().is_in(names)).list.any() & ~is_theirs
    counts, keys = [], []
    for dataset in project.datasets.filter(version__gt=0).order_by("pk"):
        version = dataset.current
        posts = version.frame[rows_about(names, version.search_index)]
        theirs, mentions = posts.filter(is_theirs)["key"], posts.select(names_them.sum()).item()
        if len(theirs) or mentions:
            counts.append((dataset, len(theirs), mentions))
            keys += theirs.head(POSTS_SHOWN).to_list()
    return {"author": author, "counts": counts, "posts": Post.objects.filter(pk__in=keys[:POSTS_SHOWN])}


@project_view(Role.OWNER)
def receipt(request: Request, project: Project, erasure_id: int) -> HttpResponse:
    erasure = get_object_or_404(project.erasures.select_related("job"), pk=erasure_id)
    marks = erasure.marks.filter(run__experiment=None).select_related("dataset", *RESULTS.values())
    context = {
        "erasure": erasure,
        "job": erasure.job,
        "marks": marks,
        "unreached": [(what, datetime.fromisoformat(when)) for what, when in erasure.unreached],
        "is_postgresql": connection.vendor == "postgresql",
    }
    return render(request, "privacy/receipt.html", context)
