"""A project with one of everything, and with marker strings planted wherever a post or a name can get to."""

import io
import json
import re
import shutil
import zipfile
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from django.apps import apps
from django.core.files import File
from django.db import transaction
from django.test import override_settings
from django.utils import timezone

from analysis.bundle.models import Form
from analysis.bundle.team_names import TeamNames
from analysis.bundle.writing import write
from analysis.runs import editing
from analysis.runs.models import Topic
from analysis.runs.vectors import space_of
from analysis.stories.splitting import keep
from annotation.datasets import preparing
from annotation.datasets.models import Dataset
from annotation.datasets.sample import sample_posts
from annotation.judging import importing
from annotation.judging.models import StudyStory, Task
from annotation.labelling.blinding import wordings
from annotation.labelling.models import Coder, Item, Label, Slot
from tests.building import import_file, work_off
from tests.in_process import LocalVisitor
from tests.stand_in import stand_in
from tests.whole_project import WholeProject, crawl
from topicsite.projects.membership import first_account_path

# Whatever belongs to the marked author starts with "zq", and whatever names the team with "zt".
AUTHOR = "ZqAuthor_77"
TEXT = "zqalpha zqbeta zqgamma on the zqferry, zqdelta again #zqtag"
POST_ID = "7770000000000000"
THEIRS = re.compile(rb"(?i)zq(?:author|alpha|beta|gamma|ferry|delta|tag|link|page|place)|" + POST_ID.encode())
TEAM = re.compile(rb"(?i)zt(?:owner|coder|judge|session|assignment)")
QUOTING = f"Like “{TEXT}” by @{AUTHOR}, as ztcoder and ztjudge0 said"


def marked_rows():
    """Sample posts; the marked author's, in every theme; and others' that point at the first of those."""
    rows = sample_posts(per_theme=20)
    for number, row in enumerate(rows[::6]):
        text = f"{TEXT} {row['text'].split(': ')[-1]} https://example.org/zqlink"
        own = {"id": f"{POST_ID}{number:03}", "author": AUTHOR, "text": text, "place": "zqplace"}
        rows.append({**row, **own, "reply_to": "", "retweet_of": ""})
    first = next(row for row in rows if row["author"] == AUTHOR)
    others = [
        {"text": f"RT @{AUTHOR}: {first['text']}", "retweet_of": first["id"]},
        {"text": f"RT @{AUTHOR.lower()}: {first['text'][:80]}…"},
        {"text": f"So true! RT @{AUTHOR}: {first['text']}"},
        {"text": f"@{AUTHOR} no way", "reply_to": first["id"], "replies_to_name": AUTHOR},
        {"text": f"Look https://twitter.com/{AUTHOR}/status/{first['id']}", "quoted": first["text"]},
        {"text": "A page https://example.org/page"},
    ]
    base = {"created_at": "2030-01-01T00:00:00Z", "author": "bystander_1", "label": first["label"]}
    return rows + [{**base, "id": f"555000000000000000{n}", **row} for n, row in enumerate(others)]


def marked_file():
    return (
        "".join(json.dumps(row) + "\n" for row in marked_rows()).encode()
        + b"{broken "
        + TEXT.encode()
        + b"\n"
    )


def build():
    owner = LocalVisitor().join(first_account_path(), "ztowner")
    whole = WholeProject(owner, marked_file(), "posts.jsonl", labels=30)
    dataset = whole.data = Dataset.objects.get(pk=whole.dataset.split("/")[2])
    pages = [
        {"url": "https://example.org/zqlink", "text": "zqpage"},
        {"url": "https://example.org/page", "text": TEXT},
    ]
    owner.post(
        whole.dataset + "classifiers/links/",
        files={"file": ("p.jsonl", "\n".join(map(json.dumps, pages)).encode())},
    )
    owner.post(whole.dataset + "classifiers/hashtags/", {"typed": " ".join(_other_hashtags(dataset))})
    owner.post(
        whole.dataset + "runs/new/", {"method": "nmf", "k": 3, "q": f"-@{AUTHOR}", "exclude": f"@{AUTHOR}"}
    )
    guides = f"Storms: as @{AUTHOR} sees the rain\nQuarks: gluons"
    owner.post(whole.dataset + "runs/new/", {"method": "fusion", "encoder": "static", "guides": guides})
    owner.post(whole.run + "recut/", {"k": 3})
    space_of(dataset.runs.done().earliest("pk"))
    owner.post(whole.project + "uploads/", files={"file": ("again.jsonl", marked_file())})
    work_off()
    with patch.object(preparing, "FEW_POSTS", 0):
        preparing.start_early(dataset.current, wordings)
        work_off()
    owner.get(whole.run)  # scores it
    keep(dataset.splits.get(), {0: "A part", 1: "Another"})
    _plant(dataset)
    with stand_in() as server:
        whole.ask_a_model(server)
    _grow(whole)
    for query in (f"authors={AUTHOR}", f"q=zqferry OR from:{AUTHOR}", 'q=party:"zqplace party"'):
        made = owner.post(f"{whole.dataset}clean/new/?{query}", {"reason": QUOTING[:200]})
        assert made.url.endswith("/clean/")
        owner.post(dataset.exclusions.latest("pk").get_absolute_url(), {"action": "lift"})
    for by, first in (("author", AUTHOR), ("party", '"zqplace party"')):
        query = f"of=gold-1&by={by}&first={by}={first}"
        assert "✓ Pinned" in owner.post(f"{whole.dataset}findings/pin/?{query}", {"kind": "difference"}).text
    whole.report()
    return whole


def _grow(whole):
    """A second version completes the last posts, and a table about authors is joined."""
    fuller = "".join(json.dumps(row | {"likes": "3"}) + "\n" for row in marked_rows()[-12:])
    notice = json.dumps({"delete": {"status": {"id_str": "5550000000000000099"}}})
    for content in (fuller, notice):
        assert import_file(whole.data.project, content.encode(), "more.jsonl", whole.data).job.is_done
    table = f"account,party,friend\n{AUTHOR},zqplace party,\nbystander_1,Green,@{AUTHOR}\n"
    whole.owner.post(whole.dataset + "columns/", {"join": ""}, files={"file": ("people.csv", table.encode())})


def _other_hashtags(dataset):
    return [tag for tag, _ in dataset.current.profile["hashtags"] if tag != "zqtag"][:3]


def _plant(dataset):
    project, study = dataset.project, dataset.studies.get()
    codebook = project.codebooks.get().latest
    codebook.content["guidelines"] = QUOTING
    codebook.content["questions"][0]["options"][0] |= {
        "examples": TEXT,
        "definition": f"As {POST_ID}000: {QUOTING}",
    }
    codebook.save()
    Coder.objects.filter(project=project).exclude(name="ztowner").update(name="ztcoder")
    for model in (Slot, Label):
        model.objects.update(note=f"{QUOTING}, {AUTHOR} again")
    item = Item.objects.exclude(post__author=AUTHOR).first()
    question = codebook.scheme.questions[0]
    item.verdicts.create(
        question=question.id, value=[question.options[0].id], codebook_version=1, decided_by=study.created_by
    )
    for number, judge in enumerate(study.judges.order_by("pk")):
        judge.outside_id, judge.outside_session = f"ztjudge{number}", "ztsession"
        judge.save()
    results = f'HITId,AssignmentId,WorkerId,Input.text1,Answer.grade\nh,a,ztjudge1,"{TEXT}",x\n'.encode()
    batch = importing.receive(study, File(io.BytesIO(results), "results.csv"))
    study.batches.filter(pk=batch.pk).update(imported_at=timezone.now())
    Task.objects.filter(pk=Task.objects.earliest("pk").pk).update(batch=batch, assignment="ztassignment")
    StudyStory.objects.update(description=TEXT)
    dataset.stories.update(description=TEXT)
    dataset.studies.update(instructions=QUOTING)
    Topic.objects.filter(number=1).update(name=TEXT)
    run = dataset.runs.done().earliest("pk")
    editing.move(
        run,
        None,
        pl.Series(list(dataset.posts.filter(author=AUTHOR).values_list("pk", flat=True))),
        None,
        TEXT,
    )
    type(project).objects.update(description=QUOTING)


@pytest.fixture(scope="module")
def _built(django_db_setup, django_db_blocker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    with django_db_blocker.unblock(), override_settings(MEDIA_ROOT=folder), transaction.atomic():
        whole = build()
        whole.folder = folder
        yield whole
        transaction.set_rollback(True)


@pytest.fixture
def marked(_built, db, settings, _files_of_its_own):
    """Each test has the rows and the files to itself."""
    shutil.copytree(_built.folder, settings.MEDIA_ROOT, dirs_exist_ok=True)
    _built.data = Dataset.objects.get(pk=_built.data.pk)
    return _built


def bundle_of(project, form):
    """With every name of the team replaced."""
    stream, names = io.BytesIO(), TeamNames(project).found()
    write(project, Form(form), stream, replaced=[name.key for name in names])
    return stream.getvalue()


def members_of(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def readable(name, content):
    """A file's bytes, with whatever its format may have packed or spelt in another encoding."""
    if name.endswith(".zip"):
        return b"".join(readable(*member) for member in members_of(content).items())
    if name.endswith(".npz"):
        arrays = np.load(io.BytesIO(content)).values()
        return content + b"".join(str(each.tolist()).encode() for each in arrays if each.dtype.kind == "U")
    if name.endswith(".parquet"):
        return content + str(pl.read_parquet(content).rows()).encode()
    if name.endswith(".arrow"):
        return content + str(pl.read_ipc(content).rows()).encode()
    return content


def holding(pattern, contents):
    """For each name whose content has the pattern, the first place."""
    found = {name: pattern.search(readable(name, content)) for name, content in contents.items()}
    return {name: hit.string[max(0, hit.start() - 40) : hit.end() + 20] for name, hit in found.items() if hit}


def stored_files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stored_rows():
    return {
        f"{model._meta.label}.{field.name}": str(
            list(model._base_manager.values_list(field.attname))
        ).encode()
        for model in apps.get_models()
        for field in model._meta.concrete_fields
    }


def pages_of(visitor, start):
    """Every kind of page that a crawl finds, which must all open."""
    found = dict(
        crawl(visitor, start, lambda url: "/erase/?" not in url and "format=xlsx" not in url).values()
    )
    assert [url for url, response in found.items() if response.status_code >= 500] == []
    return {url: response.content for url, response in found.items() if response.status_code == 200}
