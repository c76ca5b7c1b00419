import csv
import html
import io
import json
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from annotation.formats import Post, read_posts, read_table
from annotation.formats.crowd import Task, batch_csv
from annotation.formats.post_frames import posts_frame
from topicsite.errors import InputError
from topicsite.tables import xlsx
from topicsite.tables.writing import FORMATS, write, write_file

AWKWARD = [
    *"'\"=+-@,;|\\ \t\r\n\ufeff<\x01",
    "&amp;",
    "_x000D_",
    "_x005F_",
    "_xABCD_",
    "```",
    "NA",
    "text",
    "{",
]
PIECES = st.one_of(st.sampled_from(AWKWARD), st.characters(codec="utf-8", exclude_characters="\0"))
TEXTS = st.lists(PIECES, max_size=8).map("".join)
IDS = st.one_of(
    st.integers(1, 2**70).map(str).filter(lambda id: id[-1] != "0"), TEXTS.map(str.strip).filter(bool)
)
SEEDED = settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def written(frames, format):
    stream = io.BytesIO()
    write(frames, stream, format)
    return stream.getvalue()


@pytest.mark.parametrize("format", FORMATS)
@SEEDED
@given(texts=st.dictionaries(IDS, TEXTS, min_size=1, max_size=6))
@example(texts={f"{piece}{n}".strip(): piece * 2 for n, piece in enumerate(AWKWARD)})
def test_a_write_and_a_read_keep_any_text_and_id(save, format, texts):
    path = save(written(posts_frame([Post(id, text) for id, text in texts.items()]), format))
    assert {post.id: post.text for post in read_posts(path)} == texts


def test_csv_guards_text_and_headers_but_not_numbers(save):
    frame = pl.DataFrame({"=head": ["=1+1", "'@a", "-2", "it's"], "score": [-1.5, 2, 3, 4]})
    content = written(frame, "csv")
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    assert [row[0] for row in rows] == ["'=head", "'=1+1", "''@a", "'-2", "it's"]
    assert rows[1][1] == "-1.5"
    table = read_table(save(content))
    assert (table.columns[0], [row.cells[0] for row in table.rows]) == ("=head", frame["=head"].to_list())


@pytest.mark.parametrize("delimiter", ",;\t")
@SEEDED
@given(texts=st.lists(TEXTS, min_size=1, max_size=6))
@example(texts=["hi;=1+1;x", "a\t@SUM(1)", "a\n=1+1", "a\r\n +1", 'a;"=1+1"', "a;;-1;＝1", "a,=1", "a;'=1"])
def test_no_cell_is_a_formula_whatever_a_spreadsheet_splits_on(delimiter, texts):
    content = written(pl.DataFrame({"id": "x", "a;=b": texts}), "csv").decode("utf-8-sig")
    rows = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter)
    assert [cell for row in rows for cell in row if cell.lstrip(" ").startswith(tuple("=+-@＝"))] == []


def test_guards_inside_a_cell_come_off_again(save):
    texts = ["hi;=1+1;x", "a\n@ben", "a;'=1", "a; it's"]
    path = save(written(pl.DataFrame({"id": list("abcd"), "text": texts}), "csv"))
    assert [post.text for post in read_posts(path)] == texts


def test_a_crowd_batch_shows_workers_no_guard():
    texts = ["hi;=1+1;x", "Q & @ann", 'said "@ben --" … -1']
    batch = b"".join(batch_csv([Task("1", "story", list(enumerate(texts)))], len(texts)))
    (row,) = list(csv.reader(io.StringIO(batch.decode())))[1:]
    assert [html.unescape(cell) for cell in row[3::2]] == texts


def test_an_authors_own_apostrophe_stays_in_a_file_that_is_not_guarded(read):
    assert read("text\n@ana hi\n@ben hi\n'@cai said so'\n")[0][2].text == "'@cai said so'"


def test_xlsx_has_text_numbers_and_exact_long_ids():
    frame = pl.DataFrame(
        {"text": ["=1+1"], "n": [3], "id": [906000000000456789], "x": [float("nan")], "ok": [True]}
    )
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(written(frame, "xlsx"))).get_sheet_by_index(
        0, load_merged_cells=False
    )
    assert sheet.to_python()[1] == ["=1+1", 3, "906000000000456789", "NaN", True]


def test_xlsx_escapes_only_what_would_be_misread():
    texts = [
        "my_x and a_xyz",
        "_x0041_",
        "_x0041_x0042_",
        "a\r\nb",
        "<r><t>a</t></r>",
        "http://a.org",
        " a ",
    ]
    content = written(pl.DataFrame({"text": texts}), "xlsx")
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0, load_merged_cells=False)
    assert [cell for (cell,) in sheet.to_python()[1:]] == texts
    assert b"my_x and a_xyz" in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")


def test_xlsx_refuses_what_excel_would_cut(monkeypatch):
    with pytest.raises(InputError, match="32,767"):
        written(pl.DataFrame({"text": ["😀" * 17_000]}), "xlsx")
    with pytest.raises(InputError, match="Row 2 has control characters"):
        written(pl.DataFrame({"text": ["_x0041\r"]}), "xlsx")
    monkeypatch.setattr(xlsx, "MAX_ROWS", 4)
    with pytest.raises(InputError, match="at most 4 rows"):
        written([pl.DataFrame({"n": [1, 2]})] * 2, "xlsx")


def test_json_lines_is_exact():
    post = Post(
        "906000000000456789", "@a", datetime(2020, 1, 2, tzinfo=UTC), mentions=("a",), extra={"id": "7"}
    )
    row = json.loads(written(posts_frame([post]), "jsonl"))
    assert (row["id"], row["text"], row["created_at"]) == (post.id, "@a", "2020-01-02T00:00:00Z")
    assert (row["mentions"], row["hashtags"], row["source_id"]) == (["a"], [], "7")


@pytest.mark.parametrize("format", FORMATS)
def test_batches_make_one_table(save, format):
    batches = (pl.DataFrame({"name": names}, {"name": pl.String}) for names in ([], ["a"], ["b", "c"]))
    assert [row.cells for row in read_table(save(written(batches, format))).rows] == [["a"], ["b"], ["c"]]


def test_a_failed_write_leaves_the_old_file_and_no_other(save, tmp_path):
    def batches():
        yield pl.DataFrame({"a": [1]})
        raise InputError("stop")

    path = save("old")
    with pytest.raises(InputError):
        write_file(batches(), path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
