"""`topicsite score-ranking`: P@k and NDCG of a TREC run."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from annotation.formats.trec import read_qrels, read_run
from annotation.stats.ranking import DEPTH, score_run
from topicsite.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("qrels", type=Path, metavar="QRELS", help="lines of: topic 0 document grade")
    parser.add_argument(
        "ranking", type=Path, metavar="RUN", help="lines of: topic Q0 document rank score tag"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "-c", "--complete", action="store_true", help="score 0 for a judged topic that the run lacks"
    )
    parser.add_argument(
        "-l", "--level", type=int, default=1, help="lowest grade that P@k counts (default: 1)"
    )
    parser.add_argument("-q", "--per-topic", action="store_true", help="give each topic's scores too")


def run(args: Namespace) -> None:
    if args.level < 0:
        raise InputError("--level must be 0 or more.")
    qrels, ranking = read_qrels(args.qrels), read_run(args.ranking, DEPTH)
    if not qrels.keys() & ranking.keys():
        raise InputError(
            f"The two files share no topic: {args.qrels.name} has topics such as {min(qrels)}, "
            f"and {args.ranking.name} such as {min(ranking)}."
        )
    _mention_gaps(qrels, ranking, args.complete)
    topics = dict(sorted(score_run(qrels, ranking, args.level, args.complete).items()))
    means = {
        name: sum(scores[name] for scores in topics.values()) / len(topics) for name in topics[min(topics)]
    }
    if args.json:
        print(json.dumps(means | ({"topics": topics} if args.per_topic else {}), indent=2))
        return
    print("topic", *means, sep="\t")
    for topic, scores in [*(topics.items() if args.per_topic else ()), ("all", means)]:
        print(topic, *(f"{score:.4f}" for score in scores.values()), sep="\t")


def _mention_gaps(qrels: dict[str, dict[str, int]], ranking: dict[str, list[str]], complete: bool) -> None:
    judged = [name in qrels[topic] for topic, names in ranking.items() if topic in qrels for name in names]
    gaps = {
        "Topics of the run with no judgments, left out": len(ranking.keys() - qrels.keys()),
        f"Judged topics that the run lacks, {'scored 0' if complete else 'left out (-c scores them 0)'}": len(
            qrels.keys() - ranking.keys()
        ),
        f"Unjudged documents in the top {DEPTH}, counted as not relevant": judged.count(False),
    }
    for what, count in gaps.items():
        if count:
            print(f"{what}: {count:,}.", file=sys.stderr)
