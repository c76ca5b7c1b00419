import io
from datetime import UTC, datetime

import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.datasets import column_types
from annotation.datasets.columns import column, columns_of
from annotation.datasets.models import Dataset, Version
from tests.building import import_file, work_off

POSTS = b"""id,created_at,author,text,likes,score,seen,place,zip,note
1,2024-02-01T10:00:00Z,Ana,One,3,0.5,2024-03-01,North,007,It rained all day and the bridge was closed
2,2024-02-01T11:00:00Z,ben,Two,NA,2,2024-03-02T10:00:00Z,South,120,
3,2024-02-01T12:00:00Z,ana,Three,12,-1e3,,North,007,Nothing much happened here on that day
"""
PARTIES = (
    b"Real name,Account,party,place,seats\nAna Ames,@ANA,Green,Hill,3\nCy Cole,https://x.com/cy,Red,Dale,1\n"
)


def day(number, hour=0):
    return datetime(2024, 3, number, hour, tzinfo=UTC)


def fresh(dataset):
    return Dataset.objects.get(pk=dataset.pk).current


def download(client, dataset, format_):
    return io.BytesIO(client.get(reverse("posts", args=[dataset.pk]), {"format": format_}).getvalue())


def join(client, dataset, content=PARTIES, **form):
    sent = {"join": "", "file": SimpleUploadedFile("parties.csv", content), **form}
    return client.post(reverse("columns", args=[dataset.pk]), sent, follow=True).text


@pytest.fixture
def dataset(project):
    return import_file(project, POSTS).dataset


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "2.0", "NA"], "number", [1, 2, None]),
        (["1,200", "15"], "number", [1200, 15]),
        (["1,5", "0,25"], "number", [1.5, 0.25]),
        (["1234567890123456789"], "category", ["1234567890123456789"]),
        (["true", "NA", ""], "category", ["true", "NA", None]),
        (["13/03/2024", "01/03/2024 10:00"], "date", [day(13), day(1, 10)]),
        (["03/13/2024", "03/01/2024"], "date", [day(13), day(1)]),
        (["01/03/2024"], "category", ["01/03/2024"]),
        (["Fri Mar 01 10:00:00 +0000 2024"], "date", [day(1, 10)]),
        (["2024-03-01T12:00:00.000+02:00"], "date", [day(1, 10)]),
        (["https://example.org/a"], "text", ["https://example.org/a"]),
    ],
)
def test_a_type_is_guessed_only_if_every_value_fits_it(cells, kind, values):
    guesses = {}
    for cell in cells:
        column_types.learn(guesses, [{"x": cell}])
    assert column_types.guessed(guesses["x"]) == kind
    assert column_types.typed(pl.Series(cells), kind, guesses["x"]).to_list() == values


def test_parquet_keeps_the_types_and_the_other_formats_what_was_written(owner, dataset):
    table = pl.read_parquet(download(owner, dataset, "parquet"))[
        "likes", "score", "seen", "place", "zip", "note"
    ]
    assert table.dtypes == [
        pl.Int64,
        pl.Float64,
        pl.Datetime("us", "UTC"),
        pl.Categorical,
        pl.Categorical,
        pl.String,
    ]
    assert table.row(1) == (None, 2.0, day(2, 10), "South", "120", None)
    assert pl.read_ndjson(download(owner, dataset, "jsonl"))["score"].to_list() == ["0.5", "2", "-1e3"]


def test_a_correction_outlasts_later_imports_and_a_guess_follows_them(owner, project, dataset):
    page = owner.post(
        reverse("columns", args=[dataset.pk]), {"type_zip": "number", "type_place": "date"}, follow=True
    )
    assert "“North” is no date" in page.text
    import_file(project, b"id,text,likes,zip\n4,Four,many,9\n", dataset=dataset)
    assert column(fresh(dataset), "zip").to_list() == [7, 120, 7, 9]
    assert column(fresh(dataset), "likes").to_list() == ["3", None, "12", "many"]
    assert column(dataset.versions.get(number=1), "likes").to_list() == [3, None, 12]


def test_an_earlier_version_keeps_its_values_and_one_with_no_guesses_gets_them(project, dataset):
    import_file(project, b"id,text,likes\n1,One,30\n", dataset=dataset)
    Version.objects.update(guessed_types=None)
    assert [column(each, "likes")[0] for each in dataset.versions.order_by("number")] == [3, 30]


def test_a_table_about_authors_gives_columns_to_their_posts_later_ones_too(owner, project, dataset):
    assert "covers 1 of the dataset&#x27;s 2 authors" in join(owner, dataset)
    import_file(project, b"id,author,text\n4,Cy,Four\n", dataset=dataset)
    assert list(columns_of(fresh(dataset)))[-4:] == ["Real name", "party", "author_place", "seats"]
    assert column(fresh(dataset), "party").to_list() == ["Green", None, "Green", "Red"]
    assert pl.read_parquet(download(owner, dataset, "parquet"))["seats"].to_list() == [3, None, 3, 1]
    nothing = owner.get(reverse("posts", args=[dataset.pk]), {"format": "csv", "q": "nowhere"}).getvalue()
    assert nothing.strip().endswith(b"seats")
    join(owner, dataset, b"user,party\nben,Blue\ncy,Grey\n")
    assert column(fresh(dataset), "party").to_list() == ["Green", "Blue", "Green", "Grey"]
    owner.post(reverse("authors_remove", args=[dataset.pk]))
    assert "party" not in columns_of(fresh(dataset))
    assert not dataset.authors.exists()


@pytest.mark.parametrize(
    ("content", "form", "cause"),
    [
        (b"user,party\nzed,Red\n", {}, "No column of parties.csv holds authors"),
        (b"user,party\nana,Red\nANA,Blue\n", {}, "line 3: ANA came earlier with another “party”"),
        (b"user\nana\n", {}, "at least one more"),
        (PARTIES, {"columns": "party, age"}, "has no column “age”"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused_with_its_cause(owner, dataset, content, form, cause):
    assert cause in join(owner, dataset, content, **form)
    assert not dataset.authors.exists()


def test_pseudonymising_keeps_the_chosen_columns_in_later_imports_too(owner, project):
    def send(address, rows, **form):
        file = SimpleUploadedFile("posts.csv", b"author,text,side,town,seen_by\n" + rows)
        owner.post(owner.post(address, {"file": file}).url, {"start": "", "name": "Mine", **form})
        work_off()

    form = {"pseudonymise": "on", "kept_columns": ["side", "seen_by"]}
    send(reverse("upload_new", args=[project.pk]), b"ana,One,Left,Zqtown,@ben\n", **form)
    dataset = project.datasets.get()
    send(reverse("upload_more", args=[dataset.pk]), b"ben,Two,Right,Zqtown,\n")
    version = fresh(dataset)
    assert version.extra_columns == ["side", "seen_by"]
    assert column(version, "side").to_list() == ["Left", "Right"]
    assert column(version, "seen_by")[0] == f"@{version.frame['author'][1]}"
    assert "Name the columns to keep" in join(owner, dataset)
    join(owner, dataset, columns="party")
    assert column(fresh(dataset), "party").to_list() == ["Green", None]
    assert "ana" not in str(list(dataset.authors.values_list("name", "extra"))).lower()
