import pytest

from annotation.formats.vote_columns import Columns
from annotation.formats.vote_lists import holds_lists, split_all
from annotation.formats.votes import VoteRow, read_votes
from topicsite.errors import InputError


@pytest.fixture
def read(tmp_path):
    def run(text, **columns):
        (tmp_path / "votes.csv").write_text(text.replace(" / ", "\n") + "\n")
        return read_votes(tmp_path / "votes.csv", Columns(**columns))

    return run


def triples(file):
    return " ".join(f"{row.item}{row.coder}{row.label}" for row in file.rows())


@pytest.mark.parametrize(
    "text",
    [
        "item,worker,label / 1,a,x / 1,b,x / 2,a,y / 2,b,x / 3,a,y / 3,b,y",
        "Answer;Annotator ID;Tweet ID / x;a;1 / X ;b;1 / y;a;2 / x;b;2 / y;a; 3 / y;b;3 / ;c;3",
        "question,worker,answer / 1,a,x / 1,b,x / 2,a,y / 2,b,x / 3,a,y / 3,b,y",
        "image,worker,label / 1,a,x / 1,b,x / 2,a,y / 2,b,x / 3,a,y / 3,b,y / 3,b,x",
        "1,a,x / 1,b,x / 2,a,y / 2,b,x / 3,a,y / 3,b,y",
        "a,1,x / b,1,x / a,2,y / b,2,x / a,3,y / b,3,y",
        "id,a,b / 1,x,x / 2,y,x / 3,y,y / 4,NA,",
        "item,worker,label / 1,a,x / 1.0,b,x. / ２,A,y / 2,ｂ,x / 3,a,y / 3,b,y",
        "id,a,b / 1,x,x / 2,y,x / 3,y,y / Total,3,3",
        "a,b / x,x / y,x / y,y",
        "photo,a,b / 1,x,x / 2,y,x / 3,y,y",
        "text,id,lang,label,a,b,gold,a notes / hi you,1,en,x,x,x,x, / so,2,en,y,y,x,y,x / ok,3,en,y,y,y,y,",
        "post,user,label,coder:a,coder:b / 1,u,x,x,x / 2,u,y,y,x / 3,v,y,y,y",
    ],
)
def test_every_layout_gives_the_same_votes(read, text):
    assert triples(read(text)) == "1ax 1bx 2ay 2bx 3ay 3by"


def test_numbered_items_are_not_a_coder_though_the_labels_are_numbers(read):
    assert read("item,a,b / 1,1,1 / 2,2,3 / 3,3,3").columns.coders == ("a", "b")


def test_a_text_and_its_copy_are_not_coders(read):
    rows = " / ".join(f"post {n},post {n},{n % 2},{n % 3}" for n in range(30))
    assert read(f"raw,cleaned,ann,bob / {rows}").columns.coders == ("ann", "bob")


def test_a_column_that_pandas_made_decimal_keeps_its_labels(read):
    assert triples(read("id,a,b / 7,1,1.0 / 8,2, / 9,2,2.0")) == "7a1 7b1 8a2 9a2 9b2"


def test_coders_who_answered_the_same_item_stay_apart_whatever_their_names(read):
    assert read("item,worker,label / 1,a,x / 1,A,y").votes().coders == ["a", "A"]


def test_not_applicable_is_a_label_among_words_and_a_gap_among_numbers(read):
    assert triples(read("item,worker,label / 1,a,x / 1,b,n/a")) == "1ax 1bn/a"
    assert triples(read("item,worker,label / 1,a,5 / 1,b,n/a")) == "1a5"


def test_codes_that_are_equal_as_numbers_stay_apart(read):
    assert len(read("item,worker,label / 1,a,1.1 / 1,b,1.10 / 2,a,01 / 2,b,1").votes().labels) == 4


def test_the_long_export_comes_back_whatever_its_source_columns(read):
    file = read(
        "post,coder,question,label,time,note,codebook_version,item,worker,text"
        " / 9,ann,Topic,'=sport,2026-01-02T03:04:05Z,unsure,2,i,w,'@you / 9,ann,Tone,NA,,,2,i,w,'@you"
    )
    assert next(file.rows()) == VoteRow("9", "ann", "Topic", "=sport", "2026-01-02T03:04:05Z", "unsure", "2")
    assert file.votes("Tone").labels == ["NA"]
    with pytest.raises(InputError, match="2 questions: Topic, Tone"):
        file.votes()


def test_what_the_table_reader_remarks_is_passed_on(tmp_path):
    (tmp_path / "votes.csv").write_bytes("item,worker,label\n1,Zoë,étrangère\n1,André,été\n".encode("cp1252"))
    assert "cp1252" in read_votes(tmp_path / "votes.csv").notes[0]


@pytest.mark.parametrize("header", ["id,text,label", "id,text,stance", "id,comment,label"])
def test_one_coders_labels_go_by_the_name_of_their_file(tmp_path, header):
    (tmp_path / "ann.lee.csv").write_text(f"{header}\n1,hello,x\n2,,y\n")
    assert triples(read_votes(tmp_path / "ann.lee.csv")) == "1ann.leex 2ann.leey"
    assert triples(read_votes(tmp_path / "ann.lee.csv", coder="bob")) == "1bobx 2boby"


def test_an_adjudicators_column_is_kept_apart_from_the_coders(read):
    file = read("id,a,b,Adjudicated / 1,x,x, / 2,y,x,X")
    assert triples(file) == "1ax 1bx 2ay 2bx"
    assert [(row.item, row.label) for row in file.decisions()] == [("2", "x")]


def test_of_a_history_with_no_mark_on_its_current_rows_only_the_last_saves_count(read):
    saves = ["1,a,Q,x,labelled", "1,a,Q,y,labelled", "2,a,Q,x,labelled", "2,a,,,open", "2,b,Q,y,labelled"]
    rows = " / ".join("{},,,1,,{},false,Main".format(*save.rsplit(",", 1)) for save in saves)
    header = "post,coder,question,label,time,note,codebook_version,label_as_coded,status,flagged,round"
    file = read(f"{header} / {rows}")
    assert triples(file) == "1ay 2by"
    assert "undone or changed, left out: 3." in file.notes[-1]


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["Money, Family", "Money", "Family"], ["Money", "Family"]),
        (["Money; Family", "Money", "Health"], ["Money", "Family"]),
        (["Food, drink|Money", "Money"], ["Food, drink", "Money"]),
        (["a, b", "a|b"], ["a", "b"]),
        (["Yes, mostly", "Yes", "No"], None),
        (["Paris, France", "Rome, Italy"], None),
    ],
)
def test_a_list_of_labels_is_told_from_a_label_with_a_comma(cells, first):
    assert (split_all(cells)[cells[0]] if holds_lists(cells) else None) == first


def test_named_columns_override_the_guess(read):
    assert triples(read("k,who,p,q / 1,a,x,u / 1,b,y,v", item="K", coder="who", label="q")) == "1au 1bv"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,worker,label", "no rows"),
        ("item,worker,label / 1,a, / 1,b,", "no labels"),
        ("item,worker,label / 1,a,x / ,b,x", "line 3 has a label but no item"),
        ("item,worker,label / 1,a,x / 1,b,x,y / 2,a,x", "line 3: The row has 4 cells"),
        ("item,worker,label / 1.2E+18,a,x / 1.2E+18,a,y", "rounded the id"),
        ("item,worker,label / 1,a,x / 1,b,#REF!", "line 3: the label is the spreadsheet error"),
        ("k,who,what / 1,a,x / 1,b,y / 2,a,y / 2,b,y", "not clear which columns"),
        ("id,a1,b1,a2,b2 / 1,x,x,u,u / 2,y,y,v,v", "--coders a1,b1 or --coders a2,b2"),
    ],
)
def test_bad_or_ambiguous_files_are_refused_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause.replace("+", r"\+")):
        read(text)
