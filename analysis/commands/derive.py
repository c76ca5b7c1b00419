"""`topicsite derive`: find the topics of a file of posts."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.engine.methods.fusion_settings import check_guides
from analysis.engine.registry import METHODS, RECOMMENDED, build
from analysis.engine.settings import Setting
from annotation.commands.reading import add_reading_arguments, load_posts, print_report
from topicsite.errors import InputError
from topicsite.progress import on_terminal, part

if TYPE_CHECKING:
    from analysis.engine.result import TopicResult

_WORDS_SHOWN = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="posts, in any supported format")
    parser.add_argument("--method", choices=METHODS, default=RECOMMENDED, help=f"default: {RECOMMENDED}")
    parser.add_argument(
        "--out", type=Path, help="where to write id,topic, and Fusion's theme; -1 is a post with none"
    )
    parser.add_argument("--threads", type=int, help="the most threads to use; results do not depend on it")
    group = parser.add_argument_group("settings of the methods")
    for name, owners in _settings().items():
        _add_option(group, name, owners)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    method = METHODS[args.method]
    given = {name: value for name in _settings() if (value := getattr(args, name)) is not None}
    for name in given.keys() - method.defaults.keys():
        raise InputError(f"{_flag(name)} is for {', '.join(_settings()[name])}, not {method.name}.")
    settings = method.clean(given)
    if guides := settings.get("guides"):
        check_guides(len(guides), settings["k"], settings["use_content"])
    check_output(args.out, [*args.files, *filter(None, [args.guides])])
    if "encoder" in settings and not settings["download"]:
        from analysis.engine.encoders.catalogue import consent_at_prompt

        settings["download"] = consent_at_prompt(settings["encoder"])

    import polars as pl

    from analysis.engine.corpus import Corpus
    from topicsite.tables.writing import write_file

    with on_terminal() as progress:
        posts, texts, report = load_posts(args.files, args, part(progress, 0, 0.2))
        model = build(method.name, n_jobs=args.threads, **settings)
        # Given a Corpus, the model keeps no vectors for later posts.
        model.fit(replace(Corpus.from_posts(posts), texts=texts), progress=part(progress, 0.2, 1))
    print_report(report)
    if args.out:
        table = pl.DataFrame({"id": [post.output_id for post in posts], "topic": model.labels_})
        write_file(
            table.with_columns(theme=model.result_.post_themes) if model.result_.themes else table, args.out
        )
    _print_topics(model.result_)
    _print_scores([post.label for post in posts], model.result_)


def _settings() -> dict[str, dict[str, Setting]]:
    """Each setting's name, and its form in each method that has it."""
    owners: dict[str, dict[str, Setting]] = {}
    for method in METHODS.values():
        for setting in method.settings:
            owners.setdefault(setting.name, {})[method.name] = setting
    return owners


def _flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def _add_option(group: Any, name: str, owners: dict[str, Setting]) -> None:
    setting = next(iter(owners.values()))
    methods_by_default: dict[Any, list[str]] = {}
    for method, each in owners.items():
        methods_by_default.setdefault(each.default, []).append(method)
    defaults = "; ".join(
        _shown(default) + ("" if len(methods) == len(METHODS) else f" for {', '.join(methods)}")
        for default, methods in methods_by_default.items()
    )
    options: dict[str, Any] = {"type": setting.type}
    if setting.type is bool:
        options = {"action": argparse.BooleanOptionalAction if setting.default else "store_true"}
    elif setting.type is tuple:
        options = {"action": "append", "metavar": "WORD,WORD"}
    described = f"{setting.help} Default: {defaults}."
    if setting.type is list:
        options = {"type": Path, "metavar": "FILE"}
        described = f"{setting.help} CSV and JSON are read too. For {', '.join(owners)}."
    if setting.choices:
        described += f" One of {', '.join(setting.choices)}."
    group.add_argument(_flag(name), dest=name, default=None, help=described.replace("%", "%%"), **options)


def _shown(default: Any) -> str:
    if isinstance(default, bool):
        return "on" if default else "off"
    return "automatic" if default is None else "none" if default == () else str(default)


def check_output(out: Path | None, files: list[Path]) -> None:
    """Refuse a bad --out before the work, not after it."""
    if out is None:
        return
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out must name a file in a folder that exists, not {out}.")
    if out.exists() and any(file.exists() and out.samefile(file) for file in files):
        raise InputError(f"--out would overwrite {out}, which is to be read. Choose another name.")


def _print_topics(result: "TopicResult") -> None:
    print(f"{'Topic':>5} {'Posts':>9}  Name [top terms]")
    for theme, theme_name in enumerate(result.theme_names or [""]):
        if result.themes and theme >= len(result.guides):
            print(f"\n{'':>5} {(result.post_themes == theme).sum():>9,}  Theme {theme}: {theme_name}")
        for topic, terms in enumerate(result.terms):
            if not result.themes or result.themes[topic] == theme:
                words = ", ".join(word for word, _ in terms[:_WORDS_SHOWN])
                cautions = "".join(f" ({caution})" for caution in result.trust[topic].cautions)
                size, mark = (result.topics == topic).sum(), " (guided)" * (topic < len(result.guides))
                said = (
                    f"[{words}]{mark}{cautions}" if size else "(guided; no post matches it, so it is empty)"
                )
                print(f"{topic:>5} {size:>9,}  {result.names[topic]} {said}")
    if unassigned := result.details["unassigned"]:
        print(f"{-1:>5} {unassigned:>9,}  (fit no topic)")
    common = result.details["common"]
    if excluded := result.details["excluded"]:
        named = [f"{word} (in {common[word]:.0%} of posts)" if word in common else word for word in excluded]
        hint = " --keep-common keeps what most posts hold." if common.keys() & excluded else ""
        print(f"\nLeft out: {', '.join(named)}.{hint}")


def _print_scores(labels: list[str], result: "TopicResult") -> None:
    from analysis.engine.metrics import MEASURES, score

    if labelled := sum(map(bool, labels)):
        print(f"\nScores on the {labelled:,} labelled posts")
        levels = [score(labels, result.topics)]
        if 0 < len(result.theme_names) < len(result.names):
            levels.append(score(labels, result.post_themes))
            print(f"  {'':<22} Topics  Themes")
        for name, title in MEASURES.items():
            print(f"  {title:<22} {'  '.join(f'{level[name]:z.4f}' for level in levels)}")
