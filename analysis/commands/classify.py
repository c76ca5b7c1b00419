"""`topicsite classify`: learn labels from one file of posts, and predict them for another."""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.commands.derive import check_output
from analysis.engine.classifiers import catalogue
from analysis.engine.encoders.catalogue import SENTENCE, consent_at_prompt
from analysis.engine.guides import read_guides
from annotation.commands.reading import add_reading_arguments, load_posts, print_report, printable
from topicsite.errors import InputError
from topicsite.progress import on_terminal, part

if TYPE_CHECKING:
    import polars as pl

    from annotation.formats import Post
    from annotation.text.column import Texts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "train",
        type=Path,
        metavar="TRAIN",
        help="posts to learn from, in any supported format; linear also uses those with no label",
    )
    parser.add_argument("test", type=Path, metavar="TEST", help="posts to label; scored if they have labels")
    parser.add_argument(
        "--method", choices=catalogue.METHODS, default=catalogue.LINEAR, help="default: linear"
    )
    parser.add_argument("--out", type=Path, help="where to write id,label")
    parser.add_argument("--confidence", action="store_true", help="add a column with each label's confidence")
    parser.add_argument(
        "--mask",
        action="append",
        metavar="TAG,TAG",
        help="hashtags to cut from both files, if labels came from them",
    )
    parser.add_argument(
        "--vocabulary", choices=catalogue.VOCABULARIES, type=str.upper, help="for rocchio; default: V1"
    )
    parser.add_argument(
        "--encoder", help="for linear: sentence (the default), multilingual, static, a hub model or a folder"
    )
    parser.add_argument(
        "--names",
        type=Path,
        metavar="FILE",
        help="for linear: lines of “label: definition”, or CSV or JSON. TRAIN then needs no label",
    )
    parser.add_argument("--download", action="store_true", help="fetch the encoder if it is not on disk")
    parser.add_argument("--threads", type=int, help="the most threads to use; results do not depend on it")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    check_output(args.out, [args.train, args.test, *filter(None, [args.names])])
    classifier = catalogue.build(args.method, args.threads, **_settings(args))

    import polars as pl

    from analysis.engine.corpus import Corpus
    from topicsite.tables.writing import write_file

    mask = " ".join(args.mask or ()).replace(",", " ").split()

    def unlabelled(posts: list["Post"], texts: "Texts") -> Corpus:
        corpus = replace(Corpus.from_posts(posts), texts=texts)
        return corpus.masked(mask) if mask else corpus

    with on_terminal() as progress:
        train, train_texts, train_report = load_posts(args.train, args, part(progress, 0, 0.1))
        test, test_texts, test_report = load_posts(args.test, _for_test(args), part(progress, 0.1, 0.2))
        labelled = [post for post in train if post.label]
        if not (labelled or args.names):
            raise InputError(
                f"No post in {args.train.name} has a label. Name its column with --label-column."
            )
        classifier.fit(
            unlabelled(train, train_texts), [post.label for post in train], part(progress, 0.2, 0.6)
        )
        prediction = classifier.prediction(unlabelled(test, test_texts), part(progress, 0.6, 1))
    print_report(train_report)
    print_report(test_report)
    print(f"Trained on {len(labelled):,} posts with {len(classifier.classes_):,} labels.", file=sys.stderr)
    labels = pl.Series(classifier.classes_).gather(prediction.places)
    if args.out:
        table = pl.DataFrame({"id": [post.output_id for post in test], "label": labels})
        confidence = pl.Series("confidence", prediction.confidence, pl.Float64).round(4)
        write_file(table.with_columns(confidence) if args.confidence else table, args.out)
    _print_counts(labels.to_list())
    _print_scores(test, labels.to_list())
    if copies := _labelled_keys(test, test_texts).is_in(_labelled_keys(train, train_texts).implode()).sum():
        print(f"{copies:,} of them copy a training post, which flatters these scores.")


def _settings(args: argparse.Namespace) -> dict[str, Any]:
    if args.threads is not None and args.threads < 1:
        raise InputError("--threads must be 1 or more.")
    if args.method == catalogue.ROCCHIO:
        if args.names:
            raise InputError("--names is for linear, not rocchio.")
        return {"vocabulary": args.vocabulary or catalogue.DEFAULT_VOCABULARY}
    if args.vocabulary:
        raise InputError("--vocabulary is for rocchio, not linear.")
    names = dict(read_guides(args.names)) if args.names else None
    encoder = args.encoder or SENTENCE
    download = args.download or consent_at_prompt(encoder)
    return {"encoder": encoder, "download": download, "calibrate": args.confidence, "names": names}


def _for_test(args: argparse.Namespace) -> argparse.Namespace:
    """The label column that TRAIN needs named may be absent from TEST."""
    from annotation.commands.reading import reading_options
    from annotation.formats import preview

    without = argparse.Namespace(**vars(args) | {"label_column": None})
    if args.label_column and args.label_column not in preview(args.test, reading_options(without)).columns:
        return without
    return args


def _print_counts(predicted: list[str]) -> None:
    print(f"{'Posts':>9}  Predicted label")
    for label, count in sorted(Counter(predicted).items(), key=lambda pair: (-pair[1], pair[0])):
        print(f"{count:>9,}  {printable(label)}")


def _print_scores(test: list["Post"], predicted: list[str]) -> None:
    import numpy as np

    from analysis.engine.classifiers.scores import class_scores, confusion, is_poor

    pairs = [(post.label, label) for post, label in zip(test, predicted, strict=True) if post.label]
    if not pairs:
        return
    names, places = np.unique(np.array(pairs).ravel(), return_inverse=True)
    counts = confusion(places[::2], places[1::2], len(names))
    scores = class_scores(counts)
    print(f"\nScores on the {len(pairs):,} labelled posts of TEST\nPrecision  Recall      F1  Label")
    rows = [*zip(names, scores.per_class, strict=True), ("(micro)", scores.micro), ("(macro)", scores.macro)]
    for name, (precision, recall, f1) in rows:
        print(f"{precision:>9.4f}  {recall:.4f}  {f1:.4f}  {printable(name)}")
    if is_poor(counts):
        print("This classifier is poor. Do not rely on its labels.")


def _labelled_keys(posts: list["Post"], texts: "Texts") -> "pl.Series":
    """What the copies of each labelled post share."""
    import numpy as np

    from annotation.text.copies import copy_column

    keys = copy_column(texts.take(np.flatnonzero([bool(post.label) for post in posts])))
    return keys.filter(keys != "")
