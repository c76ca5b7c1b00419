"""The job that writes a report."""

import io
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from analysis.report.contents import Contents
from analysis.report.forms import ContentsForm
from analysis.report.freshness import digest_of, work_in
from analysis.report.models import Report
from annotation.datasets.models import Dataset
from topicsite import deleting, files
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.work import Work
from topicsite.projects.models import User


def reports_of(user: User, dataset: Dataset) -> QuerySet[Report]:
    return dataset.reports.filter(created_by=user).select_related("job").order_by("-pk")


@transaction.atomic
def start_report(dataset: Dataset, user: User, choices: dict[str, Any]) -> Report:
    """It takes the place of their earlier one."""
    for earlier in reports_of(user, dataset):
        deleting.delete(earlier)
    job = lifecycle.submit("report", dataset.project, user, f"Make the report of {dataset.name}")
    return dataset.reports.create(job=job, created_by=user, choices=choices)


def perform(work: Work) -> None:
    from analysis.report.document import document  # The web server has no need of what this loads.

    project = Report.objects.get(job=work.job).dataset.project
    # Before anything is read, so that a change meanwhile makes the report outdated.
    digest, present = digest_of(project), work_in(project)
    report = Report.objects.get(job=work.job)
    content = document(_contents(report), work.progress).encode()
    file = files.save(f"{report.dataset.folder}/reports", "report.html", io.BytesIO(content))
    with files.deleted_on_failure(file), work.finishing():
        if not present <= work_in(project):
            raise InputError("Some work was deleted while the report was being made. Make it again.")
        Report.objects.filter(pk=report.pk).update(
            file=file, size=len(content), digest=digest, work=sorted(present)
        )


def _contents(report: Report) -> Contents:
    usual = Contents.usual(report.dataset)
    if not report.choices:
        return usual
    form = ContentsForm(usual, report.choices)
    if not form.is_valid():
        raise InputError("Some of the work that you chose has been deleted. Choose again.")
    return form.chosen_contents()
