from django.http import HttpResponse
from django.shortcuts import render

from annotation.datasets.uploading import uploads_of
from annotation.judging.members import open_studies
from annotation.labelling.progress import own_work
from topicsite.jobs.models import State
from topicsite.projects.access import Request, project_view
from topicsite.projects.models import Project, Role


@project_view(Role.CODER)
def home(request: Request, project: Project) -> HttpResponse:
    context: dict[str, object] = {
        "own_work": own_work(request.user, project),
        "open_studies": open_studies(request.user, project),
    }
    if request.membership.can_analyse:
        context |= {
            "datasets": project.datasets.ready().order_by("-pk"),
            "uploads": uploads_of(project).exclude(job__state=State.DONE).select_related("job"),
        }
    return render(request, "overview/home.html", context)
