"""Labels and topics of models that ran elsewhere."""

import io

import numpy as np
import polars as pl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from sklearn.metrics import cohen_kappa_score, f1_score, normalized_mutual_info_score

from analysis.supervised.samples import candidates
from analysis.supervised.shares import share_report
from annotation.labelling.models import Coder
from tests.analysis.report.reading import Downloaded
from tests.classifying import coded_sample


def send(client, dataset, table, **form):
    content = table if isinstance(table, str) else table.write_csv()
    data = {"source": "Mine", "origin": "Run at home, seed 7", **form}
    data["file"] = SimpleUploadedFile("out.csv", content.encode())
    return client.post(reverse("model_labels_import", args=[dataset.pk]), data)


def imported(client, dataset, table, **form):
    response = send(client, dataset, table, **form)
    assert response.status_code == 302, response.context["form"].errors
    return dataset.model_labels.first()


def downloaded(client, applied):
    content = client.get(applied.posts_url(format="jsonl")).getvalue()
    return pl.read_ndjson(io.BytesIO(content), infer_schema_length=None)


def test_a_language_models_file_is_scored_corrected_and_reported_but_is_no_coder(owner, dataset):
    posts = dataset.current.frame.select("id", "label", turn=pl.col("text").rank("dense") % 10)
    said = pl.when(turn=0).then(None).when(turn=1).then(pl.lit("weather")).otherwise("label")
    posts = posts.with_columns(said=said)
    shouted = pl.when(turn=2).then(pl.col("said").str.to_uppercase()).otherwise("said")
    applied = imported(owner, dataset, posts.select("id", label=shouted).reverse(), label="label")
    assert downloaded(owner, applied)["model_label"].to_list() == posts["said"].to_list()
    assert (Coder.objects.count(), dataset.gold_sets.count(), dataset.rounds.count()) == (0, 1, 0)
    without = owner.get(applied.posts_url(without=1)).context["page"].paginator.count
    assert without == posts["said"].null_count() > 0

    found = owner.get(applied.compare_url).context["comparison"]
    truth, given = posts["label"].to_list(), posts["said"].fill_null("none").to_list()
    assert found.kappa.value == pytest.approx(cohen_kappa_score(truth, given))
    macro = f1_score(truth, given, labels=sorted(set(truth)), average="macro")
    assert found.by_label().rows[-1][-1].value == pytest.approx(macro)

    gold = coded_sample(owner, dataset, size=150)
    assert [each.objection for each in candidates(applied.categories)] == [""]
    report = share_report(applied, gold)
    place, whole = report.labels.index("weather"), report.overall
    assert whole.size == len(posts)
    assert whole.corrected.low[place] < truth.count("weather") / len(truth) < whole.corrected.high[place]
    assert owner.get(applied.get_absolute_url()).status_code == 200
    page = Downloaded(owner, dataset).body
    assert "Run at home, seed 7" in page
    assert "An outside model gave these labels" in page


def test_bertopics_table_is_matched_by_text_and_its_outliers_have_no_topic(owner, dataset):
    posts = dataset.current.frame.select("text", "label", topic=pl.col("label").rank("dense").cast(int) - 2)
    name = pl.format("{}_{}_words", "topic", "label")
    table = posts.select(Document="text", Topic="topic", Name=name, Probability=0.5).unique("Document")
    applied = imported(owner, dataset, table.sort("Document"))
    assert [label.partition("_")[0] for label in applied.labels] == list("01234")
    assert applied.frame["place"].to_list() == posts["topic"].to_list()

    found = owner.get(applied.compare_url).context["comparison"]
    scores = {name: value for name, value, _ in found.scores().rows}
    assert scores["NMI"] == pytest.approx(normalized_mutual_info_score(posts["label"], posts["topic"]))
    assert scores["Coverage"] == pytest.approx((posts["topic"] >= 0).mean())
    assert found.kappa is None
    for url, count in found.chart().data["url", "posts"].rows():
        assert owner.get(url).context["page"].paginator.count == count


@pytest.mark.parametrize(("prefix", "has_ids"), [("Topic", True), ("V", False), ("about ", True)])
def test_a_table_of_proportions_gives_each_post_its_largest(owner, dataset, prefix, has_ids):
    posts = dataset.current.frame
    theta = np.random.default_rng(0).dirichlet(np.ones(4), len(posts))
    table = pl.DataFrame(theta, [f"{prefix}{n}" for n in range(1, 5)]).with_row_index("docnum", 1)
    table = table.with_columns(posts["id", "label"]) if has_ids else table
    applied = imported(owner, dataset, table, **({} if has_ids else {"is_in_order": "on"}))
    assert applied.frame["place"].to_list() == theta.argmax(axis=1).tolist()
    assert applied.frame["confidence"].to_numpy() == pytest.approx(theta.max(axis=1))


def test_minus_one_is_a_label_outside_topics_and_only_the_files_posts_count(owner, dataset):
    ids = dataset.current.frame.filter(pl.col("text").is_unique())["id"][:3]
    applied = imported(owner, dataset, pl.DataFrame({"id": [*ids, "stray"], "tone": [-1, 0, 1, 1]}))
    assert applied.classes == [["-1", 1], ["0", 1], ["1", 1]]
    page = owner.get(applied.get_absolute_url()).text
    assert "Rows left out for matching no post: 1." in page
    assert f"gave these to 3 of the {dataset.current.post_count} posts" in page


def test_a_file_that_cannot_be_matched_or_read_is_refused_with_the_cause(owner, dataset):
    posts = dataset.current.frame
    one = posts["id"][0]
    for table, form, cause in [
        ("id,label\nnobody,a\n", {}, "such as “nobody”"),
        (f"id,label\n{one},a\n{one},b\n", {}, "two different labels"),
        (f"id,mood,age\n{one},a,b\n", {}, "It has: id, mood, age"),
        (f"id,label\n{one},a\n", {"label": "gpt"}, "no column “gpt”"),
        (f"id,topic\n{one},-1\n", {}, "gives no post a label"),
        (f"id,label\n{one},{'long ' * 50}\n", {}, "free text"),
        ("docnum,topic\n1,0\n2,1\n", {}, "no column of post ids or of texts"),
        ("docnum,topic\n1,0\n2,1\n", {"is_in_order": "on"}, "has 2 rows for"),
        (posts.select("id", "label", gpt=pl.lit("a")), {}, "Name the model's column"),
        (f"id,label\n{one},a\n", {"origin": ""}, "required"),
    ]:
        errors = send(owner, dataset, table, **form).context["form"].errors
        assert cause in " ".join(each[0] for each in errors.values())
    assert not dataset.model_labels.exists()
