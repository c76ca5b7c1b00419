from django.db import models
from django.urls import reverse

from analysis.runs.models import Experiment, Run
from analysis.stories.models import Story
from analysis.supervised.models import Classifier, ModelLabels
from annotation.datasets.models import Dataset
from annotation.gold.models import GoldSet
from annotation.judging.models import Study
from annotation.labelling.models import Round
from topicsite.jobs.models import Job
from topicsite.projects.models import Project, User

Result = GoldSet | Round | Study | Run | Experiment | Story | Classifier | ModelLabels
RESULTS = {
    GoldSet: "gold",
    Round: "round",
    Study: "study",
    Run: "run",
    Experiment: "experiment",
    Story: "story",
    Classifier: "classifier",
    ModelLabels: "model_labels",
}
LOOK_UP = "erasure_look_up"


class Erasure(models.Model):
    """A request to erase a post or an author from a project, and then its receipt, which names neither.

    A row whose job is of the kind `LOOK_UP` erases nothing: it holds the counts for a confirmation.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="erasures")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="erasure")
    # One of these two, until it has been erased.
    post_key = models.BigIntegerField(null=True)
    author = models.TextField(blank=True)
    is_of_author = models.BooleanField()
    # [what, how many] pairs; for a look-up, the rows of `counting.count`.
    counts = models.JSONField(default=list)
    # [what, when] pairs: the copies that it could not reach.
    unreached = models.JSONField(default=list)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    erased_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("erasure", args=[self.project_id, self.pk])


class Mark(models.Model):
    """Says that an erasure changed one result."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="marks")
    erasure = models.ForeignKey(Erasure, models.SET_NULL, null=True, related_name="marks")
    # How many it lost; none where posts only had a name taken out.
    posts = models.PositiveIntegerField()
    made_at = models.DateTimeField(auto_now_add=True)

    gold = models.ForeignKey(GoldSet, models.CASCADE, null=True, related_name="marks")
    round = models.ForeignKey(Round, models.CASCADE, null=True, related_name="marks")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="marks")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="marks")
    experiment = models.ForeignKey(Experiment, models.CASCADE, null=True, related_name="marks")
    story = models.ForeignKey(Story, models.CASCADE, null=True, related_name="marks")
    classifier = models.ForeignKey(Classifier, models.CASCADE, null=True, related_name="marks")
    model_labels = models.ForeignKey(ModelLabels, models.CASCADE, null=True, related_name="marks")

    class Meta:
        ordering = ["pk"]

    @property
    def result(self) -> Result:
        return next(getattr(self, name) for name in RESULTS.values() if getattr(self, f"{name}_id"))

    @property
    def title(self) -> str:
        """With no story's sentence, which could show a label to an owner who is still labelling."""
        return f"Story {self.story_id}" if self.story_id else str(self.result)
