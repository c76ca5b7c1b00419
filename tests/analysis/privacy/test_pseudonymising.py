"""Pseudonyms on import."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.datasets.models import Dataset, HashKey
from annotation.datasets.screening import pseudonymised
from annotation.formats.record import Post
from annotation.text.entities import mentions
from annotation.text.pseudonyms import Pseudonymiser
from tests.building import import_file, import_rows, work_off
from tests.marked_project import AUTHOR, holding, marked_file, stored_files, stored_rows
from topicsite.projects.membership import create_project

PEOPLE = Pseudonymiser(b"key")
HANDLES = re.compile(rb"(?i)zqauthor|sample_user|bystander|zqplace")


@pytest.fixture
def hidden(project, owner, django_capture_on_commit_callbacks):
    file = SimpleUploadedFile("posts.jsonl", marked_file() + f"{{broken @{AUTHOR}\n".encode())
    preview = owner.post(reverse("upload_new", args=[project.pk]), {"file": file}).url
    assert "sample_user" not in owner.post(preview, {"name": "Hidden", "pseudonymise": "on"}).text
    with django_capture_on_commit_callbacks(execute=True):
        owner.post(preview, {"start": "", "name": "Hidden", "pseudonymise": "on"})
        work_off()
    return Dataset.objects.get()


def test_no_row_or_file_holds_a_handle(hidden, settings):
    assert holding(HANDLES, stored_rows() | stored_files(settings.MEDIA_ROOT)) == {}


def test_the_links_between_posts_are_those_of_a_plain_import(hidden, project):
    plain, posts = (
        import_file(project, marked_file(), "plain.jsonl").dataset.current.frame,
        hidden.current.frame,
    )
    assert posts["id", "reply_to", "retweet_of"].equals(plain["id", "reply_to", "retweet_of"])
    names = dict(zip(plain["author"].str.to_lowercase(), posts["author"], strict=True))
    assert len(set(names.values())) == len(names)
    for before, after, text in zip(plain["mentions"], posts["mentions"], posts["text"], strict=True):
        assert list(after) == [
            names.get(name, pseudonym) for name, pseudonym in zip(before, after, strict=True)
        ]
        assert tuple(after) == mentions(text)


def test_later_posts_get_the_same_pseudonyms(hidden, project):
    import_rows(project, [{"id": "1", "author": AUTHOR, "text": "Later"}], hidden)
    assert (
        hidden.posts.get(text="Later").author
        == hidden.posts.filter(text__startswith="zqalpha").first().author
    )


def test_each_project_has_a_key_of_its_own(hidden, owner):
    import_rows(create_project(owner.user, "Other"), [{"text": "Rain"}])
    assert len({key.secret for key in HashKey.objects.all()}) == 2


def test_an_author_is_erased_by_their_real_handle_and_stays_out(hidden, owner, project):
    owner.post(reverse("erase", args=[hidden.pk]), {"author": AUTHOR})
    work_off()
    import_file(project, marked_file(), "again.jsonl", hidden)
    assert not hidden.posts.filter(text__contains="zqalpha").exists()


@pytest.mark.parametrize(
    ("text", "handle"),
    [
        ("Hi {}!", "@Ann_1"),
        (".{}'s turn", "@ann"),
        ("{}さん", "＠ann"),
        ("RT {}: so", "@ann.example.com"),
        ("cut {}…", "@an"),
        ("{}.Thanks", "@ann"),
        ("hola {}", "@José"),
        ("{} hi", "@ann@mastodon.social"),
        ("{} hi", "@ann-b.bsky.social"),
        ("ask /{} now", "u/ann-b"),
        ("RT{}: so", "@ap"),
        ("rt{} so", "@AnnNews"),
        ("RT{}.Thanks", "@ann"),
        ("pure speculation{}", "@ann"),
        ("http://t.co/6CLk{} too", "@ann"),
        ("so RT {}: rain", "ann"),
        ('rain from:"{}"', "Ann Lee"),
    ],
)
def test_a_handle_is_rewritten_however_it_is_written(text, handle):
    sign, name = re.fullmatch(r"(@|＠|u/|)(.*)", handle).groups()
    assert PEOPLE.text(text.format(handle)) == text.format(sign + PEOPLE.name(name.upper()))


@pytest.mark.parametrize(
    "url",
    [
        "https://x.com/ann/status/1",
        "mobile.twitter.com/ann",
        "https://social.example/@ann/1",
        "https://bsky.app/profile/ann",
    ],
)
def test_a_link_to_a_profile_or_a_post_is_replaced(url):
    assert re.fullmatch(r"See https://link\.invalid/\w+\.", PEOPLE.text(f"See {url}."))


@pytest.mark.parametrize(
    "text",
    [
        "Meet @ 5",
        "cr@p",
        "tod@s",
        "lunch@12pm",
        "Please RT this: rain",
        "https://netflix.com/title",
        "menu/list 2024",
    ],
)
def test_other_text_stays(text):
    assert PEOPLE.text(text) == text


def test_an_email_address_gets_one_pseudonym_which_stays():
    once = PEOPLE.text("Write to Ann.Lee+x@mail.example.org.")
    assert re.fullmatch(r"Write to user_\w{12}@mail\.invalid\.", once)
    assert PEOPLE.text(once) == PEOPLE.text("Write to ann.lee+x@mail.example.org.") == once


def test_a_mastodon_mention_has_the_pseudonym_of_its_whole_address():
    post = pseudonymised(Post("1", "@ana hi", mentions=("ana@m.example",)), PEOPLE)
    assert post.text == f"@{PEOPLE.name('ana@m.example')} hi"


def test_ids_that_spell_out_an_account_are_rekeyed_alike():
    address = "https://social.example/users/ann/statuses/1"
    first, reply = (
        pseudonymised(post, PEOPLE) for post in (Post(address, "A"), Post("2", "B", reply_to=address))
    )
    assert "ann" not in first.id
    assert (reply.id, reply.reply_to) == ("2", first.id)
