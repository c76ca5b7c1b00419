"""The page between an upload and its import."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.datasets.models import Post, Upload
from tests.annotation.formats.test_tables import workbook
from tests.building import work_off


@pytest.fixture
def upload(owner, project):
    def upload(files):
        sent = [SimpleUploadedFile(name, content) for name, content in files.items()]
        return owner.get(owner.post(reverse("upload_new", args=[project.pk]), {"file": sent}).url)

    return upload


def send(page, **changes):
    """Submit the whole form as a browser does, with these fields changed."""
    values = {field.name: field.value() for field in page.context["form"]}
    data = {name: value for name, value in values.items() if value not in (None, False)} | changes
    return page.client.post(page.request["PATH_INFO"], data)


def imported(page, *fields):
    assert send(page, start="").status_code == 302
    work_off()
    return list(Post.objects.order_by("pk").values_list(*fields))


def test_it_names_the_further_columns_that_will_be_kept(upload):
    page = upload({"a.csv": b"text,party\nfirst,Green\n"})
    assert "kept with each post: <b>party</b>" in page.text
    assert "kept with each post" not in send(page, pseudonymise="on").text


def test_each_table_of_an_upload_keeps_its_own_columns_and_corrections(upload):
    page = upload(
        {"a.csv": b"text,who\nfirst,cai\n", "b.csv": b"text,author,who,label,code\nsecond,ana,x,y,z\n"}
    )
    assert "Not found: id, date and time, author," in page.text
    page = send(send(page, column_author="who"), column_label_2="code")
    assert imported(page, "text", "author", "label") == [("first", "cai", ""), ("second", "ana", "z")]
    assert "“code” as label" in page.client.get(Upload.objects.get().get_absolute_url()).text


def test_a_correction_outlives_a_wrong_zone_another_encoding_and_leaving_the_page(upload):
    page = upload({"a.csv": "text,treść\nwrong,właściwy\n".encode()})
    page = send(page, column_text="treść", timezone="Mars")
    assert ("Mars" in page.context["problem"], page.context["form"]["timezone"].value()) == (True, "Mars")
    page = send(page, timezone="UTC", encoding="latin-1")
    assert page.context["preview"].mapping["text"] == "treść".encode().decode("latin-1")
    page = send(send(page, encoding="no such"), encoding="")
    assert imported(page.client.get(page.request["PATH_INFO"]), "text") == [("właściwy",)]


def test_a_sheets_corrections_are_there_on_coming_back_to_it(upload):
    page = upload({"a.xlsx": workbook({"One": [["text", "said"], ["a", "b"]], "Two": [["body"], ["c"]]})})
    page = send(send(page, column_text="said"), sheet="Two")
    assert page.context["preview"].posts[0].text == "c"
    assert imported(send(page, sheet="One"), "text") == [("b",)]


def test_the_header_row_can_be_set_for_one_table_among_several(upload):
    page = upload({"a.csv": b"text\nfirst\n", "b.csv": b"id,text\nNr,Was\n1,the second one\n"})
    page = send(send(page, column_label_2="id"), header_row_2="2")
    assert "Now line 2" in page.text
    assert "not the number of a line" in send(page, header_row_2="-1").context["problem"]
    assert imported(page, "text", "label") == [("first", ""), ("the second one", "1")]


def test_the_question_of_na_is_answered_on_the_page(upload):
    page = upload({"a.csv": b"text,label\na,NA\n"})
    assert send(page, start="").status_code == 200
    assert imported(send(page, na_is_label="none"), "label") == [("",)]


@pytest.mark.parametrize("content", [b"alpha,beta\none,two\n", b"text,date\nhi,01/02/2024 10:00\n"])
def test_the_page_names_no_flag_of_the_command_line(upload, content):
    alerts = re.findall(r'role="alert">(.*?)</p>', upload({"a.csv": content}).text)
    assert alerts
    assert "--" not in "".join(alerts)


def test_a_question_that_only_the_import_meets_names_no_flag(upload):
    page = upload({"a.csv": b"text,date\n" + b"hi,2024-01-01T10:00Z\n" * 2001 + b"ho,2024-01-01 10:00\n"})
    assert imported(page, "text") == []
    assert Upload.objects.get().job.error.endswith("which time zone is “2024-01-01 10:00” in?")


@pytest.mark.parametrize(
    ("file", "name"), [("01.02.2024 Umfrage.csv", "01.02.2024 Umfrage"), ("wave.two.jsonl.gz", "wave.two")]
)
def test_the_dataset_is_named_after_its_file(upload, file, name):
    assert upload({file: b"text\nhi\n"}).context["form"]["name"].value() == name
