import pytest

from annotation.datasets.models import Upload
from topicsite import files

DATED = b"""id,when,text
1200000000000000001,01/02/2024 10:00,rain again
1200000000000000002,03/02/2024 11:00,=1+1
"""


@pytest.fixture
def refusal(api, django_capture_on_commit_callbacks):
    def send(content, **fields):
        with django_capture_on_commit_callbacks(execute=True):
            refused = api.upload("datasets", content, **fields)
        assert (refused.status_code, Upload.objects.count(), list(files.names_under("projects"))) == (
            400,
            0,
            [],
        )
        return refused.json()

    return send


def test_what_a_file_leaves_open_is_refused_with_what_to_send_and_remembered_once_sent(api, refusal):
    refused = refusal(DATED, time_column="when")
    assert refused["fields"].keys() == {"day_first", "timezone"}
    assert "Send day_first=true or day_first=false." in refused["error"]

    answers = {"time_column": "when", "day_first": "true", "timezone": "Europe/Athens", "name": "Weather"}
    dataset = api.done(api.upload("datasets", DATED, **answers))["dataset"]
    api.done(api.upload(f"datasets/{dataset}/uploads", b"id,when,text\n7,04/02/2024 12:00,sun\n"))
    assert [(row["id"], row["created_at"], row["text"]) for row in api.rows(f"datasets/{dataset}/posts")] == [
        ("1200000000000000001", "2024-02-01T08:00:00Z", "rain again"),
        ("1200000000000000002", "2024-02-03T09:00:00Z", "=1+1"),
        ("7", "2024-02-04T10:00:00Z", "sun"),
    ]
    [listed] = api.get("project").json()["datasets"]
    assert (listed["name"], listed["version"], listed["posts"]) == ("Weather", 2, 3)


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        (b"alpha,beta\n1,2\n3,4\n", {}, "Send its name as text_column."),
        (b"text\nhello\n", {"author_column": "who"}, "who"),
        (b"text\nhello\n", {"txt_column": "text"}, "There is no parameter “txt_column”"),
        (b"text\nhello\n", {"encoding": "nonesuch"}, "nonesuch"),
        (b"text\nhello\n", {"name": "x" * 121}, "name: Ensure this value has at most 120"),
        (b"", {}, "file: The submitted file is empty."),
    ],
)
def test_a_bad_upload_names_its_cause_and_stores_nothing(refusal, content, fields, cause):
    assert cause in refusal(content, **fields)["error"]


def test_an_append_that_is_sent_twice_adds_its_posts_once_even_without_ids(api, parties):
    sent = [api.upload(f"datasets/{parties.pk}/uploads", b"text\nfirst post\nsecond post\n") for _ in "ab"]
    counts = [api.done(each)["imported"] for each in sent]
    assert [(each["added"], each["skipped"]) for each in counts] == [(2, 0), (0, 2)]


def test_a_key_makes_one_dataset_and_is_refused_for_another_file(api, project):
    first, again = (api.upload("datasets", b"text\nhello\n", key="monday") for _ in "ab")
    assert first.json()["id"] == again.json()["id"]
    assert api.upload("datasets", b"text\nother\n", key="monday").status_code == 409
    assert project.datasets.count() == 1


def test_pseudonyms_hold_for_later_uploads_and_keep_the_named_columns(api):
    content = b"author,text,party,town\nann,hello,Green,Leeds\n"
    dataset = api.done(api.upload("datasets", content, pseudonymise="true", kept_columns=["party"]))[
        "dataset"
    ]
    api.done(api.upload(f"datasets/{dataset}/uploads", content.replace(b"hello", b"again")))
    first, second = api.rows(f"datasets/{dataset}/posts")
    assert first["author"] == second["author"] != "ann"
    assert (second["party"], "town" in second) == ("Green", False)
