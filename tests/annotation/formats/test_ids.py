import pytest

from annotation.formats import Report, read_posts, spool


def test_ids_in_exponent_form_neither_merge_nor_link(read):
    posts, report = read("id,text,reply_to\n9.06E+17,same,\n9.06E+17,same,\n3,reply,9.06E+17\n")
    assert len({post.id for post in posts}) == 3
    assert (posts[2].reply_to, posts[2].extra) == ("", {"rounded_reply_to": "9.06E+17"})
    assert [note.split(": ")[1][0] for note in report.notes] == ["2", "1"]


@pytest.mark.parametrize("in_memory", [0, 10**9])
def test_trailing_zeros_that_posts_share_neither_merge_nor_link(read, monkeypatch, in_memory):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", in_memory)
    rounded, intact = "906000000000123000", "906000000000456789"
    posts, report = read(f"id,text,reply_to\n{intact},a,{rounded}\n{rounded},b,\n{rounded},c,{intact}\n")
    assert [(post.text, post.reply_to) for post in posts] == [("a", ""), ("b", ""), ("c", intact)]
    assert rounded not in {post.id for post in posts}
    assert report.rejected == []


def test_a_column_that_all_ends_in_zeros_is_rounded(read):
    posts, _ = read("id,text\n" + "".join(f"90600000000012{n}000,post {n}\n" for n in range(5)))
    assert all(post.id.startswith("post-") and post.created_at is None for post in posts)


def test_one_id_that_ends_in_zeros_by_chance_stays(read):
    posts, _ = read("id,text,reply_to\n906000000000123000,a,\n906000000000456789,b,906000000000123000\n")
    assert posts[1].reply_to == posts[0].id == "906000000000123000"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("12.0", "12"),
        ("1e+05", "100000"),
        (" 007 ", "007"),
        ("12e45", "12e45"),
        ('="906000000000456789"', "906000000000456789"),
        ("'906000000000456789", "906000000000456789"),
        ("906,000,000,000,456,789", "906000000000456789"),
        ("NA", ""),
        ("906000000000456789.0", ""),
    ],
)
def test_a_link_is_read_as_it_was_meant(read, written, meant):
    assert read(f"id;text;reply_to\n1;hi;{written}\n")[0][0].reply_to == meant


def test_json_numbers_stay_exact(read):
    assert read([{"id": 2**63 + 1, "text": "hi"}])[0][0].id == str(2**63 + 1)


def test_made_ids_ignore_row_order_and_keep_identical_rows_apart(read):
    one, other = (read(f"text\n{rows}")[0] for rows in ("a\nb\na\n", "b\na\na\nc\n"))
    assert len({post.id for post in one}) == 3
    assert {post.id for post in one} < {post.id for post in other}


def test_row_numbers_count_rejected_rows_but_not_blank_ones(read):
    posts, _ = read("text,label\na,x\n\n,x\nb,x,y\nc,x\n")
    assert [post.output_id for post in posts] == ["1", "4"]


def test_a_repeat_is_one_post_with_what_each_copy_knows(read):
    posts, report = read("id,text,author\n1,The start…,\n2,other,\n1,The start and the end,ana\n2,other,\n")
    assert [(post.text, post.author) for post in posts] == [("The start and the end", "ana"), ("other", "")]
    assert (report.duplicates, report.rejected) == (2, [])


@pytest.mark.parametrize("second", ["@ana post 10,x", "@ben post 1,x", "@ana post 1,y"])
def test_an_id_used_for_something_else_is_reported(read, second):
    posts, report = read(f"id,text,label\n1,@ana post 1,x\n1,{second}\n")
    assert [post.text for post in posts] == ["@ana post 1"]
    assert [(row.line, "id 1 came earlier" in row.cause) for row in report.rejected] == [(3, True)]


def test_posts_held_on_disk_equal_those_held_in_memory(save, monkeypatch):
    path = save("id,author,text,x\n1,ana,Hello #all,7\n2,ben,RT @ana: Hello #all,\n1,ana,Hello #all,7\n")
    expected = list(read_posts(path))
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 0)
    assert list(read_posts(path, report=Report())) == expected
