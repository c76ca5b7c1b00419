"""Users' text for LaTeX: escaped, measured, and printable by every engine."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import regex

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
    **{sign: "\\" + sign for sign in "&%$#_{}"},
}
# The names of coefficients. Within a word they are Greek letters like any other.
_COEFFICIENTS = {"α": r"$\alpha$", "κ": r"$\kappa$"}
_SPECIAL = regex.compile(r"""[\\~^<>|\[*`"&%$#_{}]|(?<!\w)[ακ](?!\w)|([-',])(?=\1)""")
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\u200b\ufeff\ufe0e\ufe0f]")
# LaTeX knows these, but its default font encoding does not have them.
_NEEDS_T1 = re.compile("[ĄąĘęĮįŲųǪǫÐðÞþĐđŊŋ«»‹›‚„˛]")
_OTHER_SCRIPT = regex.compile(r"(?![ακ]\b)[^\p{Latin}\P{L}]")
_GREEK = regex.compile(r"GREEK (SMALL|CAPITAL) LETTER (FINAL )?(\w+)")
_GREEK_ACCENTS = {"\u0301": "acute", "\u0308": "ddot", "\u0300": "grave", "\u0342": "tilde"}
_LIKE_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
# Upper bounds, in ems, for Computer Modern at eight points, where it is widest.
_WIDTHS = {
    **dict.fromkeys(" ijlf.,:;!'|[]", 0.36),
    **dict.fromkeys("rstI()-", 0.43),
    **dict.fromkeys("0123456789acegoz", 0.54),
    **dict.fromkeys("bdhknpquvxy", 0.6),
    **dict.fromkeys("ABCDEFGHJKLNOPQRSTUVXYZw", 0.84),
    **dict.fromkeys("MW", 1.1),
}


class Text:
    """Its widths are in ems, and err on the wide side."""

    def __init__(self, text: str, is_strong: bool = False) -> None:
        self.words = _UNPRINTABLE.sub("", unicodedata.normalize("NFC", " ".join(text.split()))).split()
        self.is_strong = is_strong

    @cached_property
    def width(self) -> float:
        return self._width(" ".join(self.words))

    @property
    def longest_word(self) -> float:
        return max(map(self._width, self.words), default=0)

    def latex(self, width: float) -> str:
        """A word that is wider than the `width` may break."""
        words = (r"\allowbreak{}".join(map(_escaped, self._broken(word, width))) for word in self.words)
        return rf"\textbf{{{' '.join(words)}}}" if self.is_strong else " ".join(words)

    def pieces(self, width: float, most_lines: int) -> list[tuple["Text", int]]:
        """The text in pieces that fill at most so many lines, each with the number that it fills."""
        lines, used = [""], 0.0
        for word in self.words:
            for place, run in enumerate(self._broken(word, width)):
                spaced = run if place or not lines[-1] else " " + run
                if lines[-1] and used + self._width(spaced) > width + 1e-6:
                    lines.append("")
                    used = 0
                lines[-1] += spaced
                used += self._width(spaced)
        parts = (lines[start : start + most_lines] for start in range(0, len(lines), most_lines))
        return [(Text("".join(part), self.is_strong), len(part)) for part in parts]

    def _width(self, text: str) -> float:
        return sum(map(_letter_width, text)) * (1.17 if self.is_strong else 1)

    def _broken(self, word: str, width: float) -> Iterator[str]:
        if self._width(word) <= width + 1e-6:
            yield word
            return
        run = ""
        for letter in regex.findall(r"\X", word):
            if run and self._width(run + letter) > width / 2:
                yield run
                run = ""
            run += letter
        yield run


def stretch_for(texts: Iterable[Text]) -> float:
    """Other scripts need another font, and those that have many are up to this much wider."""
    return 1.25 if any(_OTHER_SCRIPT.search(word) for text in texts for word in text.words) else 1


def set_up_for(texts: Iterable[Text]) -> list[str]:
    """Lines that keep pdfLaTeX from stopping at a character, and make other engines name one they lack."""
    letters = {letter for text in texts for word in text.words if not word.isascii() for letter in word}
    foreign = sorted(letter for letter in letters if not letter.isascii())
    if not foreign:
        return []
    lines = [r"\ifdefined\Umathcode\tracinglostchars=2\relax\else"]
    if _NEEDS_T1.search("".join(foreign)):
        lines.append(r"\fontencoding{T1}\selectfont")
    for letter in foreign:
        # Under this name LaTeX keeps what a character prints. What the document has set up stays.
        name = rf"u8:\detokenize{{{letter}}}\endcsname"
        lines.append(rf"\ifcsname {name}\else\expandafter\gdef\csname {name}{{{_stand_in(letter)}}}\fi")
    return [*lines, r"\fi"]


def _escaped(text: str) -> str:
    # TeX would join two hyphens, apostrophes or commas into one sign.
    return _SPECIAL.sub(lambda hit: _ESCAPES.get(hit[0]) or _COEFFICIENTS.get(hit[0], hit[0] + "{}"), text)


def _stand_in(letter: str) -> str:
    if greek := _greek(letter):
        return rf"\ensuremath{{{greek}}}"
    code = f"U+{ord(letter):04X}"
    warning = rf"\protect\GenericWarning{{}}{{Table Warning: use LuaLaTeX and a font that has {code}}}"
    return rf"{warning}\ensuremath{{\diamond}}"


def _greek(letter: str) -> str:
    """A letter of the Greek alphabet from the mathematical fonts, which every TeX has."""
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if not ("Α" <= base <= "Ω" or "α" <= base <= "ω") or not set(accents) <= _GREEK_ACCENTS.keys():
        return ""
    if not (named := _GREEK.fullmatch(unicodedata.name(base, ""))):
        return ""
    name = named[3].lower().replace("lamda", "lambda")
    source = "\\" + ("var" if named[2] else "") + (name if named[1] == "SMALL" else name.capitalize())
    if base in _LIKE_LATIN:
        source = _LIKE_LATIN[base] if base.islower() else rf"\mathrm{{{_LIKE_LATIN[base]}}}"
    for accent in accents:
        source = rf"\{_GREEK_ACCENTS[accent]}{{{source}}}"
    return source


@lru_cache(maxsize=4096)
def _letter_width(letter: str) -> float:
    base = unicodedata.normalize("NFD", letter)[0]
    if base.isascii():
        return _WIDTHS.get(base, 0.9)
    return 0.95 if _greek(letter) else 1.15
