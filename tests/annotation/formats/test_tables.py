import bz2
import csv
import gzip
import io
import json
import tarfile
import zipfile
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
import zstandard

from annotation.formats import ReadOptions, preview, read_posts, read_table
from tests.shared_data import shared
from topicsite.errors import InputError

ROWS = [
    ["id", "created_at", "author", "text", "reply_to", "label"],
    ["905000000000000001", "2017-09-05T09:30:00Z", "ana", 'Café, "crème"; it’s\nopen\rnow', "", "food"],
    [
        "905000000000000002",
        "2017-09-05T09:31:00Z",
        "ben",
        "@ana déjà vu, #Café",
        "905000000000000001",
        "food",
    ],
    ["905000000000000003", "2017-09-05T09:32:00Z", "cai", "Rain &amp; more | wind", "", "weather"],
]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def delimited(rows=ROWS, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(content):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        member = tarfile.TarInfo("data/posts.csv")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def workbook(sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 1, row)
    return stream.getvalue()


def parquet(frame):
    stream = io.BytesIO()
    frame.write_parquet(stream)
    return stream.getvalue()


CLEAN = delimited()
SAVED = {
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "pipes": delimited(delimiter="|"),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "old Mac line ends": delimited(lineterminator="\r"),
    "no last line end": CLEAN.rstrip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": delimited(delimiter="\t").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "blank rows": delimited([[], ROWS[0], [], ROWS[1], [""] * 6, ["  "], *ROWS[2:]]),
    "a title": delimited([["Posts, September"], ["Exported", "2017-09-06"], [], *ROWS], delimiter=";"),
    "a hint for Excel": "sep=;\n" + delimited(delimiter=";"),
    "headers as words": delimited([[" ID", "Created At ", "AUTHOR", "Text", "Reply-To", "Label"], *ROWS[1:]]),
    "two files joined": delimited([*ROWS[:2], ROWS[0], *ROWS[2:]]),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zstd": zstandard.compress(CLEAN.encode()),
    "zip": zipped({"a/posts.csv": CLEAN, "__MACOSX/a/._posts.csv": "\0\5", "README.txt": "Our data"}),
    "gzip in zip": zipped({"posts.csv.gz": gzip.compress(CLEAN.encode())}),
    "tar": tarred(CLEAN.encode()),
    "xlsx": workbook({"Notes": [["Read me"]], "Posts": ROWS}),
    "xlsx in zip": zipped({"posts.xlsx": workbook({"Posts": ROWS})}),
    "Parquet": parquet(pl.DataFrame(RECORDS)),
    "Parquet in zip": zipped({"posts.parquet": parquet(pl.DataFrame(RECORDS))}),
    "JSON Lines": RECORDS,
    "JSON array": json.dumps(RECORDS, indent=2),
    "JSON in a wrapper": json.dumps({"count": 3, "posts": RECORDS}),
    "JSON with a trailing comma": json.dumps(RECORDS).replace('"food"}', '"food",}', 1),
    "JSON by column": json.dumps({name: dict(enumerate(r[name] for r in RECORDS)) for name in ROWS[0]}),
    "JSON without empty keys": [{key: value for key, value in r.items() if value} for r in RECORDS],
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_files_posts(read, way):
    posts, report = read(SAVED[way], "no-telling-name")
    assert posts == read(CLEAN)[0]
    assert report.rejected == []


def test_the_clean_file_is_read_exactly(read):
    posts, _ = read(CLEAN)
    assert [post.text for post in posts] == [row[3] for row in ROWS[1:]]
    reply = posts[1]
    assert (reply.id, reply.reply_to, reply.author, reply.label) == (ROWS[2][0], ROWS[1][0], "ben", "food")
    assert (reply.mentions, reply.hashtags) == (("ana",), ("café",))
    assert reply.created_at == datetime(2017, 9, 5, 9, 31, tzinfo=UTC)


def test_escapes_are_undone_on_request(read):
    assert read(CLEAN, unescape=True)[0][2].text == "Rain & more | wind"


@pytest.mark.parametrize("word", ["café", "naïve", "it’s", "£5", "Müller", "año", "Ça", "€9 – só"])
@pytest.mark.parametrize("rows_above", [0, 4000])
def test_one_windows_1252_word_is_enough_wherever_it_is(read, word, rows_above):
    content = "text\n" + "a plain row of ordinary words\n" * rows_above + f"we said {word} twice\n"
    assert read(content.encode("cp1252"))[0][-1].text == f"we said {word} twice"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("今日は東京で大きな地震がありました", "cp932"),
        ("Сегодня в городе сильный дождь и ветер", "cp1251"),
        ("Dziś pada śnieg w Łodzi i mieszkańcy są bardzo zmęczeni", "cp1250"),
        ("Dnes ve městě prší a všichni lidé zůstávají doma až do večera", "cp1250"),
        ("Bugün İstanbul'da yağmur yağıyor ve çocuklar dışarıda oynuyor", "cp1254"),
        ("Σήμερα βρέχει πολύ στην Αθήνα. Άσχημος καιρός", "cp1253"),
    ],
)
def test_other_spreadsheet_encodings_are_read_and_named(read, text, encoding):
    posts, report = read(f"id,text\n1,{text}\n".encode(encoding))
    assert posts[0].text == text
    assert encoding in report.notes[0]


def test_a_stray_byte_never_garbles_a_utf8_file(read):
    content = "id,text\n1,it’s a café\n2,".encode() + b"caf\xe9\n"
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    posts, report = read(content, encoding="utf-8")
    assert [post.text for post in posts] == ["it’s a café", "caf\ufffd"]
    assert "line 3" in report.notes[0]


def test_plain_text_is_a_post_a_line(read):
    posts, report = read('Well, well\n\n"Quoted, he said\nOne, two\n', "posts.txt")
    assert [post.text for post in posts] == ["Well, well", '"Quoted, he said', "One, two"]
    assert report.format == "Plain text"


def test_a_single_column_keeps_its_commas(read):
    assert [post.text for post in read('text\nyes, no\n"a, b"\nc, d\n')[0]] == ["yes, no", "a, b", "c, d"]


def test_a_table_with_no_header_loses_no_row(read):
    posts, _ = read(
        "905000000000000001\tpos\tthe first of them\n905000000000000002\tneg\tand the second one\n"
    )
    assert [(post.id[-1], post.text) for post in posts] == [
        ("1", "the first of them"),
        ("2", "and the second one"),
    ]


def test_unquoted_tsv_keeps_its_quotation_marks(read):
    posts, _ = read('id\ttext\n1\t"Never closed\n2\tplain\n3\t"Hi" she said\n')
    assert [post.text for post in posts] == ['"Never closed', "plain", '"Hi" she said']


def test_quotes_escaped_by_backslash_are_read(read):
    assert read('id,text\n1,"say \\"hi\\", then go"\n')[0][0].text == 'say "hi", then go'


def test_other_columns_are_kept(read):
    posts, report = read("text,likes,place\nhello,3,\n")
    assert (posts[0].extra, list(report.extra_columns)) == ({"likes": "3"}, ["likes", "place"])


def test_the_users_columns_override_the_guess(read):
    posts, _ = read("text,said,label\nx,hello,a\n", columns={"text": "Said", "label": ""})
    assert (posts[0].text, posts[0].label, posts[0].extra) == ("hello", "", {"text": "x", "label": "a"})


def test_a_chosen_column_must_exist(read):
    with pytest.raises(InputError, match="no column “body”"):
        read(CLEAN, columns={"text": "body"})


def test_a_choice_of_columns_spares_files_of_another_shape(save):
    files = [save("said\nhello there\n", "a.csv"), save(CLEAN, "b.csv")]
    assert len(list(read_posts(files, ReadOptions({"text": "said"})))) == 4


def test_the_preview_offers_the_columns_when_no_text_is_clear(save):
    shown = preview(save("alpha,beta\none,two\nthree,four\n"))
    assert (shown.columns, shown.mapping["text"], shown.posts) == (["alpha", "beta"], "", [])
    assert "no column that is clearly the text" in shown.problem


def test_the_preview_reads_only_the_start(save):
    shown = preview(save("id,text\n" + "".join(f"{n},post\n" for n in range(30_000)) + "x" * 5_000_000))
    assert (len(shown.posts), shown.format, shown.is_mappable) == (20, "CSV", True)


def test_a_workbooks_numbers_and_dates_are_read(read):
    rows = [["id", "date", "text"], [7, datetime(2020, 1, 2, 3, 4), "seven"], [9.06e17, "", "rounded"]]  # noqa: DTZ001
    posts, report = read(workbook({"Posts": rows}), timezone="UTC")
    assert (posts[0].id, posts[0].created_at) == ("7", datetime(2020, 1, 2, 3, 4, tzinfo=UTC))
    assert posts[1].id.startswith("post-")
    assert "rounded" in report.notes[0]


def test_any_table_has_line_numbers_and_even_rows(save):
    table = read_table(save('Votes\n\nItem,Worker,Label\n1,"a\nb",x\n2,c\n3,d,y,z\n'), ["item", "label"])
    assert [tuple(row) for row in table.rows] == [(4, ["1", "a\nb", "x"]), (6, ["2", "c", ""])]
    assert (table.find("worker"), [row.line for row in table.rejected]) == (1, [7])


@pytest.mark.parametrize(
    ("name", "rows", "has_header"),
    [
        ("agreement/artstein-poesio.tsv", 200, False),
        ("agreement/french-tweets-two-annotators.csv", 760, True),
        ("mturk/weibo-sentiment-batch-results.csv", 300, True),
        ("mturk/tweets-many-per-hit-batch-results.csv", 7, True),
    ],
)
def test_real_tables_of_labels_are_read_whole(name, rows, has_header):
    table = read_table(shared(f"oracles/{name}"))
    assert (len(table.rows), table.has_header, table.rejected) == (rows, has_header, [])


def test_a_single_column_with_no_header_keeps_its_first_post(read):
    assert [post.text for post in read("the first post\nthe second\n")[0]] == ["the first post", "the second"]
