"""Later posts in a run's repaired topics. The result is a run of its own, with the same numbers and names."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from analysis.engine.result import UNASSIGNED, TopicResult, Trust
from analysis.runs.corpora import corpus_with
from analysis.runs.editing import record
from analysis.runs.models import LONGEST_NAME, Edit, Origin, Run, Topic
from analysis.runs.results import waves_of
from analysis.runs.themes import Themes
from analysis.runs.topics import Topics
from annotation.datasets.keys import ABSENT, rows_with
from topicsite.errors import InputError
from topicsite.progress import Progress

if TYPE_CHECKING:
    from analysis.engine.corpus import Corpus

# These describe the fit alone. The rest of its details tell how to read posts as it did.
OF_THE_FIT = ("evidence", "themes", "k", "method_revision")
NO_TRUST = Trust(None, 0, 0)


class Continuation:
    """`keys` are the run's posts. In the source's dataset they include the source's; in another, none."""

    def __init__(self, run: Run, source: Run) -> None:
        self.run, self.source = run, source
        self.topics = Topics(source, source.edits.filter(number__in=run.details.get("edits", ())))
        self.themes = Themes(self.topics)
        old, keys = self.topics.frame["key"], run.selection.keys
        keys = keys.filter(~keys.is_in(old.implode()))
        if run.origin == Origin.CONTINUED:
            keys = run.version.frame["key"].gather(rows_with(run.version, pl.concat([old, keys])))
        self.keys = keys
        self._rows = pl.DataFrame({"key": keys}).join(
            old.to_frame().with_row_index("row"), on="key", how="left", maintain_order="left"
        )["row"].cast(pl.Int64).fill_null(ABSENT).to_numpy()  # fmt: skip

    def result(self, corpus: "Corpus", threads: int, progress: Progress) -> TopicResult:
        """For the corpus of `keys`. A number that edits have left unused has no terms and no post."""
        is_new, old, count = self._rows == ABSENT, self.topics.frame, self.topics.count
        if not is_new.any():
            raise InputError("There is no post that the run does not hold already.")
        found = self._assigned(corpus.subset(is_new), threads, progress)
        emerging = range(len(self.topics), len(found.terms))
        numbers = np.array(
            [*self.topics.by_number, *range(count, count + len(emerging)), UNASSIGNED], np.int32
        )
        topics, confidence = (old[name].to_numpy()[self._rows] for name in ("topic", "confidence"))
        topics[is_new], confidence[is_new] = numbers[found.topics], found.confidence
        places = {number: place for place, number in enumerate(numbers[:-1].tolist())}

        def spread(values: list[Any], unused: Any) -> list[Any]:
            return [values[places[n]] if n in places else unused for n in range(count + len(emerging))]

        result = TopicResult(
            topics,
            confidence,
            spread(found.terms, []),
            details=self._details(found) | {"unassigned": int((topics == UNASSIGNED).sum())},
            names=spread(found.names, ""),
            trust=spread(found.trust, NO_TRUST),
        )
        if self.run.origin == Origin.CONTINUED:
            waves = waves_of(self.source)["wave"].to_numpy()
            result.arrays["post_wave"] = np.where(is_new, waves.max() + 1, waves[self._rows])
        if not self.themes:
            return result
        # Each emerging topic is a theme of its own.
        themes = [
            *(topic.head.theme for topic in self.topics),
            *(self.themes.count + n for n in range(len(emerging))),
        ]
        names = [
            ", ".join(each.phrases) if (each := self.themes.get(n)) else "" for n in range(self.themes.count)
        ]
        return replace(result, themes=spread(themes, 0), theme_names=[*names, *found.names[emerging.start :]])

    def named(self, rows: list[Topic]) -> list[Topic]:
        """The rows that are in use, with the names and marks that they had."""
        for row in rows:
            before = self.topics.by_number.get(row.number)
            row.name = before.head.name[:LONGEST_NAME] if before else ""  # An erasure can lengthen one.
            row.is_emerging = not before or before.head.is_emerging
        return [row for row in rows if row.number in self.topics.by_number or row.number >= self.topics.count]

    def hide_again(self) -> None:
        hidden = [[topic.number, True] for topic in self.topics.hidden]
        record(
            self.run, None, Edit.Kind.HIDE, lambda draft: None if draft.log else draft.add("hidden", *hidden)
        )

    def _assigned(self, new: "Corpus", threads: int, progress: Progress) -> TopicResult:
        """The engine numbers topics with no gaps."""
        from analysis.engine.assignment import assign

        run, source, old = self.run, self.source, self.topics.frame
        places = np.full(self.topics.count + 1, UNASSIGNED, np.int32)
        places[list(self.topics.by_number)] = np.arange(len(self.topics))
        repaired = TopicResult(
            places[old["topic"].to_numpy()],
            old["confidence"].to_numpy(),
            [topic.terms for topic in self.topics],
            details={name: value for name, value in source.details.items() if name != "guides"},
            names=[", ".join(topic.head.phrases) for topic in self.topics],
            trust=[topic.trust or NO_TRUST for topic in self.topics],
        )
        return assign(
            corpus_with(source.version, old["key"], source.mask),
            repaired,
            new,
            run.details["encoder"],
            download=run.details.get("download", False),
            seed=run.settings["seed"],
            threads=threads,
            progress=progress,
        )

    def _details(self, found: TopicResult) -> dict[str, Any]:
        repairs = Counter(edit.kind for edit in self.topics.edits if edit.is_repair)
        return (
            {name: value for name, value in self.source.details.items() if name not in OF_THE_FIT}
            | found.details
            | {
                "edits": [edit.number for edit in self.topics.edits],
                "repairs": dict(repairs + Counter(self.source.inherited_repairs)),
                "added": len(found.topics),
                "theme_names": [
                    [theme.number, theme.given_name] for theme in self.themes if theme.given_name
                ],
            }
        )
