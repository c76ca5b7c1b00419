"""The manual's script, against a live site, with a token from the page."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import polars as pl

from tests.party_posts import party_rows

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def test_the_manuals_script_appends_a_day_and_prints_its_shares_and_can_be_run_twice(
    site, site_owner, tmp_path
):
    rows, project = party_rows(), site_owner.new_project()
    dataset = site_owner.import_posts(project, lines(rows[:320]), "posts.jsonl")
    run = site_owner.post(dataset + "runs/new/", {"method": "fusion", "encoder": "static", "k": 4}).url
    site_owner.finished(run)
    token = re.search(r"topicsite_[0-9a-f]+", site_owner.post(project + "tokens/", {"name": "Daily"}).text)[0]

    today = [row | {"created_at": "2024-02-01T12:00:00Z"} for row in rows[320:]]
    (tmp_path / "today.jsonl").write_bytes(lines(today))
    script = re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1]
    words = [*re.search(r"/datasets/(\d+)/runs/(\d+)/", run).groups(), "today.jsonl", "2024-02-01"]
    environment = os.environ | {"TOPICSITE_URL": site.url, "TOPICSITE_TOKEN": token, "NO_PROXY": "127.0.0.1"}
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script, *words], cwd=tmp_path, env=environment, text=True
        )
        for _ in "ab"
    )

    (added, *shares), (none, *same) = first.splitlines(), second.splitlines()
    assert (added, none) == ("160 posts added, 0 rows left out", "0 posts added, 0 rows left out")
    assert shares == same
    printed = {
        (int(topic), group): tuple(map(float, figures))
        for topic, _, group, *figures in (row.split("\t") for row in shares)
    }
    assert all(low <= share <= high for share, low, high in printed.values())
    ((latest,),) = site.query(f"SELECT id FROM runs_run WHERE source_id = {words[1]}")
    download = site_owner.get(f"{dataset}runs/{latest}/posts/?format=jsonl")
    later = pl.read_ndjson(download.content).filter(pl.col("id").is_in([row["id"] for row in today]))
    placed = later.filter(pl.col("topic") >= 0)
    assert len(placed) > 150
    assert placed.n_unique(["topic", "label"]) == 4
    counts = {key: round(80 * share) for key, (share, *_) in printed.items()}
    assert counts == Counter(placed["topic", "party"].rows())
    assert token not in site.log
