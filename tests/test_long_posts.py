"""What a request reads and prints does not grow with the length of the posts, or the width of their table."""

import html

import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.engine import features
from analysis.engine.summaries import candidates, summarise
from annotation.datasets import clustering, excluding, exporting, preparing
from annotation.datasets.models import Errand, Post, Version
from annotation.datasets.sample import sample_rows
from annotation.formats import limits, preview, read_posts
from annotation.stats.clusters import clusters_of
from annotation.text import budget
from tests.building import import_rows, work_off
from tests.judging import Guest, make_study
from topicsite import files
from topicsite.jobs.models import Job
from topicsite.tables import writing


def long_rows(count, characters):
    rows = sample_rows(per_theme=10)[:count]
    return [row | {"text": (f"{row['text']} " * characters)[:characters] + " theend"} for row in rows]


def test_pages_read_a_bounded_part_of_long_posts_and_list_their_beginnings(project, owner, monkeypatch):
    dataset, read = import_rows(project, long_rows(60, 50_000)), []

    def watched(corpus, **options):
        read.append(sum(map(len, corpus.texts)))
        return features_of(corpus, **options)

    features_of = features.features_of
    for module in (features, candidates):
        monkeypatch.setattr(module, "features_of", watched)
    base = dataset.get_absolute_url()
    for page in ("runs/new/", "stories/search/", "posts/"):
        shown = owner.get(base + page).text
        assert len(shown) < 100_000
    assert "Read all 50,007 characters" in shown
    assert "theend" not in shown
    assert "theend" in owner.get(Post.objects.earliest("pk").get_absolute_url()).text
    assert summarise(dataset.current.frame)
    assert len(read) == 3
    assert max(read) < 1.3 * budget.CHARACTERS
    assert "The posts are being read" in owner.get(base + "posts/similar/?like=rain").text


def test_a_judge_reads_whole_posts_and_the_studys_pages_fetch_those_that_they_list(
    project, owner, monkeypatch
):
    monkeypatch.setattr("annotation.judging.views.quality.PAGE_SIZE", 4)
    monkeypatch.setattr("annotation.judging.exporting.POSTS_AT_ONCE", 3)
    dataset = import_rows(
        project,
        [{"id": str(n), "text": f"Post{n} & " * 625 + " theend"} for n in range(9)],
    )
    study = make_study(dataset, [(range(6), range(3, 9))], judges_per_post=1, posts_per_task=2)
    batch = pl.read_csv(owner.get(study.url("study_export", file="batch")).getvalue(), infer_schema=False)
    sent = {row[f"post_id{n}"]: row[f"post{n}"] for row in batch.iter_rows(named=True) for n in (1, 2)}
    assert len(batch) == 5
    for item in study.items.all():
        assert html.unescape(sent[item.post.source_id]).split() == item.post.readable.split()
    guest = Guest(study)
    assert guest.page().count("theend") == 2
    guest.finish()

    answers = study.url("study_one_judge", study.judges.get().pk)
    listing = {
        answers: 4,
        answers + "?page=3": 1,
        study.url("study_posts"): 9,
        study.url("study_story", 1): 12,
    }
    for page, count in (listing | {study.url("study_results"): 0, study.url("study_judges"): 0}).items():
        with CaptureQueriesContext(connection) as queries:
            shown = owner.get(page).text
        assert (shown.count("Read all 5,007 characters"), "theend" in shown) == (count, False)
        assert sum('"datasets_post"."text"' in query["sql"] for query in queries) == bool(count)


@pytest.mark.parametrize(("characters", "columns"), [(5000, 0), (50, 200)])
def test_a_preview_and_a_download_take_fewer_rows_that_are_long_or_wide(
    project, tmp_path, monkeypatch, characters, columns
):
    monkeypatch.setattr(limits, "SAMPLE_CHARACTERS", 50_000)
    monkeypatch.setattr(exporting, "BYTES_A_BATCH", 30_000)
    monkeypatch.setattr(exporting, "CELLS_A_BATCH", 2000)
    rows = [row | {f"c{n}": "x" for n in range(columns)} for row in long_rows(60, characters)]
    pl.DataFrame(rows).write_csv(path := tmp_path / "posts.csv")
    found = preview(path)
    assert (len(found.all_read), found.is_partial) == (limits.FEWEST_SAMPLED, True)
    assert len(list(read_posts(path))) == 60

    version, places = import_rows(project, rows).current, pl.Series("place", range(60))
    batches = list(exporting.post_batches(version, places, places.to_frame()))
    assert max(map(len, batches)) <= 10
    assert pl.concat(batches)["id", "place"].rows() == list(zip(version.frame["id"], places, strict=True))


def test_a_parquet_file_of_long_posts_is_written_in_small_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "BYTES_A_GROUP", 50_000)
    posts = pl.DataFrame(long_rows(60, 5000)).select("id", wording="text")
    writing.write_file(posts.iter_slices(25), path := tmp_path / "posts.parquet")
    assert pl.read_parquet(path).equals(posts)
    assert path.read_bytes().count(b"wording") > 6  # The footer names a column once for each group.


@pytest.fixture
def many(dataset, monkeypatch):
    """The dataset, as if it had many posts."""
    monkeypatch.setattr(preparing, "FEW_POSTS", 10)
    return dataset


def test_a_page_waits_for_a_job_whose_result_every_process_then_reads(many, owner, monkeypatch):
    page = many.get_absolute_url() + "clean/new/?repeats=1"
    assert [owner.get(page).status_code for _ in range(2)] == [202, 202]
    assert Job.objects.filter(kind="prepare").count() == 1
    work_off()
    errand = Errand.objects.get()
    stored = files.load_arrays(errand.file)["numbers"]
    with monkeypatch.context() as patch:
        patch.setattr("annotation.text.near_copies.near_copy_groups", None)
        assert owner.get(page).status_code == 200
        assert (excluding.copy_groups.__wrapped__(many.current) == stored).all()

    files.delete(errand.file)
    assert (excluding.copy_groups.__wrapped__(many.current) == stored).all()
    assert Errand.objects.get().file not in ("", errand.file)


def test_a_job_counts_the_links_again_when_pages_come_or_posts_go(project, owner, monkeypatch):
    monkeypatch.setattr(preparing, "FEW_POSTS", 10)
    monkeypatch.setattr("analysis.supervised.links.pages.LINKS_A_BATCH", 4)
    rows = [{"id": str(n), "text": f"post {n} http://example.org/{n // 2}"} for n in range(20)]
    dataset = import_rows(project, rows)
    page = dataset.get_absolute_url() + "classifiers/links/"

    def counted():
        assert owner.get(page).status_code == 202
        work_off()
        return owner.get(page).context["links"], owner.get(page).context["known"]

    assert counted() == (10, 0)
    owner.post(page, {"file": SimpleUploadedFile("pages.csv", b"url,text\nhttp://example.org/9,A page\n")})
    assert counted() == (10, 1)
    excluding.exclude(excluding.of_keys(dataset.current, dataset.current.frame["key"][-4:]), "Junk", None)
    assert counted() == (8, 0)


def test_stored_clusters_are_those_of_the_posts(project, monkeypatch):
    monkeypatch.setattr(preparing, "FEW_POSTS", 10)
    rows = [row | {"author": row["author"] * (n % 3 == 0)} for n, row in enumerate(sample_rows(per_theme=10))]
    version = import_rows(project, rows).current
    for by_author in (True, False):
        ours, plain = clustering.clusters_of(version, by_author), clusters_of(version.frame, by_author)
        assert (ours[0].tolist(), ours[1]) == (plain[0].tolist(), plain[1])
    assert Errand.objects.exclude(file="").count() == 2


def test_a_job_makes_the_columns_that_an_earlier_release_left_out(project, owner, monkeypatch):
    monkeypatch.setattr("annotation.datasets.columns.FEW_CELLS", 10)
    dataset = import_rows(project, [{"id": str(n), "text": f"post {n}", "votes": n} for n in range(20)])
    Version.objects.update(columns_file="", guessed_types=None)
    page = dataset.get_absolute_url() + "posts/?q=votes>17"
    assert owner.get(page).status_code == 202
    work_off()
    assert [post.text for post, _ in owner.get(page).context["posts"]] == ["post 18", "post 19"]
    Version.objects.update(columns_file="", guessed_types=None)
    assert owner.get(page + "&format=csv").getvalue().count(b"post 1") == 2


def test_jobs_count_the_mentions_again_after_an_exclusion(many, owner):
    def pairs():
        waits = 0
        while (page := owner.get(many.get_absolute_url() + "experiments/interactions/")).status_code == 202:
            work_off()
            assert (waits := waits + 1) <= 2
        assert waits == 2
        return page.context["same_label"].data["linked pairs"].sum()

    before = pairs()
    excluding.exclude(excluding.of_keys(many.current, many.current.frame["key"][:100]), "Junk", None)
    assert 0 < pairs() < before
