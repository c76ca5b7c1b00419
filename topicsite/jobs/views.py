from django.core.paginator import Paginator
from django.db.models import Case, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from topicsite.jobs import lifecycle
from topicsite.jobs.kinds import QUEUES
from topicsite.jobs.models import ACTIVE, Job, State, Worker, shown_jobs
from topicsite.projects.access import Request, project_view
from topicsite.projects.models import Project


@project_view()
def job_list(request: Request, project: Project) -> HttpResponse:
    urgency = Case(When(state=State.RUNNING, then=0), When(state=State.QUEUED, then=1), default=2)
    jobs = shown_jobs(project).select_related("created_by")
    jobs = jobs.order_by(urgency, "-pk")
    jobs = jobs.prefetch_related(*(owner.name for owner in Job._meta.related_objects))
    alive = list(Worker.objects.alive().values_list("queue", flat=True))
    context = {
        "page": Paginator(jobs, 30).get_page(request.GET.get("page")),
        "workers": {queue: alive.count(queue) for queue in QUEUES},
        "lacks_workers": set(QUEUES) - set(alive),
        "is_live": project.jobs.filter(state__in=ACTIVE).exists(),
    }
    return render(request, "jobs/list.html", context)


@project_view()
def status(request: Request, project: Project, job_id: int) -> HttpResponse:
    """The panel that a waiting page polls. That page reloads once the job has ended."""
    job = _get_job(project, job_id)
    return render(request, "jobs/panel.html", {"job": job}) if job.is_active else HttpResponseClientRefresh()


@project_view()
@require_POST
def cancel(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = _get_job(project, job_id)
    lifecycle.cancel(project.jobs.filter(pk=job.pk))
    return redirect(job)


@project_view()
@require_POST
def retry(request: Request, project: Project, job_id: int) -> HttpResponse:
    job = _get_job(project, job_id)
    lifecycle.retry(project.jobs.filter(pk=job.pk), request.user)
    return redirect(job)


def _get_job(project: Project, job_id: int) -> Job:
    return get_object_or_404(shown_jobs(project), pk=job_id)
