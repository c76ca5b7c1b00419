"""The rules by which a text gets one label from its coders' answers."""

from collections import Counter

from annotation.labelling.answers import Answers, Value

RULES = {
    "adjudicated": "Adjudicated: the adjudicator's label where coders differ, else theirs",
    "majority": "Majority: the label of more than half of a post's coders",
    "agreed": "Agreed only: posts on which two or more coders all agree",
}


def settled(answers: Answers, rule: str) -> dict[int, Value]:
    """Each text's label under a rule, where the rule gives it one."""
    found = {}
    for item, tally in answers.complete.items():
        value = _by_rule(tally, rule)
        if rule == "adjudicated":
            value = answers.verdicts.get(item, value)
        if value is not None:
            found[item] = value
    return found


def _by_rule(tally: Counter[Value], rule: str) -> Value | None:
    value, votes = tally.most_common(1)[0]
    if rule == "majority":
        return value if 2 * votes > tally.total() else None
    return value if len(tally) == 1 and (votes > 1 or rule == "adjudicated") else None
