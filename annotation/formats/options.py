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


@dataclass
class ReadOptions:
    """Every value is JSON, so that a job can store them. None means that the user has not said."""

    columns: dict[str, str] = field(default_factory=dict)
    """Field -> source column, overriding the guess; the empty string for no column."""
    day_first: bool | None = None
    timezone: str | None = None
    """Of times that name no zone: `UTC`, `Europe/Athens` or `+02:00`."""
    encoding: str | None = None
    sheet: str | None = None
    unescape: bool = False
    """Turn `&amp;`, `&lt;` and `&gt;` in a plain table's text into the characters."""


@dataclass(frozen=True)
class Question:
    """Something that a file leaves open, and the field of `ReadOptions` that settles it."""

    option: str
    text: str


class OpenQuestionError(InputError):
    def __init__(self, question: Question) -> None:
        flags = {"day_first": "--day-first or --month-first", "timezone": "--timezone, as in --timezone UTC"}
        super().__init__(f"{question.text} Answer in the upload's preview, or with {flags[question.option]}.")
        self.question = question
