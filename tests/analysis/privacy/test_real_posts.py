"""Erasure on real posts. The check reads the corpus file, and shares no code with the eraser."""

import csv
import re

import pytest

from annotation.datasets.models import Dataset
from tests.analysis.privacy.test_cases import erase
from tests.building import import_file
from tests.marked_project import bundle_of, members_of
from tests.shared_data import shared

LENGTH = 6


def runs(text):
    words = re.findall(r"[a-z0-9]+", re.sub(r"http\S+|[@#]\w+|&\w+;", " ", text.lower()))
    return {" ".join(words[at : at + LENGTH]) for at in range(len(words) - LENGTH + 1)}


def words_of(target, rows):
    """The runs that the target wrote before anyone else did, in its posts or in their retweets."""
    theirs, others = set(), set()
    for row in sorted(rows, key=lambda row: row["created_at"]):
        is_theirs = target in (row["author"], row["id"]) or row["text"].startswith(f"RT @{target}:")
        own = re.split(r'RT @|["“]@', row["text"].removeprefix(f"RT @{target}:"))[0]
        if is_theirs:
            theirs |= runs(own) - others
        elif f"@{target}" not in row["text"]:
            others |= runs(row["text"])
    return theirs


@pytest.mark.parametrize(
    ("corpus", "targets"),
    [
        ("gop_debate", ["RWSurferGirl", "SupermanHotMale"]),
        ("rumoureval2017", ["524952883343925249", "AFPphoto", "mashable", "WarrenFinn"]),
    ],
)
def test_no_run_of_the_words_and_no_handle_is_left_and_no_other_post_changes(project, owner, corpus, targets):
    path = shared(f"corpora/{corpus}.csv")
    rows = list(csv.DictReader(path.open(encoding="utf-8", newline="")))
    dataset = import_file(project, path.read_bytes()).dataset
    before = dict(dataset.posts.values_list("source_id", "text"))
    theirs = set().union(*(words_of(target, rows) for target in targets))
    named = re.compile(rf"(?:{'|'.join(targets)})\b", re.IGNORECASE)
    assert sum(bool(runs(text) & theirs) for text in before.values()) > 50

    for target in targets:
        erase(owner, dataset, **{"source_id" if target.isdigit() else "author": target})

    after = dict(Dataset.objects.get().current.frame["id", "text"].rows())
    assert after == dict(dataset.posts.values_list("source_id", "text"))
    assert [text for text in after.values() if runs(text) & theirs or named.search(text)] == []
    bystanders = {
        row["id"]
        for row in rows
        if not (runs(row["text"]) & theirs or named.search(f"{row['id']} {row['author']} {row['text']}"))
    }
    assert [before[id] for id in bystanders if after.get(id) != before[id]] == []
    bundled = members_of(bundle_of(project, "full"))["tables/posts.jsonl"].decode()
    assert not named.search(bundled)


def test_a_pseudonymised_bundle_has_no_handle_or_address_after_any_sign(project):
    import_file(project, shared("corpora/rumoureval2017.csv").read_bytes())
    posts = members_of(bundle_of(project, "pseudonymised"))["tables/posts.jsonl"].decode()
    assert re.findall(r"\w*@(?!user_|mail\.invalid)\w{3,}", posts) == []
