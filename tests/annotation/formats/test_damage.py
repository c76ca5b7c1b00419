import gzip
import io
import json
import os
import random
import zipfile
from contextlib import suppress

import pytest
import xlsxwriter
import zstandard

from annotation.formats import keep_public, limits, preview, read_posts
from annotation.formats.post_frames import posts_frame
from tests.shared_data import SHARED, shared
from topicsite.errors import InputError
from topicsite.tables.writing import write

RECORDS = [{"id": str(n), "text": f"post {n}"} for n in range(1, 4)]
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ('id,text\n1,a\n3,c\n2,"cut\noff', 4, "never closed"),
        ("id,text,label\n1,a,x\n3,c,x\n2,cut of", 4, "cut off"),
        ('id,text\n1,a\n2,"stray\n3,"c"\n', 3, "quotation mark"),
        ('id,text\n1,a\n2,"stray\n3,c\n', 3, "never closed"),
        ("id,text\n1,a\n2,one, too many\n3,c\n", 3, "3 cells"),
        ("id,author,text\n1,ana,a\n2,ben\n3,cai,c\n", 3, "no text"),
        (f"id,text\n1,a\n2,{'b' * 100_001}\n3,c\n", 3, "limit of 100,000"),
        ('{"id":1,"text":"a"}\n{"id":2,"te\n{"id":3,"text":"c"}\n', 2, "cut off"),
        ('t":"b"}\n{"id":1,"text":"a"}\n{"id":3,"text":"c"}\n', 1, "not"),
        ('{"id":1,"text":"a"}\n{"id":2}\n{"id":3,"text":"c"}\n', 2, "no text"),
        ('[{"id":1,"text":"a"},{"id":2,text},{"id":3,"text":"c"}]', 1, "not valid JSON"),
        (json.dumps(RECORDS, indent=2).replace('"post 2"', "oops"), 6, "not valid JSON"),
        ('{"id":1,"text":"a"}\n' + '{"a":' * 5000 + "1" + "}" * 5000 + '\n{"id":3,"text":"c"}', 2, "nested"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_row_is_named_and_costs_only_itself(read, content, line, cause):
    posts, report = read(content)
    assert [post.id for post in posts] == ["1", "3"]
    assert [(row.file, row.line) for row in report.rejected] == [("posts.csv", line)]
    assert cause in report.rejected[0].cause


@pytest.mark.parametrize(
    "content", ["id,text\n1,a\0b\n", '{"id":1,"text":"a\\u0000b"}', '{"id":1,"text":"a\0b"}']
)
def test_a_nul_is_removed(read, content):
    assert read(content)[0][0].text == "ab"


@pytest.mark.parametrize("half", ["\\ud83d", "\\ude00", "\\\\ud83d\\ude00"])
def test_half_an_emoji_is_replaced(read, half):
    assert read(f'{{"text":"\\ud83d\\ude00 {half}"}}')[0][0].text[:: len(half) // 13 * 6 + 2] == "😀\ufffd"


def test_a_cut_off_gzip_keeps_what_came_before(read):
    packed = gzip.compress(
        ("id,text,label\n" + "".join(f"{n},post {n * n},x\n" for n in range(9000))).encode()
    )
    posts, report = read(packed[:-2000])
    assert 8000 < len(posts) < 9000
    assert "cut off" in report.notes[0]


def test_a_cut_off_zstd_file_says_so(read):
    packed = zstandard.compress(
        "".join(f'{{"id":{n},"text":"post {n * n}"}}\n' for n in range(9000)).encode()
    )
    _, report = read(packed[:-50])
    assert report.rejected or "cut off" in report.notes[0]


def far_corner_workbook():
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "far")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: zstandard.compress(b"text\n" + b"again\n" * 7_000_000), "unpacks to more than the limit"),
        (
            lambda: gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"text\na\n")))),
            "packed more than",
        ),
        (lambda: "text\n" + "x" * 5_000_000, "line 2 is longer than the limit"),
        (lambda: "text," + ",".join(f"c{n}" for n in range(6000)) + "\na\n", "5,000 columns"),
        (lambda: "[" * 100_000, "nested"),
        (far_corner_workbook, "limit for a workbook"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "not text"),
        (lambda: "<!DOCTYPE html><p>Sign in</p>", "web page"),
        (lambda: b"PK\x03\x04 and no more", "cannot be unpacked"),
        (lambda: "", "empty"),
        (lambda: "id,author,text\n1,ana,\n2,ben,\n", "is empty"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(read, make, message):
    with pytest.raises(InputError, match=message):
        read(make())


def test_too_many_posts_are_refused_before_any_is_given(save, monkeypatch):
    monkeypatch.setattr(limits, "POSTS", 2)
    with pytest.raises(InputError, match="at most 2 posts"):
        next(read_posts(save(RECORDS)))


def mangled(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content) + 1)
        noise = rng.choice(
            [b"", b'"', b"\0", b"\n", b"\r", b",", b"{", b"]", b"\\", b"9" * 30, rng.randbytes(3)]
        )
        content[at : at + rng.choice([0, 1, 1, 20, len(content)])] = noise
    return bytes(content)


def retyped(value, rng):
    if rng.random() < 0.03:
        return rng.choice([None, 7, -1.5e300, "", "x", [], [None], [[]], {}, {"id": {}}, True])
    if isinstance(value, dict):
        return {key: retyped(item, rng) for key, item in value.items() if rng.random() > 0.03}
    return [retyped(item, rng) for item in value[:4]] if isinstance(value, list) else value


def assert_read_or_refused(path):
    with suppress(InputError):
        preview(path)
        posts = list(read_posts(path, context=True))
        assert len({post.id for post in posts}) == len(posts)
        assert "\0" not in "".join(post.id + post.text + post.author for post in posts)
        write(posts_frame(posts), io.BytesIO(), "csv")
    with suppress(InputError):
        keep_public(path)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "xlsx", "parquet", "gzip", "zstd", "zip", "utf-16"])
def test_no_damage_to_a_table_ends_in_a_traceback(read, save, kind):
    table = 'id,date,text,reply_to\n906000000000456789,3/25/21 4:05 pm EST,"Café\n#a @b",\n'
    table += "2,1616681100,RT @a: b,1\n"
    stream = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.csv", table)
    elif kind in ("jsonl", "xlsx", "parquet"):
        write(posts_frame(read(table)[0]), stream, kind)
    else:
        pack = {"gzip": gzip.compress, "zstd": zstandard.compress}.get(kind, bytes)
        stream.write(pack(table.encode("utf-16" if kind == "utf-16" else "utf-8")))
    rng = random.Random(kind)
    for _ in range(25 * ROUNDS):
        assert_read_or_refused(save(mangled(stream.getvalue(), rng)))


def test_no_damage_to_a_real_file_ends_in_a_traceback(save):
    shared("formats")
    rng = random.Random(0)
    for path in sorted(SHARED.glob("formats/*/*")):
        content = path.read_bytes()
        for _ in range(ROUNDS):
            assert_read_or_refused(save(mangled(content[:12_000], rng)))
        with suppress(json.JSONDecodeError, UnicodeDecodeError):
            records = [
                json.loads(each)
                for each in ([content] if content[1:2] == b"\n" else content.splitlines()[:4])
            ]
            for _ in range(2 * ROUNDS):
                assert_read_or_refused(save([retyped(record, rng) for record in records]))
