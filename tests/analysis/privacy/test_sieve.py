"""The sieve only saves reading: an erasure finds the same when it reads every post."""

import random
from collections import Counter

import numpy as np
import polars as pl
import pytest

from analysis.privacy.finding import find
from analysis.privacy.models import Erasure
from analysis.privacy.scrubbing import Scrubber
from analysis.privacy.sieve import Sieve
from analysis.privacy.wordings import Phrases, WordCounts, Wordings
from annotation.datasets import storing
from annotation.datasets.models import Dataset, Post
from annotation.datasets.screening import pseudonymised, pseudonymiser_of
from annotation.formats import record
from annotation.text.quoting import words_of
from topicsite import bulk
from topicsite.progress import silent

ODD = [*"aB1_ &;#'’…🙂éİßΣ\u0301洪水กाﷺ\n", "&amp;", "&AMP;", "&quot;", "&lt;", "flood", "ΟΔΟΣ"]
AUTHORS = ["ann_1", "Bo", "StraßeAmt", "riverwatchers", "di.bsky.social", "eve@m.example", "Fay Lee", "", ""]


def test_words_are_those_that_each_text_gives_alone():
    chance = random.Random(0)
    texts = ["".join(chance.choices(ODD, k=chance.randrange(12))) for _ in range(1500)]
    wordings, words = Wordings(pl.Series(texts)), [words_of(text) for text in texts]
    counts = WordCounts([wordings.uses(np.ones(len(texts), bool))])
    expected = Counter(word for some in words for word in set(some))
    assert {word: counts.of(word) for word in [*expected, "absent"]} == {**expected, "absent": 0}
    for row, some in enumerate(words[:200]):
        assert not some or row in wordings.rows_with(Phrases([tuple(some[-5:])]))


def conversation(chance):
    """Posts that copy, quote, answer and name earlier ones in many ways, in no order."""

    def words(count):
        return " ".join("".join(chance.choices("bdgklmnpaeiou", k=6)) for _ in range(count))

    def naming(post):
        name = chance.choice([str, str.upper, str.casefold])(post.author or "nobody")
        return chance.choice(
            [
                *(f"@{name}", name, f"#{name}", f"@{name[:6]}…", f"https://x.com/{name}/status/{post.id}"),
                *(f'from:"{name}"', f"RT {name}: {words(2)}", f"{name}@mail.example", post.id, "@erased"),
            ]
        )

    posts = []
    for number in range(160):
        post = record.Post(str(chance.choice([10**14, 0]) + number), words(8), author=chance.choice(AUTHORS))
        if number > 20:
            other, way = chance.choice(posts), chance.randrange(11)
            post.author = post.author if chance.random() < 0.3 else f"person{number}"
            credit = f"RT @{other.author or 'someone'}: "
            post.text = {
                0: credit + other.text,
                1: credit + other.text[: chance.choice([18, 64])] + "…",
                2: f"{words(2)} “{other.text.upper()}”",
                3: other.text.replace(" ", "  "),
                4: f"{words(3)} {naming(other)}",
                5: f"{words(1)} {naming(other)}",
                6: f"{words(3)} {words(1)}@mail.example {other.text[-20:]} http://t.co/{number % 3}",
            }.get(way, post.text)
            post.retweet_of = chance.choice([other.id, "unknown", ""]) if way == 3 else ""
            post.reply_to = other.id if way == 7 else ""
            post.urls = (f"http://t.co/{number % 3}",) * (way == 6) + (naming(other),) * (way == 8)
            post.extra = {"cell": chance.choice([other.text, naming(other)])} if way > 8 else {}
        posts.append(post)
    chance.shuffle(posts)
    return posts


def outcome(erasure, texts):
    found = find(erasure, silent)
    scrubber = Scrubber(found)
    scrubbed = [scrubber._words(text) for text in texts]
    return found.erased, found.cleaned, found.tombstones.digests, found.lost_urls, scrubbed


@pytest.mark.parametrize("seed", range(2))
def test_it_finds_what_reading_every_post_finds(project, monkeypatch, seed):
    chance, people = random.Random(seed), pseudonymiser_of(project.pk)
    posts = conversation(chance)
    hidden = [pseudonymised(post, people, ["cell"], rekeys_all=True) for post in posts[::2]]
    for some in (posts, hidden):
        dataset = Dataset.objects.create(project=project, version=1)
        bulk.insert(Post, storing.COLUMNS, [storing.as_row(dataset.pk, 1, post) for post in some])
    monkeypatch.setattr(
        "analysis.privacy.finding._linked_retweets", lambda *_: set()
    )  # There is no snapshot.
    keys, texts = (
        list(Post.objects.order_by("pk").values_list("pk", flat=True)),
        [each.text for each in posts[:60]],
    )
    names = [
        name.casefold() if place % 2 == seed % 2 else people.name(name)
        for place, name in enumerate(AUTHORS[:7])
    ]
    erasures = [Erasure(project=project, author=name) for name in names]
    erasures += [Erasure(project=project, post_key=key) for key in chance.sample(keys, 8)]
    assert len(find(erasures[0], silent).read) < len(keys) / 2
    sifted = [outcome(each, texts) for each in erasures]
    monkeypatch.setattr(Sieve, "about", lambda *_: set(keys))
    monkeypatch.setattr(Sieve, "with_phrases", lambda *_: set(keys))
    for erasure, found in zip(erasures, sifted, strict=True):
        assert found == outcome(erasure, texts)
    assert sum(len(cleaned) for _, cleaned, *_ in sifted) > 30
