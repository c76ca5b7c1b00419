"""The search language, read into a tree. docs/datasets.md describes it.

From the tightest: `NOT` and `-`, then `AND`, then `OR`, then the spaces between parts, which must all match.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

import polars as pl
import regex

from annotation.formats.names import COUNTS, name_key
from topicsite.errors import InputError

# Scripts that are written without spaces are indexed by the character and matched as phrases.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
WORD = rf"[{UNSPACED}][\p{{M}}ﾞﾟ]*|\p{{Extended_Pictographic}}|[\w&&[^{UNSPACED}\u{{200d}}\u{{fe0f}}]]+"
MOST_PARTS = 50
MOST_DEPTH = 20

_QUOTED = r'["“”„][^"“”„]*["“”„]'
_STRING = rf'"(?:[^"]|"")*"|{_QUOTED}'
_BARE = r"[^\s()（）]"
_MARK = r"[[\p{P}\p{S}]--[_#＃@＠\"“”„()（）\p{Extended_Pictographic}]]"
_PIECE = regex.compile(
    rf"""(?P<bracket>[()（）]) | (?P<minus>-(?=[^\s)）]))
    | (?P<field>(?i:from:|lang:|listed:[\#@]?))
      (?: (?P<quoted>{_STRING}) (?P<star>\**) | (?P<bare>{_BARE}*) )
    | (?P<quoted>{_QUOTED}) (?P<star>\**)
    | {_MARK}* (?P<field>[\#＃@＠]) (?P<bare>(?:(?!(?<={_MARK})[\#＃@＠]){_BARE})+)
    | (?P<bare>{_BARE}+)""",
    regex.VERBOSE | regex.V1,
)
_COLUMN = r"(?!(?i:from|lang|listed):)[^\W\d][\w.-]*"
_COMPARISON = regex.compile(
    rf"""(?P<column>{_COLUMN}|{_STRING}) (?P<before>\s*) (?P<operator>[<>!]=|==?|[<>]|:(?!//)) (?P<after>\s*)
    (?: (?P<quoted>{_STRING}) (?P<star>\**) | (?P<bare>{_BARE}*) )""",
    regex.VERBOSE | regex.V1,
)
_ENDING = regex.compile(r"(?r)[[\p{P}\p{S}]--[_\p{Extended_Pictographic}]]*$", regex.V1)
_AS_A_WORD = "To search for the word itself, write it in small letters."


@dataclass(frozen=True)
class Part:
    """`field` is "" for words in a row, or what stood before a name: `#`, `@`, `from:`, `listed:#`…

    `ending` is the punctuation after an unquoted name, which may or may not belong to it.
    """

    field: str
    text: str
    is_prefix: bool = False
    ending: str = ""


@dataclass(frozen=True)
class Comparison:
    """`column` is spelt as the dataset spells it."""

    column: str
    operator: str
    value: str
    is_prefix: bool = False


@dataclass(frozen=True)
class Not:
    inner: "Query"


@dataclass(frozen=True)
class AllOf:
    inner: tuple["Query", ...]


@dataclass(frozen=True)
class AnyOf:
    inner: tuple["Query", ...]


Piece = Part | Comparison | str
Query = Part | Comparison | Not | AllOf | AnyOf


def parse(search: str, columns: Collection[str] = ()) -> Query:
    """An InputError says what cannot be read, and how to write it."""
    pieces = list(_pieces(search, columns))
    if search.strip() and not pieces:
        raise InputError("The search holds no word. Punctuation is not searched.")
    if sum(not isinstance(piece, str) for piece in pieces) > MOST_PARTS:
        raise InputError(f"A search can have at most {MOST_PARTS} parts.")
    return _Parser(pieces).group(depth=0)


def naming(prefix: str, name: str) -> str:
    """The search for just the posts counted under a name. `prefix` is `#`, `@`, `from:` or `lang:`."""
    field = prefix if prefix.endswith(":") else f"listed:{prefix}"
    return field + _quoted_unless(r"\w+(?:[.@-]\w+)*", name)


def comparing(column: str, operator: str, value: str) -> str:
    """The search for the posts whose column has this value, or with `<` or `>=` one on that side of it."""
    return _quoted_unless(_COLUMN, column) + operator + _quoted_unless(r"-?\w+(?:[.@+-]\w+)*", value)


def lacking(column: str) -> str:
    return f"-{_quoted_unless(_COLUMN, column)}=*"


def parts_of(query: Query) -> Iterator[Part | Comparison]:
    match query:
        case Not(inner):
            yield from parts_of(inner)
        case AllOf(parts) | AnyOf(parts):
            for part in parts:
                yield from parts_of(part)
        case _:
            yield query


def _quoted_unless(plain: str, text: str) -> str:
    return text if regex.fullmatch(plain, text) else '"' + text.replace('"', '""') + '"'


def _unquoted(quoted: str) -> str:
    return quoted[1:-1].replace('""', '"')


def _pieces(search: str, columns: Collection[str]) -> Iterator[Piece]:
    """Parts, and as strings the brackets and operators. Punctuation that stands alone is passed over."""
    is_after_minus, place = False, 0
    while found := _PIECE.search(search, place):
        piece: Piece | None
        compared = _COMPARISON.match(search, found.start())
        if compared and (piece := _comparison(compared, columns)):
            found = compared
        elif found["bracket"] or found["minus"] or found[0] in ("AND", "OR", "NOT"):
            piece = {"（": "(", "）": ")"}.get(found[0], found[0])
        else:
            piece = _part(found)
        # A second minus is a dash, and one before mere punctuation excludes nothing.
        if piece and piece != "-":
            yield from ("NOT", piece) if is_after_minus else (piece,)
        is_after_minus, place = piece == "-", found.end()


def _comparison(found: regex.Match[str], columns: Collection[str]) -> Comparison | None:
    """None for words that only look like one, such as `Breaking: flood` and `love <3`."""
    name, operator, bare = found["column"], found["operator"].replace("==", "="), found["bare"]
    name = _unquoted(name) if name[0] in '"“”„' else name
    # An import calls a file's `retweet_count` `reposts`.
    spellings = {other: count for count, others in COUNTS.items() if count in columns for other in others}
    spellings |= {name_key(each): each for each in reversed(list(columns)) if name_key(each)}
    column = name if name in columns else spellings.get(name_key(name))
    gaps = bool(found["before"]) + bool(found["after"])
    if operator == ":" and found["before"]:
        return None
    if column is None:
        if gaps == 1 or bare == "":
            return None
        close = get_close_matches(name_key(name), spellings, 1)
        raise InputError(
            f"There is no column “{name[:60]}”. "
            + (f"Did you mean {_quoted_unless(_COLUMN, spellings[close[0]])}? " if close else "")
            + "To search for these as words, put them in quotation marks."
        )
    if bare == "" or (operator == ":" and gaps):
        raise InputError(
            f"{found['column']}{operator} needs a value straight after it, with no space or bracket between. "
            f"{lacking(column)} finds the posts that have none."
        )
    if bare is None:
        return Comparison(column, operator, _unquoted(found["quoted"]), bool(found["star"]))
    if bare[0] in '"“”„':
        raise InputError(f"The quotation mark in {found[0][:40]} is never closed. Close it, or take it out.")
    bare = bare.rstrip(",;") or bare
    return Comparison(column, operator, bare.rstrip("*"), bare.endswith("*"))


def _part(found: regex.Match[str]) -> Part | None:
    field = (found["field"] or "").lower().replace("＃", "#").replace("＠", "@")
    if field == "listed:":
        raise InputError("listed: needs a hashtag or a mention straight after it, as in listed:#storm.")
    if quoted := found["quoted"]:
        part = Part(field, _unquoted(quoted), bool(found["star"]))
    elif found["bare"].startswith(tuple('"“”„')):
        if field in ("#", "@"):
            raise InputError(f"Write a name after {field} without quotation marks.")
        raise InputError(f"The quotation mark in {found[0][:40]} is never closed. Close it, or take it out.")
    elif found[0] in ("|", "||"):
        raise InputError(f"Write OR in place of {found[0]}.")
    else:
        bare = found["bare"]
        ending = _ENDING.search(bare)[0]
        part = Part(field, bare.removesuffix(ending), "*" in ending, ending.rstrip("*"))
    if ":" not in field:
        return part if pl.Series([part.text]).str.contains(WORD).item() else None
    if not part.text + part.ending:
        raise InputError(f"{field} needs a name straight after it, with no space or bracket between.")
    return part


class _Parser:
    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces, self.place = pieces, 0

    def group(self, depth: int) -> Query:
        """Up to the bracket that closes it or, at depth 0, the end."""
        inner = []
        while self._next not in (")", None):
            inner.append(self._joined("OR", lambda: self._joined("AND", lambda: self._operand(depth))))
        is_closed = self._takes(")")
        if is_closed and not depth:
            raise InputError("A closing bracket has no opening bracket. Add one, or take it out.")
        if depth and not is_closed:
            raise InputError("An opening bracket is never closed. Close it, or take it out.")
        if depth and not inner:
            raise InputError("A pair of brackets holds no word.")
        return AllOf(tuple(inner))

    def _joined(self, operator: str, operand: Callable[[], Query]) -> Query:
        inner = [operand()]
        while self._takes(operator):
            inner.append(operand())
        return inner[0] if len(inner) == 1 else (AnyOf if operator == "OR" else AllOf)(tuple(inner))

    def _operand(self, depth: int) -> Query:
        if depth > MOST_DEPTH:
            raise InputError(f"Brackets and NOTs can be nested at most {MOST_DEPTH} deep.")
        before, piece = self.pieces[self.place - 1] if self.place else None, self._next
        self.place += 1
        if isinstance(piece, Part | Comparison):
            return piece
        if piece == "NOT":
            return Not(self._operand(depth + 1))
        if piece == "(":
            return self.group(depth + 1)
        if before in ("AND", "OR", "NOT"):
            raise InputError(f"{before} needs something to search for after it. {_AS_A_WORD}")
        raise InputError(f"{piece} needs something to search for before it. {_AS_A_WORD}")

    @property
    def _next(self) -> Piece | None:
        return self.pieces[self.place] if self.place < len(self.pieces) else None

    def _takes(self, piece: str) -> bool:
        is_next = self._next == piece
        self.place += is_next
        return is_next
