"""The studies that a project's members can judge."""

from dataclasses import dataclass

from annotation.judging.leasing import items_needing_judges, tasks_done
from annotation.judging.models import Study
from topicsite.projects.models import Project, User


@dataclass
class OpenStudy:
    study: Study
    tasks_done: int

    @property
    def url(self) -> str:
        return self.study.url("study_judge")


def open_studies(user: User, project: Project) -> list[OpenStudy]:
    """Those with posts that this member could judge now. `judging/open_studies.html` shows them."""
    found = []
    for study in Study.objects.shown().filter(dataset__project=project, closed_at=None):
        judge = study.judges.filter(user=user).first()
        if judge and judge.rejected_at:
            continue
        if (judge and judge.tasks.filter(submitted_at=None).exists()) or items_needing_judges(
            study, judge
        ).exists():
            found.append(OpenStudy(study, tasks_done(judge) if judge else 0))
    return found
