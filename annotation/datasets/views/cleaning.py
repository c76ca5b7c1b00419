"""The pages on which posts are excluded and brought back. They can show topics, so none is blind-safe."""

from typing import Any

import numpy as np
import polars as pl
from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from annotation.datasets import excluding
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, number_asked, posts_by_key
from annotation.datasets.excluding import Proposal
from annotation.datasets.exclusions import Excluded
from annotation.datasets.left_out import in_words, left_out_table
from annotation.datasets.models import LONGEST_REASON, Dataset, Grounds
from annotation.datasets.preparing import or_waiting
from annotation.datasets.query import comparing
from annotation.datasets.selection import Selection
from annotation.datasets.suggestions import SHOWN, of_flooding_accounts, suggestions
from annotation.text.entities import readable
from annotation.text.language import language_name
from topicsite.errors import InputError
from topicsite.exhibits.page import render_exhibits
from topicsite.forms import errors_as_messages, errors_on
from topicsite.projects.access import Request

PREVIEWED = 10


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label="Reason",
        max_length=LONGEST_REASON,
        help_text="The report shows it.",
        widget=forms.TextInput({"placeholder": "Advertising"}),
    )


@dataset_view()
def clean(request: Request, dataset: Dataset) -> HttpResponseBase:
    return _clean_page(request, dataset, Selection(dataset.current))


def _clean_page(
    request: Request, dataset: Dataset, selection: Selection, error: str = ""
) -> HttpResponseBase:
    version = dataset.current
    lifted = dataset.exclusions.exclude(lifted_at=None)
    context = {
        "selection": selection,
        "error": error,
        "table": left_out_table(selection.excluded),
        "lifted": [(each, in_words(each, version, np.zeros(0, bool))) for each in lifted],
    }
    return render_exhibits(request, "datasets/clean.html", context)


@dataset_view()
def suggested(request: Request, dataset: Dataset) -> HttpResponseBase:
    """A part of its own, since the first look at a version reads all its texts."""
    return or_waiting(request, lambda: _suggested(request, dataset), "datasets/preparing_part.html")


def _suggested(request: Request, dataset: Dataset) -> HttpResponse:
    found, new = suggestions(Excluded.today(dataset.current)), reverse("exclusion_new", args=[dataset.pk])
    languages = [
        (language_name(code), count, *(comparing("language", sign, code) for sign in ("=", "!=")))
        for code, count in found.languages[:SHOWN]
    ]
    context = {
        "found": found,
        "new": new,
        "floods": [row | {"text": readable(row["text"])} for row in found.floods.head(SHOWN).to_dicts()],
        "accounts": found.accounts.head(SHOWN).to_dicts(),
        "languages": languages if len(languages) > 1 else [],
    }
    return render(request, f"datasets/suggestions{'' if request.htmx else '_page'}.html", context)


@dataset_view()
def new(request: Request, dataset: Dataset) -> HttpResponseBase:
    version, given = dataset.current, request.GET
    selection = Selection(version, given)
    try:
        if keys := request.POST.get("keys") or given.get("keys"):
            chosen = pl.Series(keys.split(",")).cast(pl.Int64, strict=False).drop_nulls()
            return offer(request, excluding.of_keys(version, chosen), request.POST.get("back", ""))
        if given.get("authors"):
            return offer(request, excluding.of_authors(version, given["authors"]))
        if (key := number_asked(request, "copies_of")) is not None:
            return offer(request, excluding.of_copies(version, key), reason="A flood of one text")
        if "flooding" in given:
            return offer(
                request, of_flooding_accounts(selection.excluded), reason="They post little but copies"
            )
        if "repeats" in given:
            return offer(request, excluding.of_repeats(version), reason="Each text should count once")
        if not selection.filter:
            raise InputError("Type a search or some authors, or choose a language, a kind or a time.")
    except InputError as error:
        return _clean_page(request, dataset, selection, str(error))
    if selection.form.errors:
        return _clean_page(request, dataset, selection)
    return offer(request, excluding.of_search(selection))


def offer(request: Request, proposal: Proposal, back: str = "", reason: str = "") -> HttpResponseBase:
    """Show what would go, and exclude it once the page comes back with a reason. Then go `back`."""
    version, exclusion = proposal.version, proposal.exclusion
    if not url_has_allowed_host_and_scheme(back, None):
        back = reverse("clean", args=[version.dataset_id])
    what = in_words(exclusion, version, proposal.mask)
    if "every" in request.GET:
        return browse(request, version, what, proposal.keys.to_frame(), shows_excluded=True)
    form = ReasonForm(request.POST if "reason" in request.POST else None, initial={"reason": reason})
    excluded = Excluded.today(version)
    fresh = np.flatnonzero(proposal.mask & ~excluded.mask)
    if form.is_valid():
        with errors_on(form):
            excluding.exclude(proposal, form.cleaned_data["reason"], request.user)
            count = f"{len(fresh):,} post{pluralize(len(fresh), ' is,s are')}"
            messages.success(request, f"{count} now left out. Clean can bring back any exclusion's posts.")
            return redirect(back)
    rows = np.sort(np.random.default_rng(0).choice(fresh, min(PREVIEWED, len(fresh)), replace=False))
    context: dict[str, Any] = {
        "what": what,
        "form": form,
        "back": back,
        "is_rule": exclusion.is_rule,
        "objection": excluding.objection_to(proposal),
        "count": len(fresh),
        "share": len(fresh) / max(version.post_count - excluded.count, 1),
        "already": int((proposal.mask & excluded.mask).sum()),
        "remaining": version.post_count - excluded.count - len(fresh),
        "authors": excluding.author_names(version).gather(fresh).replace("", None).drop_nulls().n_unique(),
        "posts": posts_by_key(version, version.frame["key"].gather(rows)),
        "keys": request.POST.get("keys", ""),
    }
    return render(request, "datasets/exclusion_new.html", context)


@dataset_view()
def detail(request: Request, dataset: Dataset, exclusion_id: int) -> HttpResponseBase:
    exclusion, version = get_object_or_404(dataset.exclusions, pk=exclusion_id), dataset.current
    if (action := request.POST.get("action")) in ("lift", "restore"):
        with errors_as_messages(request):
            excluding.set_lifted(exclusion, action == "lift")
            messages.success(request, f"The exclusion {'is lifted' if action == 'lift' else 'holds again'}.")
        return redirect("clean", dataset.pk)
    form = ReasonForm(request.POST or None, initial={"reason": exclusion.reason})
    if form.is_valid():
        dataset.exclusions.filter(pk=exclusion.pk).update(reason=form.cleaned_data["reason"])
        messages.success(request, "The reason is saved.")
        return redirect(exclusion)
    mask = excluding.posts_of(exclusion, version)
    search = Selection.recorded(version, exclusion.filter)
    return browse(
        request,
        version,
        in_words(exclusion, version, mask),
        version.frame.select("key").filter(mask),
        "datasets/exclusion.html",
        shows_excluded=True,
        exclusion=exclusion,
        form=form,
        fault=exclusion.grounds == Grounds.SEARCH and search.form.errors.get("q", [""])[0],
        back_url=reverse("clean", args=[dataset.pk]),
    )
