from collections.abc import Iterable

from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property

from annotation.datasets.models import Dataset, Post, Version
from annotation.datasets.selection import Selection
from annotation.labelling.scheme import Scheme
from topicsite.jobs.models import Job
from topicsite.projects.models import Project, User


class Codebook(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="codebooks")
    name = models.CharField(max_length=120)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def latest(self) -> "CodebookVersion":
        return self.versions.latest("number")


class CodebookVersion(models.Model):
    codebook = models.ForeignKey(Codebook, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    content = models.JSONField()
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["codebook", "number"], name="one_codebook_a_number")]

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme.from_json(self.content)


class Coder(models.Model):
    """Someone who labels. One whose labels were imported has no account."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="coders")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="coders")
    name = models.TextField()

    class Meta:
        db_table = "labelling_rater"
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_rater_an_account"),
            models.UniqueConstraint(fields=["project", "name"], name="one_rater_a_name"),
        ]

    def __str__(self) -> str:
        return self.name


class Draw(models.TextChoices):
    RANDOM = "random", "A random sample"
    STRATIFIED = "stratified", "A stratified random sample"
    FIRST = "first", "The first posts by time"
    ALL = "all", "All posts"
    CHOSEN = "chosen", "Chosen posts, not at random"
    TEACHING = "teaching", "The posts that teach a classifier most, not at random"
    IMPORTED = "imported", "Labelled elsewhere"


class Rounds(models.QuerySet["Round"]):
    def ready(self) -> "Rounds":
        return self.filter(is_drawn=True, deleted_at=None)

    def main(self) -> "Rounds":
        """Those whose answers are pooled, for agreement, gold sets and the tests of models."""
        return self.ready().filter(is_pilot=False).exclude(draw=Draw.TEACHING)

    def teaching(self) -> "Rounds":
        return self.ready().filter(draw=Draw.TEACHING)


class Round(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="rounds")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    codebook = models.ForeignKey(Codebook, models.RESTRICT, related_name="rounds")
    name = models.CharField(max_length=120)
    is_pilot = models.BooleanField(default=False)
    draw = models.CharField(max_length=12, choices=Draw)
    # The fields of `sampling.Design`.
    design = models.JSONField(default=dict)
    shown_columns = models.JSONField(default=list)
    # It draws the round. A teaching round's is done again after every batch.
    job = models.OneToOneField(Job, models.RESTRICT, null=True, related_name="round")
    is_drawn = models.BooleanField(default=False)
    item_count = models.PositiveIntegerField(default=0)
    # The slots that have no coder. `coders.recount` keeps it, since a round can have a million slots.
    waiting_count = models.PositiveIntegerField(default=0)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)
    blinding_lifted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    blinding_lifted_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True)

    objects = Rounds.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("round", args=[self.dataset_id, self.pk])

    @property
    def is_teaching(self) -> bool:
        return self.draw == Draw.TEACHING

    @property
    def checks_topics(self) -> bool:
        return bool(self.design.get("topics"))

    def stratum_name(self, stratum: str) -> str:
        names = self.design.get("stratum_names")
        return names[int(stratum)] if names and stratum.isdecimal() else stratum

    @property
    def selection(self) -> Selection:
        """The posts that it was drawn from."""
        return Selection.recorded(self.version, self.design.get("filter"))

    @property
    def is_under_way(self) -> bool:
        if self.closed_at:
            return False
        slots = Slot.objects.filter(seat__in=self.seats.filter(left_at=None))
        is_left = self.waiting_count or slots.filter(status=Status.OPEN).exists()
        return bool(is_left) or slots.incomplete(self.codebook.latest).exists()


class Seat(models.Model):
    """A coder's place in a round."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="seats")
    coder = models.ForeignKey(Coder, models.CASCADE, related_name="seats", db_column="rater_id")
    left_at = models.DateTimeField(null=True)
    # When they first saw labels or topics after their last post. What they give later is not blind.
    unblinded_at = models.DateTimeField(null=True)
    # When they first saw other coders' answers after their last post. What they gave before is final.
    final_at = models.DateTimeField(null=True)
    has_blind_work = models.BooleanField(default=True)
    # Done or not. `coders.recount` keeps it.
    slot_count = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "coder"], name="one_seat_a_rater")]

    def __str__(self) -> str:
        return self.coder.name


class Sighting(models.Model):
    """Someone opened a page that could show a round's labels. They may become its coder afterwards."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="sightings", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    seen_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "user"], name="one_sighting_a_user")]


class Item(models.Model):
    """A text that a round asks about, through the first post that has it."""

    round = models.ForeignKey(Round, models.CASCADE, related_name="items", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    copies = models.PositiveIntegerField(default=1)
    stratum = models.TextField(blank=True)
    # Its chance of being drawn; None where chance did not decide.
    probability = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["round", "post"], name="one_item_a_post")]


class Status(models.TextChoices):
    OPEN = "open"
    LABELLED = "labelled"
    SKIPPED = "skipped"


LATE = "late"
"""The status, in the history alone, of a save that came when it could no longer count."""


class Slots(models.QuerySet["Slot"]):
    """These go by the seat. Going by the item would read every slot of a round, however few are done."""

    def seated(self, rounds: Iterable[Round]) -> "Slots":
        return self.filter(seat__in=Seat.objects.filter(round__in=rounds))

    def labelled(self, rounds: Iterable[Round]) -> "Slots":
        return self.seated(rounds).filter(status=Status.LABELLED)

    def done(self, rounds: Iterable[Round]) -> "Slots":
        return self.seated(rounds).filter(status__in=(Status.LABELLED, Status.SKIPPED))

    def incomplete(self, version: CodebookVersion) -> "Slots":
        """Those that were labelled before one of that version's questions was added."""
        if version.number == 1:
            return self.none()
        older = self.filter(status=Status.LABELLED, codebook_version__lt=version.number)
        return older.exclude(answers__has_keys=[question.id for question in version.scheme.asked])


class Slot(models.Model):
    """One of the places that an item has for coders, with its coder's current answers.

    The slots are made with the round, so no race can give a post more coders than it should have.
    Their keys rise in the order in which they are asked.
    """

    item = models.ForeignKey(Item, models.CASCADE, related_name="slots", db_index=False)
    seat = models.ForeignKey(Seat, models.CASCADE, null=True, related_name="slots", db_index=False)
    status = models.CharField(max_length=10, choices=Status, db_default=Status.OPEN)
    was_shown = models.BooleanField(db_default=False)
    # Question id to label ids, as in `scheme`.
    answers = models.JSONField(null=True)
    is_flagged = models.BooleanField(db_default=False)
    note = models.TextField(db_default="")
    codebook_version = models.PositiveIntegerField(null=True)
    answered_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    was_blind = models.BooleanField(db_default=True)

    objects = Slots.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "seat"], name="one_slot_a_coder")]
        indexes = [
            models.Index(fields=["seat", "status", "id"], name="slots_in_order"),
            models.Index(fields=["seat"], condition=models.Q(is_flagged=True), name="flagged_slots"),
        ]


def about_items_of(rounds: Iterable[Round]) -> models.Exists:
    """Picks labels or verdicts. A join would have SQLite start from the items, which can be far more."""
    return models.Exists(Item.objects.filter(pk=models.OuterRef("item"), round__in=rounds))


class Label(models.Model):
    """The history behind the slots. Rows are only ever added: one a question, or one for a skip or undo."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="labels")
    coder = models.ForeignKey(Coder, models.RESTRICT, related_name="+", db_index=False, db_column="rater_id")
    token = models.CharField(max_length=40)
    status = models.CharField(max_length=10, choices=[*Status.choices, (LATE, "Late")])
    question = models.CharField(max_length=12, blank=True)
    value = models.JSONField(null=True)
    is_flagged = models.BooleanField(default=False)
    note = models.TextField(blank=True)
    codebook_version = models.PositiveIntegerField()
    answered_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "token", "question"], name="one_label_a_save")]


class Verdict(models.Model):
    """An adjudicator's answer. The latest for a text and question counts; None takes the earlier back."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="verdicts")
    question = models.CharField(max_length=12)
    value = models.JSONField(null=True)
    # The coders' differing answers that it chose between. None on decisions from before they were recorded.
    votes = models.JSONField(null=True)
    codebook_version = models.PositiveIntegerField()
    decided_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    decided_at = models.DateTimeField(auto_now_add=True)
