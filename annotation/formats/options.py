"""What a user can say about their files, and what they may be asked."""

from dataclasses import dataclass, field

from topicsite.errors import InputError

FIELDS = {
    "id": "Id",
    "text": "Text",
    "created_at": "Date and time",
    "time_of_day": "Time of day, if apart",
    "author": "Author",
    "reply_to": "Reply to",
    "retweet_of": "Retweet of",
    "quote_of": "Quote of",
    "label": "Label",
    "language": "Language",
}
_ANSWERS = {
    "day_first": "--day-first or --month-first",
    "timezone": "--timezone, as in --timezone UTC",
    "na_is_label": "--na-is-label or --na-is-missing",
}


@dataclass
class ReadOptions:
    """Every value is JSON, so that a job can store them. None means that the user has not said."""

    columns: dict[str, str] = field(default_factory=dict)
    """Field -> source column, overriding the guess; the empty string for no column."""
    corrections: dict[str, dict[str, str]] = field(default_factory=dict, kw_only=True)
    """The same, for tables of one layout only, by the `layout` that the preview gives each."""
    header_row: int | dict[str, int] | None = field(default=None, kw_only=True)
    """The line of the column names, or 0 for none: of every table, or by file name."""
    day_first: bool | None = None
    timezone: str | None = None
    """Of times that name no zone: `UTC`, `Europe/Athens` or `+02:00`."""
    encoding: str | None = None
    sheet: str | None = None
    unescape: bool = False
    """Turn `&amp;`, `&lt;` and `&gt;` in a plain table's text into the characters."""
    na_is_label: bool | None = None
    """Whether `NA` in a column of labels is a label, or stands for none."""

    def header_row_of(self, file: str) -> int | None:
        return self.header_row.get(file) if isinstance(self.header_row, dict) else self.header_row


@dataclass(frozen=True)
class Question:
    """Something that a file leaves open, and the field of `ReadOptions` that settles it."""

    option: str
    text: str


class OpenQuestionError(InputError):
    """Its message suits any interface. Each adds how the question is answered there."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.text)
        self.question = question
        self.add_note(f"Answer with {_ANSWERS[question.option]}.")


class NoTextColumnError(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Choose the one that holds the text.")
        self.add_note("Name it with --text-column.")
