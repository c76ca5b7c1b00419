"""What is known of labels before any post has one: their names, definitions and examples."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from annotation.frames import text_column
from topicsite.errors import InputError

NAME_WORTH = 2
"""A label's name is one more example of it, worth so many posts. Any other text about it is worth one."""
# A name such as "3", "B" or "topic 7" says nothing of its posts.
_CODE, _CODE_WORTH = re.compile(r"(?i)(topic|class|cluster|code|category|label)?[\W\d]*[a-z]?[\W\d]*"), 0.001


def as_names(given: Any) -> dict[str, list[str]]:
    """From a list of names, or a mapping of each to a definition, or to a list of that and examples."""
    if given is None:
        return {}
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f'Names are a list of labels, or {{"label": "definition"}}, not {given!r:.60}.')
    about = given if isinstance(given, Mapping) else dict.fromkeys(given)
    found: dict[str, list[str]] = {}
    # A name is spelt as the same value would be as a label.
    for name, value in zip(text_column("label", list(about)), about.values(), strict=True):
        texts = list(value) if isinstance(value, list | tuple) else [value or ""]
        if not (name and all(isinstance(text, str) for text in texts)):
            raise InputError(f"A label needs a name, and texts for its definition and examples: {name!r}.")
        found[name] = [text for text in texts if text.strip()]
    return found


def as_examples(classes: list[str], names: dict[str, list[str]]) -> list[tuple[str, int, float]]:
    """Each text that stands for a label, with the label's place and what the text is worth."""
    examples: list[tuple[str, int, float]] = []
    for place, label in enumerate(classes):
        name = label.replace("_", " ")
        examples.append((name, place, _CODE_WORTH if _CODE.fullmatch(name) else NAME_WORTH))
        examples += [(text, place, 1) for text in names.get(label, ())]
    return examples
