from typing import Any

import polars as pl
from django.db import models
from django.urls import reverse

from analysis.engine.classifiers.catalogue import LINEAR, NO_SPLIT, POOR, ROCCHIO
from annotation.datasets.categories import Labels
from annotation.datasets.models import Dataset, Version
from annotation.gold.models import GoldSet
from topicsite import files
from topicsite.bin import Binnable, OutsideTheBin, is_outside_the_bin
from topicsite.jobs.models import Job
from topicsite.projects.models import User

IMPORTED, LANGUAGE_MODEL, CODEBOOK = "imported", "language_model", "codebook"
NO_LABEL = "No label"
_GIVERS = {
    IMPORTED: "an outside model",
    LANGUAGE_MODEL: "a language model",
    CODEBOOK: "a classifier that knew only a codebook",
}


class HashtagLabels(models.Model):
    """The gold sets that one choice of hashtags gave."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="hashtag_labels")
    fine = models.OneToOneField(GoldSet, models.CASCADE, related_name="+")
    coarse = models.OneToOneField(GoldSet, models.CASCADE, null=True, related_name="+")
    # [hashtag, group] pairs; the group is "" for a hashtag in none.
    groups = models.JSONField()
    # Posts that carry more than one of the hashtags.
    several = models.PositiveIntegerField()

    hidden_by = ["fine__deleted_at", "coarse__deleted_at"]
    shown = OutsideTheBin["HashtagLabels"]()
    objects = models.Manager["HashtagLabels"]()

    class Meta:
        ordering = ["-pk"]


class LinkedPages(Binnable):
    """The text of some linked pages, from one uploaded table or one fetch."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="linked_pages")
    # The table's name; a fetch has a job instead.
    name = models.CharField(max_length=200, blank=True)
    job = models.OneToOneField(Job, models.RESTRICT, null=True, related_name="linked_pages")
    page_count = models.PositiveIntegerField(default=0)
    # [cause, links] pairs.
    failures = models.JSONField(default=list)
    # A frame of `link` and `text`, which is null where the fetch failed.
    file = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name or f"Fetch {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("linked_pages", args=[self.dataset_id])

    @property
    def folder(self) -> str:
        return f"{self.dataset.folder}/links/{self.pk}"


class Classifier(Binnable):
    """One method, trained and tested on one split, for fine labels and perhaps for coarse ones."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="classifiers")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="classifier")
    method = models.CharField(max_length=20)
    settings = models.JSONField()
    # The `Selection.record` of the posts that it could learn from: all but the excluded.
    filter = models.JSONField(default=dict, blank=True)
    # The `title` and the `labels`, each with its definition and examples, of a codebook that it learns from.
    codebook = models.JSONField(default=dict, blank=True)
    mask = models.JSONField(default=list)
    split = models.CharField(max_length=10)
    test_share = models.FloatField()
    seed = models.PositiveIntegerField()
    compares_links = models.BooleanField(default=False)
    input_hash = models.CharField(max_length=64, blank=True)
    libraries = models.JSONField(default=dict)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    hidden_by = ["deleted_at", "levels__gold__deleted_at"]

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Classifier {self.pk}: {self.title}"

    def get_absolute_url(self) -> str:
        return reverse("classifier", args=[self.dataset_id, self.pk])

    @property
    def title(self) -> str:
        return f"Rocchio, {self.settings['vocabulary']}" if self.method == ROCCHIO else "Linear"

    @property
    def is_tested(self) -> bool:
        return self.split != NO_SPLIT

    @property
    def has_definitions(self) -> bool:
        return any(texts for _, texts in self.codebook.get("labels", ()))

    @property
    def folder(self) -> str:
        return f"{self.dataset.folder}/classifiers/{self.pk}"


class Level(models.Model):
    """What a classifier learned from one gold set. A label's number is its place in `labels`."""

    classifier = models.ForeignKey(Classifier, models.CASCADE, related_name="levels")
    gold = models.ForeignKey(GoldSet, models.RESTRICT, related_name="+")
    # "fine" and "coarse" where there are two, else "".
    name = models.CharField(max_length=10, blank=True)
    # As `training._results` lists them.
    results = models.JSONField(default=dict)
    # The arrays of the model that is applied, which was fitted on both sides of the split.
    model_file = models.CharField(max_length=200, blank=True)
    posts_file = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.classifier}, {self.name}" if self.name else str(self.classifier)

    def posts_url(self, **query: Any) -> str:
        args = [self.classifier.dataset_id, self.classifier_id, self.pk]
        return reverse("classifier_posts", args=args, query=query)

    @property
    def labels(self) -> list[str]:
        """The gold set's. A teaching round may not have met all of its codebook's, which then follow."""
        others = () if self.classifier.is_tested else dict(self.classifier.codebook.get("labels", ()))
        return list(dict.fromkeys([*self.gold.labels, *others]))

    @property
    def is_poor(self) -> bool:
        from analysis.engine.classifiers.scores import is_poor

        return "confusion" in self.results and is_poor(self.results["confusion"])

    @property
    def seems_poor(self) -> bool:
        """With no test, by its own calibrated confidence."""
        return "means" not in self.results and self.results.get("confidence", 1) < POOR

    @property
    def error_rate(self) -> float:
        return 1 - self.results["means"]["micro"][2]

    @property
    def is_beaten_by_commonest(self) -> bool:
        counts = self.results["confusion"]
        return sum(row[place] for place, row in enumerate(counts)) <= max(map(sum, counts))

    @property
    def frame(self) -> pl.DataFrame:
        """`key`, `gold` and `is_test` of each post; for test posts, `predicted`, `confidence`, `slice`."""
        return files.load_frame(self.posts_file)


class ModelLabels(Binnable):
    """A model's labels or topics for a version's posts. They are kept apart from people's labels.

    A classifier labels every post. An imported file or a language model may lack some, and give others none.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="model_labels")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="model_labels")
    level = models.ForeignKey(Level, models.SET_NULL, null=True, related_name="applied")
    # The model's name and method, which outlast a classifier.
    source = models.CharField(max_length=200)
    method = models.CharField(max_length=20)
    # How a model that is not one of the site's classifiers made them.
    origin = models.TextField(blank=True, db_default="")
    # For labels by a codebook alone: `codebook` and `settings`, as a classifier has them.
    recipe = models.JSONField(default=dict, blank=True)
    # [label, posts] pairs; a classifier's are in the order of its level's.
    classes = models.JSONField(default=list)
    posts_file = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Model labels by {self.source}"

    def get_absolute_url(self) -> str:
        return reverse("model_labels", args=[self.dataset_id, self.pk])

    def posts_url(self, **query: Any) -> str:
        return reverse("model_labels_posts", args=[self.dataset_id, self.pk], query=query)

    @property
    def compare_url(self) -> str:
        return reverse("model_labels_compare", args=[self.dataset_id, self.pk])

    @property
    def is_imported(self) -> bool:
        return self.method == IMPORTED

    @property
    def is_by_codebook(self) -> bool:
        return self.method == CODEBOOK

    @property
    def is_by_classifier(self) -> bool:
        return self.method not in _GIVERS

    @property
    def giver(self) -> str:
        return _GIVERS.get(self.method, "a classifier")

    @property
    def labelled_count(self) -> int:
        return sum(posts for _, posts in self.classes)

    @property
    def shown_level(self) -> Level | None:
        return self.level if self.level and is_outside_the_bin(self.level.classifier) else None

    @property
    def is_outdated(self) -> bool:
        """Whether its classifier has learned again since, as it does after an erasure."""
        learned = self.level.classifier.job.finished_at if self.level else None
        return bool(learned and self.job.finished_at and self.job.finished_at < learned)

    @property
    def least_sure_url(self) -> str:
        return reverse("least_sure", args=[self.dataset_id, self.pk], query={"label": self.labels})

    def round_url(self) -> str:
        """The form of a random round with these labels."""
        return reverse("round_new", args=[self.dataset_id], query={"label": self.labels})

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.classes]

    @property
    def categories(self) -> Labels:
        return Labels(self, self.posts_file, "model_label")

    @property
    def frame(self) -> pl.DataFrame:
        """`key`, `created_at`, `text` (a number that copies share), `place`, `confidence` and `trained`.

        `place` is -1 for no label. A language model was `trained` on the texts that improved its prompt.
        """
        return files.load_frame(self.posts_file)

    @property
    def folder(self) -> str:
        return f"{self.dataset.folder}/model-labels/{self.pk}"


CONFIDENCE_MEANS = {
    ROCCHIO: "how far the nearest centroid leads the next, which is not a probability",
    LINEAR: "the calibrated chance that the label is right, on posts like those it learned from",
    CODEBOOK: "how far the label leads the others, which is not a probability",
    IMPORTED: "the file's own figure, where it has one",
}
