"""The three forms, and a full one imported again."""

import json
import re

import pytest

from analysis.bundle.rerunning import rerun
from analysis.privacy.quotes import Quotes
from analysis.runs.launching import launch_run
from analysis.runs.models import Run, Score
from annotation.datasets.models import HashKey, Post
from annotation.judging.scoring import Results
from tests.analysis.report.reading import Downloaded
from tests.building import work_off
from tests.labelling import miscounted
from tests.live_labelling import start_round
from tests.marked_project import (
    POST_ID,
    TEAM,
    THEIRS,
    bundle_of,
    holding,
    members_of,
    pages_of,
)
from topicsite.projects.models import Project
from topicsite.stored.registry import rows_of, tables

# A stored selection names lists of posts by their keys, which an import changes.
LISTS = re.compile(r"(?<='without': )\[[\d, ]*]|(?<='found': )\d+")
HANDLES = rb"zqauthor|sample_user_|bystander_"


def table(members, name):
    return [json.loads(line) for line in members[f"tables/{name}.jsonl"].splitlines()]


def imported(marked, bundle):
    page = marked.owner.post("/bundles/import/", files={"file": ("b.zip", bundle)}).url
    assert [job.error for job in work_off() if not job.is_done] == []
    project = Project.objects.latest("pk")
    assert marked.owner.get(page).url == project.get_absolute_url()
    return project


def test_an_ids_only_bundle_holds_no_text_and_no_handle(marked):
    members = members_of(bundle_of(marked.data.project, "ids-only"))
    assert (
        holding(re.compile(rb"(?i)zq(alpha|beta|gamma|ferry|delta|link|page|place)|" + HANDLES), members)
        == {}
    )
    quotes = Quotes(Post.objects.values_list("text", flat=True))
    texts = {name: content.decode() for name, content in members.items() if not name.endswith(".npz")}
    assert [
        name for name, text in texts.items() if "answer" not in name and quotes.cut(text, "") != text
    ] == []


def test_an_ids_only_bundle_keeps_ids_labels_and_what_quotes_nothing(marked):
    members = members_of(bundle_of(marked.data.project, "ids-only"))
    ids = {post["id"]: post["source_id"] for post in table(members, "posts")}
    labels = map(json.loads, members[table(members, "gold_sets")[0]["file"]].splitlines())
    expected = dict(Post.objects.values_list("source_id", "label"))
    assert {ids[row["key"]]: row["label"] for row in labels} == expected
    guidelines = table(members, "codebook_versions")[0]["content"]["guidelines"]
    assert re.fullmatch(
        r"Like “\[quotation left out]” by @user_\w+, as Coder \d and Judge 1 said", guidelines
    )


def test_a_renamed_field_keeps_its_released_column(marked):
    members = members_of(bundle_of(marked.data.project, "ids-only"))
    coders = {row["id"] for row in table(members, "coders")}
    for name in ("round_seats", "answer_history"):
        assert table(members, name)[0]["rater"] in coders


def test_a_pseudonymised_bundle_holds_the_text_but_no_id_or_handle(marked):
    members = members_of(bundle_of(marked.data.project, "pseudonymised"))
    ids = "|".join(Post.objects.values_list("source_id", flat=True)).encode()
    assert holding(re.compile(rb"(?i)zqplace|" + HANDLES + b"|" + ids), members) == {}
    assert b"zqalpha" in members["tables/posts.jsonl"]
    assert b"can still be searched for" in members["README.txt"]
    posts = table(members, "posts")
    known = {post["source_id"] for post in posts}
    assert sum(post["reply_to"] in known for post in posts) == Post.objects.exclude(reply_to="").count()


@pytest.mark.parametrize("form", ["full", "pseudonymised", "ids-only"])
def test_no_form_names_the_team_or_holds_a_secret(marked, form):
    study = marked.data.studies.get()
    secrets = [study.token, HashKey.objects.get().secret, *study.judges.values_list("code", flat=True)]
    members = members_of(bundle_of(marked.data.project, form))
    assert holding(TEAM, members) == holding(re.compile("|".join(secrets).encode()), members) == {}


def test_a_full_bundle_restores_every_row_and_result(marked):
    project = marked.data.project
    first = bundle_of(project, "full")
    copy = imported(marked, first)
    before, after = members_of(first), members_of(bundle_of(copy, "full"))
    assert holding(THEIRS, before)
    for stored, each in tables():
        related = [field.name for field in stored.model._meta.fields if field.is_relation]
        references = {each.released_names.get(name, name) for name in related}
        apart = {
            "id",
            "file",
            "posts_file",
            "model_file",
            "parts",
            "keys",
            "seen",
            "run_key",
            "run_keys",
            "source",
            *references,
        }
        apart |= {"created_at"} if each.name == "project" else set()
        old, new = (
            [
                {name: value for name, value in row.items() if name not in apart}
                for row in table(members, each.name)
            ]
            for members in (before, after)
        )
        assert LISTS.sub("", str(old)) == LISTS.sub("", str(new)), each.name
    old, new = marked.data, copy.datasets.get()
    assert old.current.frame.drop("key").equals(new.current.frame.drop("key"))
    assert [run.selection.count for run in old.runs.done()] == [
        run.selection.count for run in new.runs.done()
    ]
    assert miscounted(new.rounds.get()) == []
    assert Results(old.studies.get()).rankings == Results(new.studies.get()).rankings
    for one, other in zip(old.gold_sets.all(), new.gold_sets.all(), strict=True):
        assert one.frame.schema == other.frame.schema
        assert (
            one.frame.join(old.current.frame, on="key")["id", "label"]
            .sort("id")
            .equals(other.frame.join(new.current.frame, on="key")["id", "label"].sort("id"))
        )


def test_every_page_of_an_imported_project_opens(marked):
    copy = imported(marked, bundle_of(marked.data.project, "pseudonymised"))
    assert len(pages_of(marked.owner, [copy.get_absolute_url()])) > 50


def test_a_pseudonymised_bundle_records_what_coders_saw_and_that_it_is_pseudonymised(marked):
    marked.data.rounds.update(shown_columns=["author", "time"])
    copy = imported(marked, bundle_of(marked.data.project, "pseudonymised"))
    again = imported(marked, bundle_of(copy, "full")).datasets.get()
    assert (again.has_bundle_pseudonyms, again.rounds.get().shown_columns) == (True, ["author", "time"])
    methods = Downloaded(marked.owner.client, again).body
    assert "came in a pseudonymised replication bundle" in methods
    assert "saw the text, with: author, time, before a replication bundle pseudonymised it" in methods


def test_a_coders_name_is_replaced_only_where_the_maker_chooses(marked):
    project, page = marked.data.project, marked.project + "bundles/"
    project.coders.create(name="mark")
    Project.objects.update(description="Mark the main subject, as Mark did")
    run = marked.data.runs.earliest("pk")
    Run.objects.filter(pk=run.pk).update(filter={"q": "mark OR mike"})
    places = re.findall(
        r'value="(\w+)"> <span class="written">([^<]*)<mark>([Mm]ark)<', marked.owner.get(page).text
    )
    assert [place[1:] for place in places] == [
        ("", "Mark"),
        ("Mark the main subject, as ", "Mark"),
        ("", "mark"),
    ]

    def written(**choices):
        marked.owner.post(page, {"form": "pseudonymised", **choices})
        download = re.search(r'href="([^"]+/download/)', marked.owner.finished(page))[1]
        members = members_of(marked.owner.get(download).content)
        return table(members, "project")[0]["description"], table(members, "runs")[0]["filter"]["q"]

    assert written() == ("Mark the main subject, as Mark did", "mark OR mike")
    coder = f"Coder {project.coders.count()}"
    assert written(replace=places[1][0]) == (f"Mark the main subject, as {coder} did", "mark OR mike")


def test_a_rerun_matches_and_names_the_score_that_does_not(marked):
    copy = imported(marked, bundle_of(marked.data.project, "full"))
    score = rows_of(Score, copy).filter(gold__number=1).first()
    score.values["nmi"] -= 0.01
    score.save()
    outcomes = list(rerun(copy))
    assert len(outcomes) == rows_of(Run, copy).count() + 2  # a classifier, and a prompt
    (odd,) = [each for each in outcomes if each.verdict != "match"]
    assert (odd.made, odd.verdict) == (score.run, "differ")
    assert odd.detail.startswith("NMI on gold 1 was")


def test_a_rerun_names_a_changed_method_and_encoder(dataset, owner):
    launch_run(dataset.current, owner.user, "fusion", {"k": 4, "encoder": "static"})
    run = work_off()[0].run
    del run.details["method_revision"]
    run.details["encoder_revision"] = "older"
    run.settings["k"] = 3
    run.save()
    (outcome,) = rerun(dataset.project)
    assert f"the method's revision was 1 and is {run.kind.revision}; the encoder's" in outcome.detail
    assert "the encoder's revision was older and is" in outcome.detail


def test_what_is_in_the_bin_stays_out(marked):
    marked.data.rounds.update(deleted_at="2030-01-01T00:00Z")
    members = members_of(bundle_of(marked.data.project, "full"))
    assert table(members, "rounds") == table(members, "answers") == []


def test_nor_does_a_bundle_hold_what_hangs_on_something_in_the_bin(marked):
    marked.data.gold_sets.update(deleted_at="2030-01-01T00:00Z")
    bundle = bundle_of(marked.data.project, "full")
    members = members_of(bundle)
    assert table(members, "gold_sets") == table(members, "scores") == table(members, "classifiers") == []
    assert len(pages_of(marked.owner, [imported(marked, bundle).get_absolute_url()])) > 20


def test_a_member_with_posts_left_to_label_can_neither_make_nor_download_one(marked):
    page = marked.project + "bundles/"
    marked.owner.post(page, {"form": "ids-only"})
    download = re.search(r'href="([^"]+/download/)', marked.owner.finished(page))[1]
    assert "manifest.json" in members_of(marked.owner.get(download).content)
    start_round(marked.owner, marked.dataset)
    assert (
        marked.owner.post(page, {"form": "full"}).status_code == marked.owner.get(download).status_code == 403
    )
    assert marked.data.project.bundles.count() == 1


def test_an_erased_projects_bundle_carries_its_marks(marked):
    marked.owner.post(marked.dataset + "erase/", {"source_id": f"{POST_ID}000"})
    work_off()
    copy = imported(marked, bundle_of(marked.data.project, "full"))
    assert "Changed by an erasure" in marked.owner.get(rows_of(Run, copy).first().get_absolute_url()).text
