from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property

from analysis.runs.models import LONGEST_NAME, Run
from analysis.supervised.models import ModelLabels
from annotation.datasets.models import Dataset, Post, Version
from annotation.labelling.models import CodebookVersion
from annotation.labelling.scheme import Question
from topicsite.jobs.models import Job
from topicsite.projects.models import Project, User


class Consent(models.Model):
    """An owner lets the project's posts go to this address, and to no other."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="consent")
    address = models.TextField()
    agreed_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    agreed_at = models.DateTimeField(auto_now=True)


class Prompt(models.Model):
    """One way to put a codebook's question to a language model. A change makes another."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="prompts")
    number = models.PositiveIntegerField()
    codebook_version = models.ForeignKey(CodebookVersion, models.RESTRICT, related_name="+")
    question_id = models.CharField(max_length=12)
    instructions = models.TextField(blank=True)
    # The system message, as it is sent.
    text = models.TextField()
    model = models.CharField(max_length=200)
    temperature = models.FloatField(null=True)
    longest_answer = models.PositiveIntegerField()
    longest_post = models.PositiveIntegerField()
    # The posts that it quotes, and those on which its author could read an earlier prompt's errors.
    seen = models.JSONField(default=list)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_prompt_a_number")]

    def __str__(self) -> str:
        return f"Prompt {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("prompt", args=[self.dataset_id, self.pk])

    @cached_property
    def question(self) -> Question:
        return self.question_in(self.codebook_version)

    def question_in(self, version: CodebookVersion) -> Question:
        question = version.scheme.question(self.question_id)
        assert question
        return question

    @property
    def kin(self) -> "models.QuerySet[Prompt]":
        """The dataset's prompts for the same question, this one included."""
        codebook = self.codebook_version.codebook_id
        return self.dataset.prompts.filter(codebook_version__codebook=codebook, question_id=self.question_id)


class Fault(models.TextChoices):
    OUTSIDE = "outside", "Not in the codebook"
    CUT = "cut", "Cut off at the longest answer"
    REFUSED = "refused", "Refused by the server"
    FAILED = "failed", "No reply"


class Reply(models.Model):
    """What a prompt got for one text: that of this post in this version."""

    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="replies", db_index=False)
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    # The ids of the chosen labels, with spaces between. With a fault the text is unanswered.
    value = models.TextField(blank=True)
    fault = models.CharField(max_length=10, choices=Fault, blank=True)
    # The start of an answer that did not count.
    said = models.TextField(blank=True)
    # As the server counted them, if it did.
    tokens_in = models.PositiveIntegerField(null=True)
    tokens_out = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["prompt", "post", "version"], name="one_reply_a_post")]


class Spender(models.Model):
    """A job's calls. Those in flight, and those whose fate is unknown, count at the most they can cost."""

    # Of a million tokens sent, and of a million received. With none, the cap is in tokens.
    price_in = models.FloatField(null=True)
    price_out = models.FloatField(null=True)
    currency = models.CharField(max_length=20, blank=True)
    cap = models.FloatField(null=True)
    tokens_in = models.PositiveBigIntegerField(default=0)
    tokens_out = models.PositiveBigIntegerField(default=0)
    # What the server calls the model that answered.
    served_as = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def cost(self, tokens_in: float, tokens_out: float) -> float:
        if self.price_in is None or self.price_out is None:
            return tokens_in + tokens_out
        return (tokens_in * self.price_in + tokens_out * self.price_out) / 1e6

    def in_words(self, cost: float) -> str:
        if self.price_in is None:
            return f"{cost:,.0f} tokens"
        return f"{cost:,.{4 if 0 < cost < 0.1 else 2}f} {self.currency}"

    @property
    def spent(self) -> str:
        return self.in_words(self.cost(self.tokens_in, self.tokens_out))

    @property
    def limit(self) -> str:
        return self.in_words(self.cap or 0)


class Purpose(models.TextChoices):
    TRIAL = "trial", "Trial"
    TEST = "test", "Test"
    ALL = "all", "Labelling"


class Asking(Spender):
    """A job that gets a prompt's replies for some texts. It asks for none that is stored."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="askings")
    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="askings")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="asking")
    purpose = models.CharField(max_length=10, choices=Purpose)
    # A trial or a test has its posts, and a labelling its Selection.
    keys = models.JSONField(default=list)
    filter = models.JSONField(default=dict)
    # The version of the codebook whose names and merges it went by in the end.
    named_by = models.ForeignKey(CodebookVersion, models.RESTRICT, null=True, related_name="+")
    # A trial's or a test's `agreement.figures`, which later labels do not move.
    figures = models.JSONField(default=dict)
    labels = models.ForeignKey(ModelLabels, models.SET_NULL, null=True, related_name="askings")

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return f"{self.prompt.get_absolute_url()}#{self.purpose}"

    @property
    def title(self) -> str:
        return f"{self.prompt}, {self.prompt.model}"


class Naming(Spender):
    """A job that asks for a name and a description of some of a run's topics."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="namings")
    run = models.ForeignKey(Run, models.CASCADE, related_name="namings")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="naming")
    model = models.CharField(max_length=200)
    numbers = models.JSONField()

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        if len(self.numbers) == 1:
            return self.run.topic_url(self.numbers[0])
        return reverse("topic_names", args=[self.dataset_id, self.run_id])


class Suggestion(models.Model):
    """It is a model's, and shows nowhere else, until a person accepts it. No `name` is no usable answer."""

    naming = models.ForeignKey(Naming, models.CASCADE, related_name="suggestions")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=LONGEST_NAME, blank=True)
    description = models.TextField(blank=True)
    # The posts that were sent, and how many the topic had then.
    keys = models.JSONField()
    size = models.PositiveIntegerField()
    accepted_at = models.DateTimeField(null=True)
    dismissed_at = models.DateTimeField(null=True)
