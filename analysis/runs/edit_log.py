"""A run's edits in words."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from analysis.engine.result import UNASSIGNED
from analysis.runs.editing import can_redo, dependants, standing
from analysis.runs.models import Edit, Run
from analysis.runs.topics import MergedTopic, Topics
from topicsite import files

Kind = Edit.Kind
MOST_LISTED = 4
# For the methods section: one, and several.
NOUNS = {
    Kind.SPLIT: ("split of a topic", "splits of topics"),
    Kind.MERGE: ("merge of topics", "merges of topics"),
    Kind.MOVE: ("move of posts by hand", "moves of posts by hand"),
    Kind.FOLLOW: ("move of similar posts after a preview", "moves of similar posts after a preview"),
    Kind.THEME: ("move of topics between themes", "moves of topics between themes"),
    Kind.HIDE: ("edit that hid topics", "edits that hid topics"),
}


class Log:
    """Topics go by the names that they have now."""

    def __init__(self, run: Run) -> None:
        self.run, self.edits = run, list(run.edits.select_related("created_by", "undone_by", "source"))
        self.topics = Topics(run, standing(self.edits))

    @property
    def has_repairs(self) -> bool:
        return any(edit.is_repair for edit in self.topics.edits)

    @property
    def entries(self) -> list["Entry"]:
        """Newest first."""
        return [Entry(self, edit) for edit in reversed(self.edits)]

    @property
    def last(self) -> "Entry | None":
        """The last that stands."""
        return Entry(self, self.topics.edits[-1]) if self.topics.edits else None

    @property
    def frame(self) -> pl.DataFrame:
        edits, time = self.edits, pl.Datetime("us", "UTC")
        return pl.DataFrame(
            [
                pl.Series("edit", [edit.number for edit in edits], pl.Int64),
                pl.Series("kind", [edit.kind for edit in edits], pl.String),
                pl.Series("what", [str(Entry(self, edit)) for edit in edits], pl.String),
                pl.Series("posts_moved", [edit.post_count for edit in edits], pl.Int64),
                pl.Series("made_at", [edit.created_at for edit in edits], time),
                pl.Series("made_by", [edit.created_by and str(edit.created_by) for edit in edits], pl.String),
                pl.Series("undone_at", [edit.undone_at for edit in edits], time),
                pl.Series("undone_by", [edit.undone_by and str(edit.undone_by) for edit in edits], pl.String),
            ]
        )

    def called(self, number: int) -> str:
        if number == UNASSIGNED:
            return "the unassigned"
        state = self.topics.states.get(number)
        return f"topic {number}" + (f" ({MergedTopic(self.topics, state).name})" if state else "")


@dataclass
class Entry:
    log: Log
    edit: Edit

    def __str__(self) -> str:
        edit, called = self.edit, self.log.called
        posts = (
            f"{edit.post_count:,} {'similar ' * (edit.kind == Kind.FOLLOW)}post{'s' * (edit.post_count != 1)}"
        )
        sources = list(dict.fromkeys(source for source, _, _ in edit.part("moved")))
        match edit.kind:
            case Kind.MERGE:
                head, *others = edit.part("merged")
                return f"Merged {self._topics(others)} into {called(head)}"
            case Kind.SPLIT:
                return f"Split {self._topics(edit.part('made'))} off {called(sources[0])}, with {posts}"
            case Kind.MOVE | Kind.FOLLOW:
                if (target := edit.part("moved")[0][1]) == UNASSIGNED:
                    return f"Unassigned {posts} from {self._topics(sources)}"
                new = "the new " * bool(edit.part("made"))
                return f"Moved {posts} from {self._topics(sources)} to {new}{called(target)}"
            case Kind.THEME:
                theme, named = edit.part("themes")[0][1], dict(edit.part("theme_names"))
                moved = self._topics([number for number, _ in edit.part("themes")])
                return f"Moved {moved} to theme {theme}" + (f" ({named[theme]})" if theme in named else "")
            case Kind.HIDE:
                hidden = self._topics([number for number, _ in edit.part("hidden")])
                return f"Hid {hidden} from charts; hidden posts still count, and excluded ones do not"
        names = [
            f"{noun} {number} “{name}”" if name else f"{noun} {number} by its phrases again"
            for noun, part in (("topic", "names"), ("theme", "theme_names"))
            for number, name in edit.part(part)
        ]
        origin = f"run {edit.source_id}" if edit.source_id else "another run"
        how = f", as in {origin}" if edit.kind == Kind.CARRY else ""
        return f"Named {_listed(names)}{how}" + (
            f", as {edit.suggested_by} suggested" if edit.suggested_by else ""
        )

    @cached_property
    def along(self) -> list[int]:
        """The later edits that would be undone with it."""
        return [each.number for each in dependants(self.edit, self.log.edits)]

    @property
    def results(self) -> list[MergedTopic]:
        """The topics to look at after it."""
        numbers = {target for _, target, _ in self.edit.part("moved")} | set(self.edit.part("merged")[:1])
        return [topic for number in sorted(numbers) if (topic := self.log.topics.by_number.get(number))]

    @property
    def can_redo(self) -> bool:
        return can_redo(self.edit, self.log.edits)

    @property
    def can_be_followed(self) -> bool:
        return self.edit.kind == Kind.MOVE and not self.edit.undone_at

    def _topics(self, numbers: list[int]) -> str:
        return (
            _listed(list(map(self.log.called, numbers)))
            if len(numbers) <= MOST_LISTED
            else f"{len(numbers)} topics"
        )


def _repairs_in_words(counts: Counter[str]) -> str:
    """Such as "1 split of a topic and 2 merges of topics"."""
    return _joined([f"{n:,} {nouns[n > 1]}" for kind, nouns in NOUNS.items() if (n := counts[kind])])


def _listed(words: list[str]) -> str:
    return _joined(
        [*words[:MOST_LISTED], f"{more} more"] if (more := len(words) - MOST_LISTED) > 0 else words
    )


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def account_of(topics: Topics) -> dict[str, Any]:
    """What a methods section says of a run's edits."""
    run, unedited = topics.run, Topics(topics.run, ())
    changed = int((topics.frame["topic"] != unedited.frame["topic"]).sum())

    def moved(kind: str) -> int:
        keys = [files.load_frame(edit.file)["key"] for edit in topics.edits if edit.kind == kind]
        return pl.concat(keys).n_unique() if keys else 0

    return {
        "topics_at_first": len(unedited),
        "inherited": _repairs_in_words(Counter(run.inherited_repairs)),
        "repairs": _repairs_in_words(Counter(edit.kind for edit in topics.edits)),
        "changed": changed,
        "changed_share": changed / run.post_count,
        "by_hand": moved(Kind.MOVE),
        "followed": moved(Kind.FOLLOW),
        "suggested_by": sorted({edit.suggested_by for edit in topics.edits} - {""}),
    }
