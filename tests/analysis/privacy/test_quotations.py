"""What becomes of other people's posts that quote erased words, or only share some."""

import pytest

from annotation.datasets.models import Post
from tests.analysis.privacy.test_cases import erase
from tests.building import import_rows

SAID = "Is it just me or does anyone else think the harbour ferry timetable punishes nurses #ferry"
QUOTING = {
    f"“@AnnLee: {SAID}” so true": "[erased] so true",
    f'"@annlee: {SAID} https://t.co/abc" ha': "[erased] ha",
    f"Retweeted Ann Lee (@AnnLee):\n\n{SAID}": "[erased]",
    f"Yes! RT@AnnLee {SAID} <- this": "Yes! [erased] <- this",
    f"Yes! RT AnnLee: {SAID}": "Yes! [erased]",
    f"RT @cy: “@AnnLee: {SAID[:62]}…": "RT @cy: [erased]",
    "Hm “@AnnLee: Is it just m…": "Hm [erased]",
    "Hm MT @AnnLee: ferry times hurt nurses": "Hm [erased]",
    f"{SAID.upper()} (via @AnnLee)": "[erased] (via @erased)",
    SAID: "[erased]",
    f"{SAID[:69]}… https://t.co/x": "[erased] https://t.co/x",
    "I too say the harbour ferry timetable punishes nurses, sadly": "I too say [erased], sadly",
    "She wrote “anyone else think the harbour” there": "She wrote “[erased]” there",
    "So: is it just me or do others think the harbour ferry timetable punishes nurses": "So: [erased]",
    "Ask AnnLee or #annlee, thanks@AnnLee": "Ask [erased] or #[erased], thanks@erased",
    "RT @cy: I agree with @AnnLe…": "RT @cy: I agree with @erased…",
    "Write to ann@lee.example or bo@lee.example": "Write to [erased] or bo@lee.example",
}
INNOCENT = [
    "Is it just me or does anyone else think it is cold",
    "Happy new year to you all",
    "The harbour ferry is late and the nurses wait",
    "Storm closes northern motorway bridge until Friday morning",
    "Wow “@news: Storm closes northern motorway bridge until Friday morning”",
    "Council votes tonight on library closures across the county",
]


def posts(*others):
    earlier = [("di", INNOCENT[-1])]
    theirs = [SAID, "Happy new year to you all", f"Oh no RT @news: {INNOCENT[3]}", INNOCENT[-1]]
    theirs = [("AnnLee", text) for text in [*theirs, "Mail me: ann@lee.example"]]
    return [
        {"id": str(day), "created_at": f"2024-01-01T00:{day:02}:00Z", "author": author, "text": text}
        for day, (author, text) in enumerate([*earlier, *theirs, *(("bo", text) for text in others)])
    ]


def left(dataset):
    return list(dataset.posts.filter(author="bo").order_by("pk").values_list("text", flat=True))


def test_quotations_go_in_every_style_and_shared_phrases_stay(project, owner):
    dataset = import_rows(project, posts(*QUOTING, *INNOCENT))
    erase(owner, dataset, author="annlee")
    assert left(dataset) == [*QUOTING.values(), *INNOCENT]
    assert dataset.posts.get(author="di").text == INNOCENT[-1]
    assert not Post.objects.exclude(hashtags="").exists()


def test_importing_the_file_again_brings_no_quotation_back(project, owner):
    rows = posts(*QUOTING, *INNOCENT)
    erase(owner, import_rows(project, rows), author="annlee")
    again = left(import_rows(project, rows))
    assert [
        text for text in again[: len(QUOTING)] if "timetable" in text.lower() or "annlee" in text.lower()
    ] == []
    assert again[len(QUOTING) :] == INNOCENT


def test_plain_words_that_a_post_quoted_go_from_it_again_but_not_from_a_strangers(project, owner):
    quoting, stranger = "“@AnnLee: me or does anyone else think” ha", "Is it me or does anyone else think so"
    rows = posts(quoting, stranger)
    first = import_rows(project, rows)
    erase(owner, first, source_id="1")
    assert left(import_rows(project, rows)) == left(first) == ["“@AnnLee: [erased]” ha", stranger]


def test_one_posts_quotations_go_and_those_of_its_authors_others_stay(project, owner):
    other = "Ha “@AnnLee: Happy new year to you all”"
    dataset = import_rows(project, posts(f"“@AnnLee: {SAID}” so true", "Hm “@AnnLee: Is it just m…", other))
    erase(owner, dataset, source_id="1")
    assert left(dataset) == ["“@AnnLee: [erased]” so true", "Hm “@AnnLee: [erased]", other]


def test_a_further_column_loses_its_quotation(project, owner):
    rows = posts("Look")
    rows[-1]["quoted"] = f"She said: {SAID[:-7]}"
    erase(owner, import_rows(project, rows), source_id="1")
    assert Post.objects.get(author="bo").columns == {"quoted": "She said: [erased]"}


@pytest.mark.parametrize(
    ("held", "target"),
    [
        (f"RT @AnnLee: {SAID}", {"author": "annlee"}),
        (f"Ha “@AnnLee: {SAID}”", {"author": "annlee"}),
        (f"RT @AnnLee: {SAID}", {"source_id": "1"}),
    ],
)
def test_prose_loses_words_that_the_data_has_only_at_second_hand(project, owner, held, target):
    dataset = import_rows(project, [{"id": "1", "author": "bo", "text": held}, {"id": "2", "text": "Rain"}])
    type(project).objects.update(description=f"As in “{SAID}”.")
    erase(owner, dataset, **target)
    project.refresh_from_db()
    assert project.description == "As in “[erased]”."
