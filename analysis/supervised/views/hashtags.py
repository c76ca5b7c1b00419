from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from analysis.supervised.forms.hashtags import HashtagForm
from analysis.supervised.hashtags import make_gold_sets, posts_with_several
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse
from annotation.datasets.models import Dataset
from topicsite.forms import errors_on
from topicsite.projects.access import Request


@dataset_view()
def hashtag_labels(request: Request, dataset: Dataset) -> HttpResponseBase:
    """With `several`, a fine gold set's number: the posts that carry more than one of its hashtags."""
    earlier = dataset.hashtag_labels.select_related("fine", "coarse")
    if (number := request.GET.get("several", "")).isdecimal():
        made = get_object_or_404(earlier, fine__number=number)
        title = f"With several hashtags of gold {number}"
        return browse(request, made.fine.version, title, posts_with_several(made), back_url=request.path)
    form = HashtagForm(dataset.current, request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            made = make_gold_sets(dataset.current, user=request.user, **form.cleaned_data)
            sets = " and ".join(f"“{gold}”" for gold in (made.fine, made.coarse) if gold)
            messages.success(request, f"Froze {sets}.")
            return redirect("hashtag_labels", dataset.pk)
    return render(
        request, "supervised/hashtags.html", {"form": form, "rows": form.rows(), "earlier": earlier}
    )
