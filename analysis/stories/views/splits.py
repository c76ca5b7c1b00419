import polars as pl
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from analysis.stories import splitting
from analysis.stories.forms import DescriptionsForm
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse
from annotation.datasets.models import Dataset
from topicsite.deleting import delete
from topicsite.projects.access import Request


@dataset_view()
def detail(request: Request, dataset: Dataset, split_id: int) -> HttpResponse:
    split = get_object_or_404(dataset.splits.select_related("job"), pk=split_id)
    if request.POST.get("action") == "discard" and not split.job.is_active:
        delete(split)
        return redirect("stories", dataset.pk)
    places = range(len(split.parts))
    form = DescriptionsForm(request.POST or None, dict.fromkeys(places, ""))
    if form.is_valid():
        ticked = {place: "" for place in places if str(place) in request.POST.getlist("part")}
        splitting.keep(split, dict(sorted((ticked | form.changes).items())))
        return redirect("stories", dataset.pk)
    leads = dataset.posts.in_bulk([part["lead"] for part in split.parts])
    stories = dataset.stories.in_bulk([part["story"] for part in split.parts if "story" in part])
    parts = [
        part
        | {"lead": leads.get(part["lead"]), "story": stories.get(part.get("story")), "field": form.field(i)}
        for i, part in enumerate(split.parts)
    ]
    return render(request, "stories/split.html", {"split": split, "parts": parts})


@dataset_view()
def posts(request: Request, dataset: Dataset, split_id: int, part: int) -> HttpResponseBase:
    split = get_object_or_404(dataset.splits, pk=split_id)
    if part >= len(split.parts):
        raise Http404
    chosen = pl.DataFrame({"key": split.keys_of(part)})
    title = f"{split.made_from}, part {part + 1}"
    return browse(request, dataset.current, title, chosen, back_url=split.get_absolute_url())
