import secrets
from collections.abc import Sequence

from django.db import models
from django.db.models import Max, Q
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from annotation.datasets.history import as_of
from annotation.datasets.models import Dataset, Post, Version
from topicsite.projects.models import User

INSTRUCTIONS = """\
Each task describes a story in one sentence, and shows a few social-media posts. Say how relevant each \
post is to that story. Go by its text alone, and do not look it up. It does not matter whether you agree \
with it."""
INTRUDER_INSTRUCTIONS = """\
Each question shows a few social-media posts. All but one were put together as being about the same \
subject. Choose the one that does not belong. Go by what the posts are about, not by their tone or length, \
and do not look them up. If you cannot tell, make your best guess."""
ATTENTION_CHECK = "This one checks that you are reading. Choose it as the post that does not belong."
CONSENT = """\
This is a research study. The posts are real, and some may be offensive or upsetting. We record your \
answers, the time that you take, and the participant id that you arrive with, if any. Taking part is \
voluntary, and you can stop at any time."""
# No letter that passes for a digit, since people type these codes.
CODE_SIGNS = "ACDEFHJKLMNPRTUVWXY34679"


class Answer(models.TextChoices):
    HIGH = "high", "Highly relevant"
    SOMEWHAT = "somewhat", "Somewhat relevant"
    NOT = "not", "Not relevant"
    SPAM = "spam", "Spam or unreadable"


MOST_POSTS_A_QUESTION = 6
PLACES = [(str(place), f"Post {place}") for place in range(1, MOST_POSTS_A_QUESTION + 1)]
"""The answers of an intruder test."""


class Studies(models.QuerySet["Study"]):
    def shown(self) -> "Studies":
        """Those that are not in the bin, alone or with their dataset or project."""
        return self.filter(deleted_at=None, dataset__deleted_at=None, dataset__project__deleted_at=None)


class Study(models.Model):
    """Systems' ranked lists for some stories, frozen when it is made, and the terms of judging them.

    In an intruder test the one system is a run, a story is one of its topics, and an item is a question.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="studies")
    name = models.CharField(max_length=120)
    # [name, how its lists were made] pairs. A system's place in this list is its number and colour.
    systems = models.JSONField()
    # By place, for the systems that are runs. None where a bundle lacked the run.
    run_keys = models.JSONField(default=dict)
    # Only for an intruder test: how its questions were drawn, as `intruders.Drawn` has it.
    intruders = models.JSONField(null=True)
    instructions = models.TextField(default=INSTRUCTIONS, max_length=10_000)
    consent = models.TextField(default=CONSENT, max_length=10_000)
    judges_per_post = models.PositiveSmallIntegerField(default=3)
    posts_per_task = models.PositiveSmallIntegerField(default=5)
    tasks_per_judge = models.PositiveSmallIntegerField(default=20)
    lease_minutes = models.PositiveSmallIntegerField(default=15)
    completion_url = models.URLField(max_length=500, blank=True)
    id_parameter = models.CharField(max_length=40, default="PROLIFIC_PID")
    token = models.CharField(max_length=40, blank=True, db_index=True)
    link_expires_at = models.DateTimeField(null=True)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True)

    objects = Studies.as_manager()

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.url("study")

    def url(self, name: str, *args: object, **query: str | int) -> str:
        return reverse(name, args=[self.dataset_id, self.pk, *args], query=query)

    @property
    def folder(self) -> str:
        return f"{self.dataset.folder}/studies/{self.pk}"

    @property
    def is_intruder_test(self) -> bool:
        return self.intruders is not None

    @property
    def unit(self) -> str:
        """What a judge gives one answer to."""
        return "question" if self.is_intruder_test else "post"

    @property
    def effort(self) -> int:
        """How many times as long an answer takes as the grade of one post."""
        return 2 if self.is_intruder_test else 1

    @property
    def system_names(self) -> list[str]:
        return [name for name, _ in self.named_systems]

    @property
    def named_systems(self) -> list[tuple[str, str]]:
        runs = {
            int(at): f"Run {key}: " if key else f"Deleted run (system {int(at) + 1}): "
            for at, key in self.run_keys.items()
        }
        return [(runs.get(at, "") + name, how) for at, (name, how) in enumerate(self.systems)]

    @property
    def has_live_link(self) -> bool:
        return bool(self.token and self.link_expires_at and self.link_expires_at > timezone.now())

    def contents(self) -> str:
        """What would go with it, in words."""
        given = Judgment.objects.filter(item__study=self).exclude(answer="")
        stories, judgments = self.stories.count(), given.count()
        judges = given.values("judge").distinct().count()
        asked = f"the ranked lists of {stories:,} stor{pluralize(stories, 'y,ies')}"
        if self.is_intruder_test:
            asked = f"the questions on {stories:,} topic{pluralize(stories)}"
        answers = f"{judgments:,} judgment{pluralize(judgments)} by {judges:,} judge{pluralize(judges)}"
        return f"{answers}, and {asked}"


class StudyStory(models.Model):
    """A story as judges read it. `number` counts from 1, and names it in TREC files."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="stories", db_index=False)
    number = models.PositiveIntegerField()
    description = models.TextField()

    class Meta:
        db_table = "judging_story"
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="one_story_a_number")]

    def __str__(self) -> str:
        return f"{self.number} · {self.description}"


class Gold(models.TextChoices):
    """What a gold question expects. Careful judges differ on the degree, so only the side counts."""

    RELEVANT = "relevant", "Relevant"
    IRRELEVANT = "irrelevant", "Not relevant"
    RETIRED = "retired", "Retired"
    ATTENTION = "attention", "Attention check"


RIGHT_ANSWERS = {Gold.RELEVANT: (Answer.HIGH, Answer.SOMEWHAT), Gold.IRRELEVANT: (Answer.NOT, Answer.SPAM)}
GOLD_IN_USE = (*RIGHT_ANSWERS, Gold.ATTENTION)


class Items(models.QuerySet["Item"]):
    def with_post_ids(self) -> "Items":
        """A study may pool thousands of long posts, so `posts_as_read` fetches the few that are shown."""
        own = (field.name for field in Item._meta.fields)
        return self.select_related("post").only(*own, "post__source_id")


class Item(models.Model):
    """A post to judge for a story: one of the pool, or a gold question. A story's are stored shuffled."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    story = models.ForeignKey(StudyStory, models.CASCADE, related_name="items", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    # Its rank in each system's list, from 1, or None.
    ranks = models.JSONField(default=list)
    # In an intruder test, the keys of the question's posts in the order of the page. `post` is the intruder.
    shown = models.JSONField(default=list)
    gold = models.CharField(max_length=10, choices=Gold, blank=True)

    objects = Items.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["story", "post"], name="one_item_a_post_and_story")]

    @property
    def right_answers(self) -> tuple[str, ...]:
        """Those of a gold question in use, or of any question of an intruder test."""
        if self.shown:
            return (str(self.shown.index(self.post_id) + 1),)
        return RIGHT_ANSWERS.get(Gold(self.gold), ()) if self.gold else ()


def posts_as_read(study: Study, items: Sequence[Item]) -> list[list[Post]]:
    """Each item's post, or a question's several, as when the study was made: every judge reads the same."""
    shown = [item.shown or [item.post_id] for item in items]
    posts = Post.objects.in_bulk({key for keys in shown for key in keys})
    if any(post.has_earlier_copies for post in posts.values()):
        versions = Version.objects.filter(dataset=study.dataset_id, created_at__lte=study.created_at)
        as_of(list(posts.values()), versions.aggregate(last=Max("number", default=1))["last"])
    check = Post(text=ATTENTION_CHECK)
    return [
        [check if item.shown and item.gold and key == item.post_id else posts[key] for key in keys]
        for item, keys in zip(items, shown, strict=True)
    ]


class Entry(models.TextChoices):
    LINK = "link", "By link"
    MEMBER = "member", "Member"
    IMPORTED = "imported", "Imported"


def new_code() -> str:
    return "".join(secrets.choice(CODE_SIGNS) for _ in range(10))


class Judge(models.Model):
    """One person in one study. Unless imported, they gave their consent at `created_at`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="judges")
    entry = models.CharField(max_length=10, choices=Entry)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # As an outside platform knows the person, its own study and this visit. None of them is verified.
    outside_id = models.CharField(max_length=100, blank=True)
    outside_study = models.CharField(max_length=100, blank=True)
    outside_session = models.CharField(max_length=100, blank=True)
    code = models.CharField(max_length=10, default=new_code)
    created_at = models.DateTimeField(auto_now_add=True)
    rejected_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="one_judge_a_member"),
            models.UniqueConstraint(
                fields=["study", "outside_id"], condition=~Q(outside_id=""), name="one_judge_an_outside_id"
            ),
        ]

    def __str__(self) -> str:
        return self.user.username if self.user else self.outside_id or f"Judge {self.pk}"


class Batch(models.Model):
    """A results file from an outside platform: previewed while `imported_at` is None."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    name = models.CharField(max_length=200)
    file = models.CharField(max_length=300)
    report = models.JSONField(default=list)
    imported_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]


class Task(models.Model):
    """A few posts of one story, leased to one judge until `expires_at`."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="tasks")
    leased_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    submitted_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True)
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="tasks")
    assignment = models.TextField(blank=True)
    # A later file in which the platform has rejected this assignment, unless it has approved it since.
    withdrawn_by = models.ForeignKey(Batch, models.SET_NULL, null=True, related_name="withdrawn")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["judge"], condition=Q(submitted_at=None), name="one_open_task_a_judge"
            )
        ]


class Judgments(models.QuerySet["Judgment"]):
    def given(self) -> "Judgments":
        return self.exclude(answer="").order_by("task__submitted_at", "pk")

    def accepted(self) -> "Judgments":
        return self.filter(judge__rejected_at=None, task__withdrawn_by=None)


class Judgment(models.Model):
    """Made blank with its task, in the order of the page. Its answer is written once, and never changed."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="judgments")
    item = models.ForeignKey(Item, models.CASCADE, related_name="judgments", db_index=False)
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="judgments")
    answer = models.CharField(max_length=10, choices=[*Answer.choices, *PLACES], blank=True)

    objects = Judgments.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "judge"], name="one_judgment_a_judge")]
