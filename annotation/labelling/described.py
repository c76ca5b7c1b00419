"""Which posts or texts a kappa describes. That depends on how they were drawn."""

from annotation.labelling.answers import Answers
from annotation.labelling.models import Draw, Round
from annotation.labelling.sampling import Design

NOT_DRAWN: dict[str, str] = {
    Draw.CHOSEN: "the chosen texts alone. They are no random sample, and may be harder than the rest",
    Draw.TEACHING: "the texts that a classifier asked for. They are no random sample, and may be harder",
    Draw.IMPORTED: "the imported texts alone, since there is no record of how they were drawn",
}
MIXED = (
    "these texts alone, since they come from rounds that were drawn in different ways. "
    "A random round's own kappa describes what it was drawn from"
)


def described_by_kappa(answers: Answers) -> str:
    """A sentence. A round that only asked again what an earlier one had drawn changes nothing in it."""
    pool = answers.pool
    drawing = {pool.items[item][0].round for item, given in answers.by_item.items() if len(given) > 1}
    phrases = {_population(each) for each in pool.rounds if each.pk in drawing or not drawing}
    return f"This kappa describes {phrases.pop() if len(phrases) == 1 else MIXED}."


def _population(round_: Round) -> str:
    if round_.draw in NOT_DRAWN:
        return NOT_DRAWN[round_.draw]
    design = Design(**round_.design)
    search = round_.selection.description
    posts = f"the posts that match “{search}”" if search else "the dataset's posts"
    if round_.selection.excluded.lists:
        posts += ", less those that were excluded"
    if design.skip_asked:
        posts += ", but for texts that earlier rounds asked"
    if round_.draw == Draw.FIRST:
        return f"the earliest of {posts}, with each text counted once. Later posts may differ"
    if round_.draw == Draw.ALL or not design.by_copies:
        words = f"the distinct texts of {posts}: a text counts once, however often it was copied"
    else:
        words = (
            f"{posts}, rather than distinct texts: the more copies a text has, the likelier it was to be "
            "drawn. The most copied texts count only once, and so for less than their share of the posts"
        )
    if round_.draw == Draw.STRATIFIED and design.equal_strata:
        words += f". Small strata ({design.strata_title}) count as much as large ones"
    return words
