import html

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.labelling.codebook_files import as_json
from annotation.labelling.codebooks import create_codebook, simple_question
from annotation.labelling.models import Codebook
from annotation.labelling.scheme import Scheme
from tests.judging import numbered_posts

LONG = "Covers trains, “buses”; and <b>roads</b>.\n\n=Not flights: see Other.\n\n" + "More. " * 400 + "End."


@pytest.fixture
def dataset(project):
    return numbered_posts(project, 3)


def upload(client, dataset, name, content):
    file = SimpleUploadedFile(name, content)
    return client.post(reverse("codebook_new", args=[dataset.pk]), {"import": "", "file": file}, follow=True)


def test_a_codebook_comes_back_whole_from_every_download(owner, dataset):
    first = simple_question("About?", [("Écologie", LONG), ("-1", "@none"), ("NA", ""), ("007", "")])
    first.options[0].examples, first.options[0].group = "@ann late again\n+1 for trains", "Public"
    second = simple_question("Tone?", [("kind", ""), ("NA", "")], "multiple")
    book = create_codebook(dataset.project, None, "book", Scheme([first, second], "Read it all.\n\nTwice."))
    url = reverse("codebook_version", args=[dataset.pk, book.pk, 1])
    for query in ({"file": "json"}, *({"format": each} for each in ("csv", "xlsx", "jsonl", "parquet"))):
        upload(owner, dataset, f"book.{next(iter(query.values()))}", owner.get(url, query).getvalue())
        copy = Codebook.objects.latest("pk")
        assert copy != book, query
        assert as_json(copy.latest) == as_json(book.latest), query
        copy.delete()


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("Code;Description;Example 1;Example 2\nÉco;Green;a;b\nOther;;;\n", ("Éco", "Green", "a\nb", "")),
        (
            "Theme,Code,Definition,Exclude\nT,Éco,Green,Money\n,,,\nT,Other,,\n",
            ("Éco", "Green\n\nExclude: Money", "", "T"),
        ),
        ("Éco,Posts about green things\nOther,Anything else\n", ("Éco", "Posts about green things", "", "")),
        ("Frame,Definition\nÉco,Green\nOther,\n", ("Éco", "Green", "", "")),
    ],
)
def test_a_spreadsheet_is_read_as_people_keep_it(owner, dataset, content, first):
    assert "Imported 2 labels" in upload(owner, dataset, "mine.csv", content.encode("cp1252")).text
    one, other = Codebook.objects.get().latest.scheme.questions[0].options
    assert ((one.name, one.definition, one.examples, one.group), other.name) == (first, "Other")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{"questions": [', "not valid JSON at line 1"),
        ("a.json", b'{"questions": [{"text": "Q", "labels": ["a"]}]}', "“labels” must be a list of objects"),
        ("a.json", b'{"questions": [{"text": 4, "labels": []}]}', "“text” must be text"),
        ("a.json", b'{"format": "other"}', "is no codebook"),
        ("a.csv", b"label,definition\na,x\na,y\n", "“a” stands twice"),
        ("a.csv", b"label,definition\na,x\n,y\n", "line 3: it has no label"),
        ("a.csv", b"label,definition\na,x\n", "needs at least two labels"),
        ("a.csv", b"label,definition\n", "has no labels"),
        ("a.csv", b"id,text\n1,hello there\n2,good day\n", "no column of labels"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(owner, dataset, name, content, cause):
    assert cause in html.unescape(upload(owner, dataset, name, content).text)
    assert not Codebook.objects.exists()
