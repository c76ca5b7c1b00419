from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from analysis.prompting.suggestions import MOST_TOPICS, accept, launch_naming, standing_for
from analysis.prompting.views.consent import standing
from analysis.runs.topics import topics_of
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.forms import errors_as_messages
from topicsite.projects.access import Request


@dataset_view()
def topic_names(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    """A form that names a `topic` is about that one, and leads back to its page."""
    run = get_finished_run(dataset, run_id)
    topics, suggestions = topics_of(run), standing_for(run)
    waiting = {each.number: each for each in suggestions.filter(accepted_at=None)}
    unnamed = [
        topic.number
        for topic in sorted(topics.shown, key=lambda topic: -topic.size)
        if topic.size and not topic.head.name and not (topic.number in waiting and waiting[topic.number].name)
    ][:MOST_TOPICS]
    if request.method == "POST":
        given = request.POST
        one = next((each for each in topics if str(each.number) == given.get("topic")), None)
        if "suggest" in given:
            with errors_as_messages(request):
                launch_naming(
                    run, unnamed if "topic" not in given else [one.number] if one else [], request.user
                )
        for each in suggestions:
            if given.get("dismiss") == str(each.pk):
                suggestions.filter(pk=each.pk).update(dismissed_at=timezone.now())
            elif each.name and not each.accepted_at and f"was_{each.pk}" in given:
                with errors_as_messages(request):
                    if given.get("accept") in ("all", str(each.pk)):
                        accept(each, request.user, given[f"was_{each.pk}"])
        return redirect(one) if one else redirect("topic_names", dataset.pk, run.pk)
    last = run.namings.select_related("job").first()
    context = {
        **standing(dataset),
        "run": run,
        "rows": [(topic, waiting[topic.number]) for topic in topics if topic.number in waiting],
        "unnamed": len(unnamed),
        "last": last,
    }
    return render(request, "prompting/names.html", context)
