import polars as pl
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from analysis.runs.forms.topics import SummaryForm
from analysis.runs.summaries import best_keys
from analysis.runs.topics import Topics
from analysis.stories.editing import create_story, set_posts
from analysis.stories.forms import MOST_STORIES, DescriptionForm, DescriptionsForm
from analysis.stories.models import LONGEST_DESCRIPTION
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, posts_by_key
from annotation.datasets.keys import is_among
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from topicsite.forms import errors_as_messages
from topicsite.projects.access import Request

SIDES = {"": "Its posts", "others": "Add posts", "removed": "Taken out"}


@dataset_view()
def story_list(request: Request, dataset: Dataset) -> HttpResponse:
    stories = list(dataset.stories.all())
    form = DescriptionsForm(request.POST or None, {story.pk: story.description for story in stories})
    if form.is_valid():
        with transaction.atomic():
            for pk, description in form.changes.items():
                dataset.stories.filter(pk=pk).update(description=description)
        if form.changes or "judge" not in request.POST:
            messages.success(request, "The descriptions are saved.")
        return redirect("study_new" if "judge" in request.POST else "stories", dataset.pk)
    run = dataset.runs.done().filter(experiment=None).first()
    context = {
        "stories": [(story, form.field(story.pk)) for story in stories],
        "splits": dataset.splits.select_related("job"),
        "run": run,
        "topics": Topics(run).shown[:MOST_STORIES] if run else [],
        "gold": dataset.gold_sets.first(),
        "most": MOST_STORIES,
    }
    return render(request, "stories/list.html", context)


@dataset_view()
@require_POST
def from_labels(request: Request, dataset: Dataset, number: int) -> HttpResponse:
    """A story for each of a gold set's commonest labels that has none yet."""
    gold = get_object_or_404(dataset.gold_sets, number=number)
    made = set(dataset.stories.values_list("origin", flat=True))
    for label in gold.categories.shown[:MOST_STORIES]:
        origin = f"“{label}” in gold {gold.number}"
        if origin not in made and len(keys := gold.categories.posts(label)["key"]):
            create_story(dataset, keys, origin, " ".join(label.name.split())[:LONGEST_DESCRIPTION])
    messages.success(
        request, "Each label now has a story. Turn its name into a sentence that judges can go by."
    )
    return redirect("stories", dataset.pk)


@dataset_view()
def detail(request: Request, dataset: Dataset, story_id: int) -> HttpResponseBase:
    """A story, with the posts on one `side` of it, to move to the other."""
    story, version = get_object_or_404(dataset.stories, pk=story_id), dataset.current
    if (side := request.GET.get("side", "")) not in SIDES:
        raise Http404
    is_listed = is_among(version.frame["key"], story.removed_keys if side == "removed" else story.keys)
    chosen = version.frame.select("key").filter(~is_listed if side == "others" else is_listed)
    action = request.POST.get("action")
    describing = DescriptionForm(
        request.POST if action == "describe" else None, initial={"description": story.description}
    )
    if describing.is_valid():
        dataset.stories.filter(pk=story.pk).update(description=describing.cleaned_data["description"])
        messages.success(request, "The description is saved.")
        return redirect(request.get_full_path())
    if action in ("move ticked", "move all"):
        if action == "move all":
            asked = Selection(version, request.GET).keys
        else:
            ticked = pl.Series(request.POST.getlist("post"), dtype=pl.String)
            asked = ticked.cast(pl.Int64, strict=False)
        with errors_as_messages(request):
            moved = set_posts(story, chosen.filter(pl.col("key").is_in(asked.implode()))["key"], bool(side))
            messages.success(request, f"{moved:,} post{pluralize(moved)} {'added' if side else 'taken out'}.")
        return redirect(request.get_full_path())
    form, keys = SummaryForm(request.GET.dict()), Selection(version).among(chosen)["key"]
    return browse(
        request,
        version,
        str(story),
        chosen,
        "stories/detail.html",
        story=story,
        side=side,
        sides=SIDES,
        describing=describing,
        summary_form=form,
        summary=[] if side else posts_by_key(version, best_keys(version, keys, **form.settings)),
    )
