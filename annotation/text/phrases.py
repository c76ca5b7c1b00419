"""The phrases of posts that could name a subject, as they are written."""

from collections.abc import Collection, Sequence

import polars as pl

from annotation.text.stems import stem, stop_words
from annotation.text.words import LINK, dictionary_cut

LONGEST = 4
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー々"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}_--[{_UNSPACED}]]"
_PIECE = rf"(?:#\w+|(?:[A-Z]\.){{2,}}|{_LETTER}+(?:[-'&.]{_LETTER}+)*(?:\+\+|#)?|[{_UNSPACED}]+|\S) ?"
_NO_WORDS = rf"{LINK}|[\w.+-]*@[\w.@-]*\w|&(?:amp;)*(?:lt|gt|quot|nbsp|#x?[0-9a-fA-F]+);|[\r\n]"
# The only stop words that may stand inside a phrase.
_JOINERS = ["of", "for", "de", "del", "du", "des", "di", "da", "von", "van", "の"]
# English words that name nothing, though they are no stop words.
_FILLERS = """able across actually ago almost along already also always amid among another anyone anything
    around away back best better big came can come comes coming definitely didnt doesnt done dont either
    else enough etc even ever every everyone everything far feel gave get gets getting give given glad go
    goes going gone gonna good got great however ill im isnt ive just keep know last least less let like
    likely little lol look looking looks lot lots made make makes making many may maybe mean might much must
    need needed needs never next now often ok okay omg one please pretty probably proud put quite rather
    really rt said say saying says see seem seems shall since someone something soon still sure take taken
    takes taking tell thats thing things think though thought today together told tomorrow tonight took
    tried try trying two upon use used using via want wanted wants wanna way well went whether will within
    without yeah yes yesterday yet dr mr mrs oh
    sen rep ms especially"""
_BEFORE_VERBS = (
    "to i we you they he she who will would can could should must not don't didn't i'm we're please"
)


def phrases_of(texts: Sequence[str], languages: Sequence[str], hidden: Collection[str] = ()) -> pl.DataFrame:
    """A row for each run of up to four words with no punctuation or stop word in it, but for such as "of".

    Its columns are the text's `row`; the phrase as `written`; its `stems`, set apart by spaces; its `length`
    in words; whether it `opens` a sentence, where a capital says nothing; whether it stands where an English
    `verb` would; and whether it `runs_on` into another word, as an adjective does. None has a `hidden` word.
    """
    pieces = _pieces(texts)
    words = pieces.select("word").unique().with_columns(role=_role(set(languages), hidden))
    stems = stem(words["word"].str.strip_suffix("'s").to_list(), "en", quick=True)
    words = words.with_columns(stem=pl.Series(stems, dtype=pl.String))
    pieces = pieces.join(words, on="word", maintain_order="left")
    role, before = pl.col("role"), pl.col("word").shift()
    found = []
    for length in range(1, LONGEST + 1):
        steps = [-step for step in range(length)]
        is_phrase = role == "word"
        if length > 1:
            inside = [role.shift(step).is_in(["word", "joiner", "part"]) for step in steps[1:]]
            is_phrase = pl.all_horizontal(is_phrase, *inside, role.shift(steps[-1]) != "joiner")
        else:
            is_phrase |= role == "hashtag"
        found.append(
            pieces.lazy()
            .select(
                "row",
                written=pl.concat_str(pl.col("piece").shift(step) for step in steps).str.strip_chars(),
                stems=pl.concat_str((pl.col("stem").shift(step) for step in steps), separator=" "),
                length=length,
                opens=before.is_in([".", "!", "?", "|", ":", '"']).fill_null(True),
                verb=before.is_in(_BEFORE_VERBS.split()).fill_null(False),
                runs_on=(role.shift(-length) == "word").fill_null(False),
                is_phrase=is_phrase,
            )
            .filter("is_phrase")
            .drop("is_phrase")
        )
    return pl.concat(found).with_columns(pl.col("written").str.strip_suffix("'s")).collect()


def _pieces(texts: Sequence[str]) -> pl.DataFrame:
    """Each word or mark as a `piece`, with the space that follows it, and as a lower-case `word`."""
    text = (
        pl.col("text")
        .str.normalize("NFKC")
        .str.replace_all("\u0e4d\u0e32", "\u0e33")
        .str.replace_all(r"’|&#0?39;|&apos;", "'")
        .str.replace_all(_NO_WORDS, " | ")
        .str.replace_all(r"&(?:amp;)+", "&")
        .str.replace_all(r"\s+", " ")
    )
    pieces = (
        pl.DataFrame({"text": pl.Series(texts, dtype=pl.String)})
        .with_row_index("row")
        .select("row", piece=(text + " |").str.extract_all(_PIECE))
        .explode("piece")
    )
    runs = pieces["piece"].filter(pieces["piece"].str.contains(f"^[{_UNSPACED}]")).unique()
    if len(runs):
        cut = pl.col("piece").replace(
            {run: "\n".join(dictionary_cut(run)).replace("\n ", " ") for run in runs}
        )
        pieces = pieces.with_columns(cut.str.split("\n")).explode("piece")
    return pieces.with_columns(word=pl.col("piece").str.strip_chars().str.to_lowercase())


def _role(languages: set[str], hidden: Collection[str]) -> pl.Expr:
    """A `part`, such as one Chinese character, can only follow a `word`. A `hashtag` stands alone."""
    word = pl.col("word")
    stops = set(_FILLERS.split()).union(*map(stop_words, languages | {"en"}))
    is_hidden = word.str.extract_all(r"#?\w+").list.eval(pl.element().is_in(list(hidden))).list.any()
    is_no_word = ~word.str.contains(r"\p{L}") | word.str.contains(r"^[\p{Hiragana}ー]+$|^.{41}")
    return (
        pl.when(word.is_in(_JOINERS))
        .then(pl.lit("joiner"))
        .when(word.is_in(sorted(stops)) | is_hidden | is_no_word)
        .then(pl.lit("mark"))
        .when(word.str.starts_with("#"))
        .then(pl.lit("hashtag"))
        .when(word.str.len_chars() > 1)
        .then(pl.lit("word"))
        .when(word.str.contains(r"\p{Han}"))
        .then(pl.lit("part"))
        .otherwise(pl.lit("mark"))
    )
