"""Values as people's tools write them."""

import pytest

from annotation.formats import preview
from topicsite.errors import InputError


def test_a_quoted_na_is_a_value_and_a_bare_one_is_none(read):
    posts, _ = read('"text","label","region"\n"NA, they said","NA",NA\n"b",NA,"NA"\n')
    assert [(post.text, post.label, post.extra) for post in posts] == [
        ("NA, they said", "NA", {}),
        ("b", "", {"region": "NA"}),
    ]


def test_na_in_a_column_of_numbers_shows_what_it_means_in_the_others(read):
    posts, _ = read("text,label,age,region\na,x,NA,NA\nb,NA,31,EU\n")
    assert [(post.label, post.extra) for post in posts] == [("x", {}), ("", {"age": "31", "region": "EU"})]


def test_na_is_a_label_where_unlabelled_rows_are_empty(read):
    assert [post.label for post in read("text,label\na,NA\nb,\n")[0]] == ["NA", ""]


def test_na_is_asked_about_where_nothing_tells(read, save):
    content = "text,label\na,EU\nb,NA\n"
    with pytest.raises(InputError, match="is “NA” in the column “label” a label"):
        read(content)
    assert [read(content, na_is_label=answer)[0][1].label for answer in (True, False)] == ["NA", ""]
    assert [question.option for question in preview(save(content)).questions] == ["na_is_label"]


def test_an_author_is_one_with_or_without_the_sign_and_nobody_is_called_nan(read):
    posts, _ = read("author,text,label\n@ana,a,None\nana,b,nan\nnan,c,x\n[deleted],d,x\n")
    assert [(post.author, post.label) for post in posts] == [
        ("ana", "None"),
        ("ana", ""),
        ("", "x"),
        ("", "x"),
    ]


def test_printed_bytes_are_read_in_any_column_but_not_in_one_post_among_many(read):
    (post,), report = read("author,text\nb'Jos\\xc3\\xa9',b'it\\'s a \\\\ cut \\xe2\\x80'\n")
    assert (post.author, post.text, "b'…'" in report.notes[0]) == ("José", "it's a \\ cut \ufffd", True)
    assert read("text\nb'x'\nis bytes\nin Python\n")[0][0].text == "b'x'"


@pytest.mark.parametrize(
    "text",
    ['He said "no", then left', '"Yes", "no", and so on', 'a 5" nail', 'She said "go\nhome" to me', 'end"'],
)
def test_quotes_that_were_not_doubled_are_the_texts_own(read, text):
    posts, report = read(f'id,text,label\n1,"{text}",x\n2,"plain",y\n')
    assert ([(post.text, post.label) for post in posts], report.rejected) == (
        [(text, "x"), ("plain", "y")],
        [],
    )
