"""A codebook's labels, as `linear` takes them."""

from annotation.labelling.scheme import Question

MOST_EXAMPLES = 20


def names_of(question: Question) -> dict[str, list[str]]:
    """Each label on offer, with its definition and its examples, which stand one a line."""
    return {
        option.name: [
            text
            for text in (option.definition, *option.examples.splitlines()[:MOST_EXAMPLES])
            if text.strip()
        ]
        for option in question.offered
    }
