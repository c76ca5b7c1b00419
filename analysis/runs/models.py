from collections.abc import Iterable
from typing import Any, ClassVar

from django.core.files.storage import default_storage
from django.db import models
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.functional import cached_property

from analysis.engine.guides import Guide
from analysis.engine.registry import METHODS, RECOMMENDED
from analysis.engine.result import Trust
from analysis.engine.settings import Method, Setting
from annotation.datasets.models import Dataset, Version
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet
from annotation.text.entities import hashtag_keys
from topicsite.bin import Binnable, OutsideTheBin, is_outside_the_bin
from topicsite.jobs.models import Job, State
from topicsite.projects.models import User

LONGEST_NAME = 80
OFFERED = sorted(METHODS.values(), key=lambda method: method.name != RECOMMENDED)
AS_FITTED = {"topics": "fitted"}


def asks_as_fitted(request: HttpRequest) -> bool:
    return request.GET.get("topics") == AS_FITTED["topics"]


def mask_for(hashtags: Iterable[str], gold: GoldSet | None) -> list[str]:
    return hashtag_keys([*hashtags, *(gold.masked_hashtags if gold else ())])


class Launch(Binnable):
    """The posts that runs read: a selection, with some hashtags cut from the text."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="%(class)ss")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    filter = models.JSONField(default=dict)
    mask = models.JSONField(default=list)
    # The set that its pages open with. No method sees it.
    gold = models.ForeignKey(GoldSet, models.SET_NULL, null=True, related_name="+")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    # Not stored: whether this object's topics and addresses leave out the edits.
    is_shown_as_fitted = False

    class Meta:
        abstract = True

    def show_as_asked(self, request: HttpRequest) -> None:
        self.is_shown_as_fitted = asks_as_fitted(request)

    @property
    def query(self) -> dict[str, Any]:
        """What its addresses carry, so that a link shows the same topics."""
        return AS_FITTED if self.is_shown_as_fitted else {}

    def unmasked(self, gold: GoldSet) -> list[str]:
        """The hashtags that give this set's labels away and were left in. With any, there is no score."""
        return sorted(set(hashtag_keys(gold.masked_hashtags)) - set(hashtag_keys(self.mask)))

    @property
    def selection(self) -> Selection:
        return Selection.recorded(self.version, self.filter)


class Experiment(Launch):
    """Runs that were launched together, to be compared."""

    name = models.CharField(max_length=120, blank=True)
    # The fields of `experiments.Plan`.
    plan = models.JSONField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name or f"Experiment {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("experiment", args=[self.dataset_id, self.pk])

    @property
    def jobs(self) -> models.QuerySet[Job]:
        return Job.objects.filter(run__experiment=self)


class Runs(models.QuerySet["Run"]):
    def with_edits(self) -> "Runs":
        standing = Edit.objects.filter(undone_at=None)
        return self.prefetch_related(models.Prefetch("edits", standing, to_attr="standing_edits"))

    def done(self) -> "Runs":
        return self.filter(job__state=State.DONE)


ShownRuns = OutsideTheBin.from_queryset(Runs)


class Origin(models.TextChoices):
    FIT = "fit"
    RECUT = "recut"
    ASSIGNED = "assigned"
    CONTINUED = "continued"


class Run(Launch):
    """One fit of one method. Once done it never changes; users' edits lie over it."""

    job = models.OneToOneField(Job, models.RESTRICT, related_name="run")
    method = models.CharField(max_length=40)
    settings = models.JSONField()
    # A run that was not fitted cuts its source's topics to another k, or puts other posts into them: alone
    # if it is assigned, and beside the source's own if it is continued.
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.FIT)
    source = models.ForeignKey("self", models.SET_NULL, null=True, related_name="derived")

    experiment = models.ForeignKey(Experiment, models.CASCADE, null=True, related_name="runs")
    # In an experiment: the switch that an ablation turned off, and the place of its time window.
    ablated = models.CharField(max_length=40, blank=True)
    window = models.PositiveIntegerField(null=True)

    post_count = models.PositiveIntegerField(default=0)
    topic_count = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(null=True)
    input_hash = models.CharField(max_length=64, blank=True)
    libraries = models.JSONField(default=dict)
    details = models.JSONField(default=dict)
    loss = models.JSONField(default=list)
    # Arrays: each post's `key`, `topic` and `confidence`, and the method's own.
    file = models.CharField(max_length=200, blank=True)

    hidden_by = ["deleted_at", "experiment__deleted_at"]
    shown: ClassVar = ShownRuns()
    objects: ClassVar = Runs.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Run {self.pk}: {self.title}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.dataset_id, self.pk], query=self.query)

    def posts_url(self, **query: Any) -> str:
        return reverse("run_posts", args=[self.dataset_id, self.pk], query=query | self.query)

    def topic_url(self, number: int, **query: Any) -> str:
        if number < 0:
            return self.posts_url(topic=number, **query)
        return reverse("topic", args=[self.dataset_id, self.pk, number], query=query | self.query)

    @property
    def organise_url(self) -> str:
        return reverse("run_organise", args=[self.dataset_id, self.pk])

    @property
    def edits_url(self) -> str:
        return reverse("run_edits", args=[self.dataset_id, self.pk])

    @property
    def unassigned_url(self) -> str:
        return self.posts_url(topic=-1)

    @cached_property
    def standing_edits(self) -> list["Edit"]:
        """Those that are not undone. `Runs.with_edits` loads them for many runs at once."""
        return list(self.edits.filter(undone_at=None))

    @property
    def shown_edits(self) -> list["Edit"]:
        return [] if self.is_shown_as_fitted else self.standing_edits

    @property
    def is_regrouped(self) -> bool:
        """Whether the edits that it is shown with give any post another topic."""
        return any(edit.kind in Edit.REGROUPING for edit in self.shown_edits)

    @property
    def inherited_repairs(self) -> dict[str, int]:
        """How many edits of each kind had shaped the topics that it continues."""
        return {} if self.is_reusable else self.details.get("repairs", {})

    @property
    def kind(self) -> Method:
        return METHODS[self.method]

    @property
    def recorded_settings(self) -> list[Setting]:
        """Its method's settings, less its `guides` and any that were added after it ran."""
        return [each for each in self.kind.settings if each.name in self.settings.keys() - {"guides"}]

    @property
    def title(self) -> str:
        without = [name for name in self.kind.inputs if name not in self.inputs]
        return self._title + f", without {' or '.join(without)}" * bool(without)

    @property
    def _title(self) -> str:
        if self.origin == Origin.ASSIGNED:
            return f"{self.kind.title}, new posts assigned"
        if self.origin == Origin.CONTINUED:
            return f"{self.kind.title}, continued"
        k = self.settings["k"]
        how = "cut to k =" if self.origin == Origin.RECUT else "k ="
        guided = f" with {len(self.guides)} guide{pluralize(self.guides)}" if self.guides else ""
        return f"{self.kind.title}{guided}, " + (f"{how} {k}" if k else "its own k")

    @property
    def guides(self) -> list[Guide]:
        """Those of its first topics."""
        return [Guide(*pair) for pair in self.settings.get("guides") or ()]

    @property
    def cuts(self) -> range:
        """The numbers of topics that it can be cut into."""
        return range(max(len(self.guides) + 1, 2), self.details.get("finest_k", 0) + 1)

    @property
    def shown_source(self) -> "Run | None":
        return self.source if is_outside_the_bin(self.source) else None

    @property
    def is_reusable(self) -> bool:
        """Whether it can be run again."""
        return self.origin in (Origin.FIT, Origin.RECUT)

    @property
    def can_continue(self) -> bool:
        return self.origin != Origin.ASSIGNED

    @property
    def folder(self) -> str:
        return f"{self.dataset.folder}/runs/{self.pk}"

    @property
    def inputs(self) -> list[str]:
        return self.kind.inputs_under(self.settings)


class Topic(models.Model):
    """A topic as it was fitted. `number` is its id everywhere."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="topics", db_index=False)
    number = models.PositiveIntegerField()
    size = models.PositiveIntegerField()
    # [word, weight] pairs, heaviest first.
    terms = models.JSONField()
    # What it is called until someone names it. Runs of version 0.1 have none, and no theme or trust.
    phrases = models.JSONField(default=list)
    theme = models.PositiveIntegerField(null=True)
    # The fields of `result.Trust`.
    stability = models.FloatField(null=True)
    top_author = models.FloatField(default=0)
    top_text = models.FloatField(default=0)
    is_emerging = models.BooleanField(default=False)
    # The name that it came with: its guide's, or the one that it had in the run that this one continues.
    name = models.CharField(max_length=LONGEST_NAME, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_topic_a_number")]

    @property
    def trust(self) -> Trust:
        return Trust(self.stability, self.top_author, self.top_text)


class Edit(models.Model):
    """One step in the repair of a run's topics. It is never deleted, only undone."""

    class Kind(models.TextChoices):
        NAME = "name"
        CARRY = "carry"
        MERGE = "merge"
        SPLIT = "split"
        MOVE = "move"
        FOLLOW = "follow"
        THEME = "theme"
        HIDE = "hide"

    REGROUPING = (Kind.MERGE, Kind.SPLIT, Kind.MOVE, Kind.FOLLOW)

    run = models.ForeignKey(Run, models.CASCADE, related_name="edits", db_index=False)
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    # Lists, each of which may be absent. docs/bundle.md says what they hold.
    changes = models.JSONField()
    # The numbers of the edits that cannot be undone without it.
    builds_on = models.JSONField(default=list)
    # The `key` and new `topic` of each post that it moves.
    file = models.CharField(max_length=200, blank=True)
    post_count = models.PositiveIntegerField(default=0)
    # Where names came from: another run, or a language model.
    source = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    suggested_by = models.CharField(max_length=200, blank=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # Version 0.1 kept no time.
    created_at = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_edit_a_number")]

    def part(self, name: str) -> list[Any]:
        return self.changes.get(name) or []

    @property
    def is_repair(self) -> bool:
        """Whether it does more than give names."""
        return self.kind not in (self.Kind.NAME, self.Kind.CARRY)


class Score(models.Model):
    """A run's topics as fitted against a gold set, on the posts that both hold."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="scores", db_index=False)
    gold = models.ForeignKey(GoldSet, models.CASCADE, related_name="+")
    post_count = models.PositiveIntegerField()
    # By the keys of `metrics.MEASURES`; empty if they share no post.
    values = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "gold"], name="one_score_a_gold_set")]


class Space(models.Model):
    """Where the posts of a run, or of a whole version, lie by their meaning. It can always be made again."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="spaces")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    run = models.OneToOneField(Run, models.CASCADE, null=True, related_name="+")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="space")
    # Arrays: each post's `key`, the fields of `reduction.Reduction` and, for a run, the map's `points`.
    file = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["version"], condition=models.Q(run=None), name="one_space_a_version"
            )
        ]

    def get_absolute_url(self) -> str:
        if self.run_id:
            return reverse("run_explore", args=[self.dataset_id, self.run_id])
        return reverse("similar", args=[self.dataset_id])

    @property
    def folder(self) -> str:
        return f"{self.dataset.folder}/spaces/{self.pk}"

    @property
    def is_ready(self) -> bool:
        return bool(self.file) and default_storage.exists(self.file)


class CachedArray(models.Model):
    """An array, such as embeddings, that can be made again from the posts. Deleting one is always safe."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="cached_arrays", db_index=False)
    name = models.CharField(max_length=100)
    file = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_array_a_name")]


class Shard(models.Model):
    """Texts that wait to be embedded by any worker. Deleting one is always safe."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="shards", db_index=False)
    job = models.OneToOneField(Job, models.CASCADE, related_name="shard")
    name = models.CharField(max_length=64)
    file = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_shard_a_name")]
