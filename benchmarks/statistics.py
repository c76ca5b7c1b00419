"""The three statistics commands against the usual script for each: `python -m benchmarks.statistics`.

Every time is that of a whole process, from files of synthetic votes to the answer, and the answers are
compared. The peers are pandas, scikit-learn, nltk, crowd-kit and pytrec-eval-terrier; `--peer-python` names
an environment that has them.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
import polars as pl

KAPPA = """
import sys, pandas
from sklearn.metrics import cohen_kappa_score
table = pandas.read_csv(sys.argv[1]).pivot(index="item", columns="worker", values="label")
print(cohen_kappa_score(table.iloc[:, 0], table.iloc[:, 1]))
"""
ALPHA = """
import csv, sys
from nltk.metrics.agreement import AnnotationTask
rows = csv.reader(open(sys.argv[1]))
next(rows)
print(AnnotationTask([(worker, item, label) for item, worker, label in rows]).alpha())
"""
AGGREGATE = """
import sys, pandas
from crowdkit import aggregation
votes = pandas.read_csv(sys.argv[1]).rename(columns={"item": "task"})
getattr(aggregation, sys.argv[2])().fit_predict(votes).rename("label").rename_axis("item").to_csv(sys.argv[3])
"""
RANKING = """
import sys, pytrec_eval
qrels, run = pytrec_eval.parse_qrel(open(sys.argv[1])), pytrec_eval.parse_run(open(sys.argv[2]))
topics = pytrec_eval.RelevanceEvaluator(qrels, {"P.1,5,10", "ndcg_cut.5,10"}).evaluate(run).values()
print(sum(scores["ndcg_cut_10"] for scores in topics) / len(topics))
"""


class Job(NamedTuple):
    """`figure` is a key of our JSON, or empty where the answer is the accuracy of the labels written."""

    title: str
    ours: list[str]
    peer: str
    theirs: list[str]
    figure: str = ""


def write_votes(path: Path, votes: int, per_item: int, workers: int) -> None:
    """Item i is truly of class i mod 5, and each worker knows it with their own probability."""
    random = np.random.default_rng(0)
    item = np.repeat(np.arange(votes // per_item), per_item)
    worker = (random.integers(workers, size=len(item))[item] + np.arange(len(item)) % per_item) % workers
    knows = random.random(len(item)) < random.uniform(0.3, 0.95, workers)[worker]
    label = np.where(knows, item % 5, random.integers(5, size=len(item)))
    pl.DataFrame({"item": item, "worker": worker, "label": label}).write_csv(path)


def write_trec(qrels: Path, run: Path, lines: int) -> None:
    random = np.random.default_rng(0)
    row = np.arange(lines)
    table = pl.DataFrame({"topic": row // 1000, "Q0": 0, "document": random.permutation(lines)})
    judged = table.with_columns(grade=random.integers(4, size=lines)).gather_every(5)
    judged.write_csv(qrels, separator=" ", include_header=False)
    ranked = table.with_columns(rank=row % 1000, score=random.random(lines).round(3), tag=pl.lit("run"))
    ranked.write_csv(run, separator=" ", include_header=False)


def jobs(folder: Path, rows: int) -> Iterator[Job]:
    two, crowd, qrels, run, out = (str(folder / name) for name in ("two", "crowd", "qrels", "run", "out.csv"))
    write_votes(Path(two), rows, 2, 2)
    write_votes(Path(crowd), rows, 5, 500)
    write_trec(Path(qrels), Path(run), rows)
    yield Job(
        "Cohen's kappa", ["agreement", two, "--json"], "pandas, scikit-learn", [KAPPA, two], "cohen_kappa"
    )
    yield Job(
        "Krippendorff's alpha", ["agreement", crowd, "--json"], "NLTK", [ALPHA, crowd], "krippendorff_alpha"
    )
    for method, theirs in (("majority", "MajorityVote"), ("dawid-skene", "DawidSkene")):
        ours = ["aggregate", crowd, "--method", method, "--out", out]
        yield Job(f"Accuracy, {method}", ours, "Crowd-Kit", [AGGREGATE, crowd, theirs, out])
    yield Job(
        "NDCG@10", ["score-ranking", qrels, run, "--json"], "pytrec_eval", [RANKING, qrels, run], "NDCG@10"
    )


def best_of(command: list[str], repeats: int) -> tuple[float, str]:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        times.append(perf_counter() - start)
        if done.returncode:
            raise SystemExit(f"{command[0]} failed: {done.stderr.strip().splitlines()[-1]}")
    return min(times), done.stdout


def accuracy(path: Path) -> float:
    return pl.read_csv(path).select((pl.col("item") % 5 == pl.col("label")).mean()).item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 2_000_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer-python", default=sys.executable)
    args = parser.parse_args()
    print(
        "| Figure | Rows | Ours | Theirs | Our time | Peer | Its time | Times as fast |\n" + "|---" * 8 + "|"
    )
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "out.csv")
            for job in jobs(Path(folder), rows):
                our_time, printed = best_of([sys.executable, "-m", "topicsite", *job.ours], args.repeats)
                ours = json.loads(printed)[job.figure] if job.figure else accuracy(out)
                their_time, printed = best_of([args.peer_python, "-c", *job.theirs], args.repeats)
                theirs = float(printed) if job.figure else accuracy(out)
                print(
                    f"| {job.title} | {rows:,} | {ours:.4f} | {theirs:.4f} | {our_time:.2f} s "
                    f"| {job.peer} | {their_time:.2f} s | {their_time / our_time:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
