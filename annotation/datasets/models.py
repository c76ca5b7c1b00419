import secrets
from functools import lru_cache
from pathlib import Path, PurePosixPath

import orjson
import polars as pl
from django.db import models
from django.db.models import Q
from django.dispatch import Signal
from django.urls import reverse
from django.utils.functional import cached_property

from annotation.datasets import layers
from annotation.text.entities import readable
from topicsite import files
from topicsite.jobs.models import Job
from topicsite.projects.models import Project, User

LONGEST_REASON = 200
LONGEST_LISTED = 2000

# With `upload`, `version` and its `posts`, in the import's last transaction. Receivers may add to its report.
labels_imported = Signal()
# With `upload`, `version` and `user`, before the version is deleted. A receiver lets go of it, or gives the
# models whose rows rest on it in a way that no foreign key to it or its posts shows.
import_undone = Signal()


class Datasets(models.QuerySet["Dataset"]):
    def ready(self) -> "Datasets":
        """Those with a finished import that are not in the bin."""
        return self.filter(version__gt=0, deleted_at=None)


class Dataset(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=120)
    is_synthetic = models.BooleanField(default=False)
    is_pseudonymised = models.BooleanField(default=False)
    # It came in a pseudonymised bundle: its labels and results were made on the posts as they were before.
    has_bundle_pseudonyms = models.BooleanField(db_default=False)
    erased_from_at = models.DateTimeField(null=True)
    version = models.PositiveIntegerField(default=0)
    # The highest number of a gold set that was deleted for good. A paper may cite it, so it stays taken.
    spent_gold_number = models.PositiveIntegerField(db_default=0)
    # The columns of its table about authors, and as for a version's own, the guesses at their types.
    author_columns = models.JSONField(default=list)
    guessed_author_types = models.JSONField(null=True)
    # For each type, the columns for which the user has chosen it against the guess.
    chosen_types = models.JSONField(default=dict)
    # The further columns that stay when it is pseudonymised, on import or in a bundle.
    kept_columns = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True)

    objects = Datasets.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])

    @cached_property
    def current(self) -> "Version":
        return self.versions.get(number=self.version)

    @property
    def folder(self) -> str:
        """Where every stored file of the dataset goes, its runs' too."""
        return f"projects/{self.project_id}/datasets/{self.pk}"


class Version(models.Model):
    """The dataset as one import left it. Only an erasure changes it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    post_count = models.PositiveIntegerField()
    extra_columns = models.JSONField(default=list)
    # The `column_types.Guess` for each of them. None until it is needed, where no import has made them.
    guessed_types = models.JSONField(null=True)
    profile = models.JSONField()
    # Whether its files hold every post, or only what differs from the version before.
    is_whole = models.BooleanField(db_default=True)
    posts_file = models.CharField(max_length=200)
    index_file = models.CharField(max_length=200)
    # The further columns of the posts in `posts_file`. Where no import has made it, the first use does.
    columns_file = models.CharField(max_length=200, blank=True, db_default="")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_version_a_number")]

    @property
    def directory(self) -> str:
        return f"{self.dataset.folder}/versions/{self.number}"

    @property
    def frame(self) -> pl.DataFrame:
        """Its posts, oldest first, in the columns of `snapshot.SCHEMA`. `key` is a Post's primary key."""
        return layers.posts_in(self._layers)

    @property
    def search_index(self) -> layers.Index:
        return layers.index_of(self._layers)

    @property
    def _layers(self) -> layers.Layers:
        own = layers.Layer(self.posts_file, self.index_file)
        return (own,) if self.is_whole else (*_layers_below(self.dataset_id, self.number, own), own)


@lru_cache(maxsize=256)
def _layers_below(dataset_id: int, number: int, _top: layers.Layer) -> layers.Layers:
    found = []
    earlier = Version.objects.filter(dataset=dataset_id, number__lt=number).order_by("-number")
    for posts_file, index_file, is_whole in earlier.values_list("posts_file", "index_file", "is_whole"):
        found.append(layers.Layer(posts_file, index_file))
        if is_whole:
            break
    return tuple(reversed(found))


class PostFields(models.Model):
    """What is known of a post. `version` is the one that brought it."""

    version = models.PositiveIntegerField()
    source_id = models.TextField()
    created_at = models.DateTimeField(null=True)
    time_is_from_id = models.BooleanField(default=False)
    author = models.TextField(blank=True)
    text = models.TextField()
    reply_to = models.TextField(blank=True)
    retweet_of = models.TextField(blank=True)
    quote_of = models.TextField(blank=True)
    label = models.TextField(blank=True)
    language = models.TextField(blank=True)
    # Lists, one entry a line.
    mentions = models.TextField(blank=True)
    hashtags = models.TextField(blank=True)
    urls = models.TextField(blank=True)
    # A JSON object, as text, because PostgreSQL's JSON type would reorder the columns.
    extra = models.TextField(blank=True)
    is_context = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def columns(self) -> dict[str, str]:
        """The source's further columns."""
        return orjson.loads(self.extra) if self.extra else {}


class Post(PostFields):
    """A post as the latest version has it. `history.as_of` gives it as an earlier one had it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="posts", db_index=False)
    has_earlier_copies = models.BooleanField(db_default=False)
    # The first version without it, because a later file deleted it or edited it under a new id.
    removed_in = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["dataset", "source_id", "is_context"], name="one_post_an_id")
        ]
        indexes = [
            models.Index(fields=["dataset", "version"], condition=Q(version__gt=1), name="posts_added_later"),
            models.Index(
                fields=["dataset", "removed_in"], condition=Q(removed_in__gt=0), name="removed_posts"
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("post", args=[self.dataset_id, self.pk])

    @property
    def readable(self) -> str:
        """Its text as pages and reports show it. Downloads have it as it is stored."""
        return readable(self.text)

    @property
    def is_long(self) -> bool:
        return len(self.text) > LONGEST_LISTED

    @property
    def beginning(self) -> str:
        """What a list shows of a long post."""
        start = self.text[: LONGEST_LISTED // 2]
        return readable(start[:-30] + start[-30:].rsplit(" ", 1)[0]) + " …"


class EarlierCopy(PostFields):
    """A post as it was before the version `replaced_in` completed it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="earlier_copies", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="earlier_copies")
    replaced_in = models.PositiveIntegerField()

    class Meta:
        indexes = [models.Index(fields=["dataset", "source_id"], name="copies_by_id")]


class DeletionNotice(models.Model):
    """A keyed hash of an id that a file said was deleted, since the post may come in a later file."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="deletion_notices")
    version = models.PositiveIntegerField()
    digest = models.CharField(max_length=32)


class Author(models.Model):
    """A row of a dataset's table about authors. `name` is as `pseudonyms.bare` gives it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="authors", db_index=False)
    name = models.TextField()
    # As a post's.
    extra = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "name"], name="one_row_an_author")]

    @property
    def columns(self) -> dict[str, str]:
        return orjson.loads(self.extra) if self.extra else {}


class Grounds(models.TextChoices):
    SEARCH = "search", "Posts that matched a search"
    AUTHORS = "authors", "Posts by some accounts"
    COPIES = "copies", "Near-copies of one text"
    REPEATS = "repeats", "Every near-copy and retweet of an earlier post"
    TOPIC = "topic", "A topic"
    THEME = "theme", "A theme"
    CHOSEN = "chosen", "Chosen posts"


class Exclusion(models.Model):
    """Posts that are left out, and why. A lifted one stays, for the sake of what was made while it held."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="exclusions")
    grounds = models.CharField(max_length=20, choices=Grounds)
    # A search's `Selection.filter`.
    filter = models.JSONField(default=dict, blank=True)
    # The name of a topic or theme, or where the posts were chosen.
    subject = models.TextField(blank=True)
    reason = models.CharField(max_length=LONGEST_REASON)
    # Whether it also takes posts that are added later.
    is_rule = models.BooleanField(default=False)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    lifted_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def get_absolute_url(self) -> str:
        return reverse("exclusion", args=[self.dataset_id, self.pk])


class PostList(models.Model):
    """The posts of an exclusion in the version with that number, or those that a stored search found.

    Only an erasure or an undone import changes one, so a stored Selection can name it.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="post_lists")
    exclusion = models.ForeignKey(Exclusion, models.CASCADE, null=True, related_name="lists")
    version = models.PositiveIntegerField()
    file = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["exclusion", "version"], name="one_list_a_version")]

    @property
    def keys(self) -> pl.Series:
        return files.load_frame(self.file)["key"]


class Errand(models.Model):
    """Work on a dataset that is too long for a request, and has no row of its own. Its job's kind does it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="errands", db_index=False)
    job = models.OneToOneField(Job, models.RESTRICT, null=True, related_name="errand")
    # What is to be done, and to which version or round.
    name = models.CharField(max_length=120)
    number = models.PositiveBigIntegerField()
    options = models.JSONField(default=dict)
    # What it made, if anything, and the `posts_file` that this holds for. It can always be made again.
    file = models.CharField(max_length=200, blank=True)
    made_from = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["dataset", "name", "number"], name="one_errand_a_subject")
        ]

    def get_absolute_url(self) -> str:
        return self.dataset.get_absolute_url()


def new_secret() -> str:
    return secrets.token_hex(32)


class HashKey(models.Model):
    """The key of a project's pseudonyms and tombstones. No page or export shows it."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    secret = models.CharField(max_length=64, default=new_secret)


class Tombstone(models.Model):
    """A keyed hash of something erased, by which later imports know it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_tombstone_a_digest")]


class Upload(models.Model):
    """Files on their way into a dataset: previewed while `job` is None, then imported."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="uploads")
    uploaded_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    files = models.JSONField()
    options = models.JSONField(default=dict)
    job = models.OneToOneField(Job, models.RESTRICT, null=True, related_name="upload")
    report = models.JSONField(default=dict)
    rejected_file = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.project_id, self.pk])

    @property
    def title(self) -> str:
        first = PurePosixPath(self.files[0]).name
        return first if len(self.files) == 1 else f"{first} and {len(self.files) - 1} more"

    @property
    def made_a_version(self) -> bool:
        return any(self.report.get(count) for count in ("added", "changed", "removed"))

    @property
    def is_undone(self) -> bool:
        return self.job is not None and self.job.kind == "undo_import"

    def paths(self) -> list[Path]:
        return [files.local_path(name) for name in self.files]
