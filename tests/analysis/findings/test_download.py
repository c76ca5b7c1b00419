import io
import os
import runpy
import shutil
import subprocess
import zipfile

import polars as pl
import pytest
from django.urls import reverse

from tests.analysis.runs.launched import finished_run
from tests.building import import_rows
from tests.party_posts import party_rows

AWKWARD = ["@name said so", "'=1+1;@x\n-2", "NA", ' "quoted", ünï 😀 ']
ROWS = [
    row | {"text": AWKWARD[n], "reply_to": str(int(row["id"]) + 1)} if n < len(AWKWARD) else row
    for n, row in enumerate(party_rows())
]
IN_R = """source("read.R", encoding = "UTF-8")
stopifnot(is.numeric(posts$likes), inherits(posts$created_at, "POSIXct"), sum(topics$posts) > 0)
readr::write_csv(posts[c("id", "reply_to", "text")], "back.csv", quote = "all", na = "")"""


@pytest.fixture
def dataset(project):
    return import_rows(project, ROWS)


def test_the_archive_has_all_that_a_post_was_given_and_opens_exactly(
    owner, dataset, labelled, tmp_path, monkeypatch
):
    run = finished_run(owner, dataset, method="fusion", encoder="static", k=4)
    monkeypatch.chdir(tmp_path)
    stored = sorted(dataset.current.frame["id", "reply_to", "text"].rows())
    assert {row["id"] for row in ROWS} == {row[0] for row in stored}
    for format in ("jsonl", "csv"):
        response = owner.get(reverse("findings_download", args=[dataset.pk]), {"format": format})
        assert response.streaming
        zipfile.ZipFile(io.BytesIO(response.getvalue())).extractall()
        read = runpy.run_path("read.py")
        posts, topics = read["posts"], read["topics"]
        assert sorted(map(tuple, posts[["id", "reply_to", "text"]].fillna("").to_numpy())) == stored
        assert posts["likes"].sum() == sum(row["likes"] for row in ROWS)
        assert (posts["gold_1"] == posts["label"]).all()
        assert set(posts[f"model_confidence_{labelled.pk}"]) == {0.75}
        assert {"party", "theme", "topic_confidence", f"model_label_{labelled.pk}"} < set(posts.columns)
        sizes = posts[posts["topic"] >= 0].groupby(["topic", "topic_name"]).size().to_dict()
        assert sizes == topics.set_index(["topic", "topic_name"])["posts"].to_dict()
        assert len(topics) == run.topic_count

    if not shutil.which("Rscript"):
        pytest.skip("R is not on the PATH")
    subprocess.run(["Rscript", "-e", IN_R], check=True, env={"PATH": os.environ["PATH"], "LANG": "C.UTF-8"})
    assert sorted(pl.read_csv("back.csv", infer_schema=False).fill_null("").rows()) == stored
