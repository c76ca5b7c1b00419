"""The codebook editor's form. Its rows come and go, so it is read as lists and not by a Form class."""

from django.http import QueryDict

from annotation.labelling.codebooks import new_id
from annotation.labelling.scheme import Option, Question, Scheme
from topicsite.exhibits.palette import colour

RETIRED = "retired"
TEXT_FIELDS = ("id", "name", "definition", "examples", "colour", "key", "group", "fate")


def scheme_from(data: QueryDict) -> Scheme:
    return Scheme(
        [_question(data, each[:12]) for each in data.getlist("question")], _tidy(data.get("guidelines"))
    )


def rearrange(scheme: Scheme, action: str) -> None:
    """Do what an editor's button asks: `question`, `label:QUESTION` or `up:QUESTION:LABEL`."""
    verb, question_id, option_id = [*action.split(":"), "", ""][:3]
    question = scheme.question(question_id)
    if verb == "question":
        scheme.questions.append(Question(new_id(), "", options=[_blank(0), _blank(1)]))
    elif verb == "label" and question:
        question.options.append(_blank(len(question.options)))
    elif verb == "up" and question:
        options = question.options
        if place := next((place for place, option in enumerate(options) if option.id == option_id), 0):
            options[place - 1], options[place] = options[place], options[place - 1]


def without_blanks(scheme: Scheme) -> Scheme:
    """A copy without the rows that were added and never filled in."""
    copy = Scheme.from_json(scheme.to_json())
    for question in copy.questions:
        question.options = [
            each for each in question.options if each.name or each.definition or each.examples
        ]
    copy.questions = [question for question in copy.questions if question.text or question.options]
    return copy


def _question(data: QueryDict, question_id: str) -> Question:
    options = {}
    for values in zip(*(data.getlist(f"{question_id}-{name}") for name in TEXT_FIELDS), strict=False):
        row = dict(zip(TEXT_FIELDS, map(_tidy, values), strict=True))
        fate, row["key"] = row.pop("fate"), row["key"].lower()
        options[row["id"]] = Option(
            **row, is_retired=fate == RETIRED, merged_into="" if fate == RETIRED else fate
        )
    return Question(
        question_id,
        _tidy(data.get(f"{question_id}-text")),
        _tidy(data.get(f"{question_id}-kind")),
        list(options.values()),
        is_retired=f"{question_id}-retired" in data,
    )


def _blank(place: int) -> Option:
    return Option(new_id(), "", colour=colour(place))


def _tidy(typed: str | None) -> str:
    return (typed or "").replace("\r\n", "\n").replace("\0", "").strip()
