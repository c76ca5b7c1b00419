from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from analysis.prompting.consent import consent_of
from analysis.prompting.messages import as_data, system_message
from analysis.prompting.models import Consent
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from annotation.labelling.scheme import Option, Question, Scheme
from topicsite.projects.access import Request
from topicsite.projects.models import Role

EXAMPLE = Question(
    "", "(your question)", options=[Option("", "(each label)", "(its definition)", "(its examples)")]
)


@dataset_view(Role.OWNER, blind_safe=True)
def consent(request: Request, dataset: Dataset) -> HttpResponse:
    if request.method == "POST":
        if "withdraw" in request.POST:
            Consent.objects.filter(project=dataset.project).delete()
            messages.success(request, "Nothing more of this project is sent. Stored answers stay.")
        elif not settings.LLM_URL or request.POST.get("address") != settings.LLM_URL:
            messages.error(request, "The server has changed since that page was shown. Read this one first.")
            return redirect("llm_consent", dataset.pk)
        else:
            given = {"address": settings.LLM_URL, "agreed_by": request.user}
            Consent.objects.update_or_create(project=dataset.project, defaults=given)
        return redirect("prompts", dataset.pk)
    texts = dataset.current.frame["text"]
    example = next(iter(texts.gather(Selection(dataset.current).mask.nonzero()[0][:1])), "")
    context = {
        **standing(dataset),
        "system": system_message(Scheme([EXAMPLE], "(your guidelines)"), EXAMPLE, ""),
        "message": as_data(post=example.strip()[:4000]),
    }
    return render(request, "prompting/consent.html", context)


def standing(dataset: Dataset) -> dict[str, object]:
    """For prompting/standing.html."""
    earlier = Consent.objects.filter(project=dataset.project_id).exclude(address=settings.LLM_URL).first()
    return {
        "address": settings.LLM_URL,
        "offered_models": settings.LLM_MODELS,
        "consent": consent_of(dataset.project_id),
        "earlier_consent": earlier,
    }
