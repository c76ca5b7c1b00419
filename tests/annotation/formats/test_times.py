from datetime import UTC, datetime

import pytest

from annotation.formats import preview
from topicsite.errors import InputError

MOMENT = datetime(2021, 3, 25, 14, 5, tzinfo=UTC)


def tweet_id(moment):
    return (int(moment.timestamp() * 1000) - 1288834974657 << 22) + 7


@pytest.mark.parametrize(
    "written",
    [
        "2021-03-25T14:05:00.000Z",
        "2021-03-25 19:35:00+05:30",
        "2021-03-25 14:05:00 +0000",
        "2021-03-25 14:05:00 UTC",
        "2021-03-25 10:05:00 EDT",
        "Thu Mar 25 14:05:00 +0000 2021",
        "Thu, 25 Mar 2021 09:05:00 -0500",
        "Thu Mar 25 2021 15:05:00 GMT+0100 (Central European Standard Time)",
        "Mar 25, 2021 · 2:05 PM UTC",
        "2021-03-25 11:05:00 BRT",
        "2021-03-25 11:05:00 -03",
        "25.03.2021 15:05 MEZ",
        "25. März 2021 15:05 MEZ",
        "2021-03-25 21:05:00 WIB",
        '""2021-03-25T14:05:00.000Z""',
        "1616681100",
        "1616681100.0",
        "1616681100000",
        "1616681100000000",
    ],
)
def test_a_time_with_a_zone_needs_no_option(read, written):
    assert read(f'text,date\nhi,"{written}"\n')[0][0].created_at == MOMENT


@pytest.mark.parametrize(
    "written",
    [
        "2021-03-25 16:05",
        "2021/03/25 16:05:00",
        "25/03/2021 16:05",
        "3/25/21 4:05 pm",
        "25.03.2021 16:05:00",
        "25 March 2021 16:05",
        "2021年3月25日 16:05",
        "25/03/2021 16h05",
        "le 25/03/2021 à 16 h 05",
        "25.03.2021 16.05",
        "25.03.2021 16:05 Uhr",
        "25.3.2021 klo 16.05.00",
        "Mar 25 2021 @ 16:05:00.000",
        "25-Mar-2021 04:05PM",
        "2021-03-25 16:05:00 IST",
        "25 mars 2021 16:05 CST",
        "jeudi 25 mars 2021 16:05",
        "25 de marzo de 2021 a las 16:05",
        "25/03/2021 4:05 p. m.",
        "25 marca 2021 16:05",
        "25 марта 2021 г. 16:05",
        "25 Μαρτίου 2021 4:05 μ.μ.",
        "2021年3月25日 16時05分",
        "2021年3月25日 下午4:05",
        "2021년 3월 25일 오후 4:05",
        "2021. 3. 25. 오후 4:05",
        "20210325160500",
        "44280.6701388889",
    ],
)
def test_a_time_without_a_zone_is_asked_about(read, written):
    content = f"text,date\nhi,{written}\n"
    with pytest.raises(InputError, match=r"(?s)line 2.*--timezone"):
        read(content)
    assert read(content, timezone="Europe/Athens")[0][0].created_at == MOMENT


@pytest.mark.parametrize(
    ("written", "hour"), [("12:10 AM", 0), ("12:10 PM", 12), ("1:10 AM", 1), ("23h10", 23), ("23:10", 23)]
)
def test_a_date_and_a_time_may_have_a_column_each(read, written, hour):
    posts, _ = read(f"Date,Time,Text\n2021-03-25,{written},hi\n", timezone="UTC")
    assert posts[0].created_at == MOMENT.replace(hour=hour, minute=10)


def test_day_or_month_first_is_asked_and_then_obeyed(read):
    content = "text,date\nhi,01/02/2021\n"
    with pytest.raises(InputError, match=r"(?s)01/02/2021.*--day-first"):
        read(content)
    assert [read(content, day_first=answer)[0][0].created_at.month for answer in (True, False)] == [2, 1]


def test_a_date_far_down_the_column_settles_the_order(read):
    posts, _ = read("text,date\n" + "hi,01/02/2021\n" * 3000 + "bye,13/02/2021\n")
    assert {post.created_at.month for post in posts} == {2}


def test_a_column_in_both_orders_is_asked_about(read):
    with pytest.raises(InputError, match="--day-first"):
        read("text,date\na,13/02/2021\nb,02/13/2021\nc,01/02/2021\n")


def test_tweet_ids_settle_the_order_and_the_zone(read):
    moment = MOMENT.replace(day=4)
    assert read(f"id,text,date\n{tweet_id(moment)},hi,04/03/2021 09:05\n")[0][0].created_at == moment


def test_the_preview_asks_both_questions_and_still_shows_posts(save):
    shown = preview(save("text,date\nhi,01/02/2021 10:00\n"))
    assert [question.option for question in shown.questions] == ["day_first", "timezone"]
    assert shown.posts[0].text == "hi"


@pytest.mark.parametrize("written", ["yesterday", "March 2021", "10:30", "2021-13-45", "1.62E+09", "12"])
def test_an_unreadable_time_is_named_and_its_post_kept(read, written):
    posts, report = read(f"text,created_at\nhi,{written}\n")
    assert (posts[0].created_at, posts[0].extra) == (None, {"unreadable_time": written})
    assert "line 2" in report.notes[0]


def test_a_missing_time_comes_from_a_tweet_id_and_is_marked(read):
    posts, _ = read(f"tweet_id,text\n{tweet_id(MOMENT)},hi\n12345,short id\n9.06E+17,rounded\n")
    assert [(post.created_at, post.time_is_from_id) for post in posts] == [
        (MOMENT, True),
        (None, False),
        (None, False),
    ]


@pytest.mark.parametrize(
    ("header", "text", "is_tweet"),
    [("id,text", "see https://t.co/abc", True), ("id,tweet", "hi", True), ("post_id,comment", "hi", False)],
)
def test_a_long_number_gives_a_time_only_where_it_is_known_for_a_tweets_id(read, header, text, is_tweet):
    assert read(f"{header}\n{tweet_id(MOMENT)},{text}\n")[0][0].created_at == (MOMENT if is_tweet else None)


@pytest.mark.parametrize(("written", "hour"), [("오전 12:10", 0), ("오후 12:10", 12), ("오전 1:10", 1)])
def test_twelve_oclock_is_read_in_another_language(read, written, hour):
    assert read(f"text,date\nhi,2021년 3월 25일 {written}\n", timezone="UTC")[0][0].created_at.hour == hour


def test_foreign_words_do_not_hide_the_question_of_order(read):
    with pytest.raises(InputError, match="day or the month"):
        read("text,date\nhi,01/02/2021 à 14h30\n", timezone="UTC")


@pytest.mark.parametrize("header", ["Date (UTC),text", "created_utc,text"])
def test_a_columns_name_can_give_its_zone(read, header):
    assert read(f"{header}\n2021-03-25 14:05,hi\n", timezone="Asia/Tokyo")[0][0].created_at == MOMENT


def test_another_platforms_ids_give_no_time(read):
    posts, _ = read("id,text,date\n109400000000000123,a,2022-11-24T17:00:00Z\n109400000000000456,b,\n")
    assert posts[1].created_at is None


def test_an_unknown_zone_is_refused(read):
    with pytest.raises(InputError, match="not a time zone"):
        read("text\nhi\n", timezone="Mars/Olympus")


def test_a_column_of_unreadable_times_is_named(read):
    posts, report = read("text,date\nhi,last week\n")
    assert (posts[0].extra, "“date”" in report.notes[0]) == ({"date": "last week"}, True)


def test_a_table_with_no_header_has_its_times_found(read):
    assert read("0,Thu Mar 25 07:05:00 PDT 2021,what a day this is\n")[0][0].created_at == MOMENT
