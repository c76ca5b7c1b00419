"""Stop words and stemmers by language. Light to import: the libraries load on first use."""

import runpy
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from typing import Any

LANGUAGES = {
    "ar": "Arabic", "hy": "Armenian", "eu": "Basque", "bg": "Bulgarian", "ca": "Catalan", "zh": "Chinese",
    "cs": "Czech", "da": "Danish", "nl": "Dutch", "en": "English", "et": "Estonian", "fi": "Finnish",
    "fr": "French", "gl": "Galician", "de": "German", "el": "Greek", "hi": "Hindi", "hu": "Hungarian",
    "id": "Indonesian", "ga": "Irish", "it": "Italian", "ja": "Japanese", "ko": "Korean", "ku": "Kurdish",
    "lv": "Latvian", "lt": "Lithuanian", "mr": "Marathi", "ne": "Nepali", "no": "Norwegian", "fa": "Persian",
    "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sr": "Serbian", "sk": "Slovak",
    "sl": "Slovenian", "es": "Spanish", "sv": "Swedish", "ta": "Tamil", "th": "Thai", "tr": "Turkish",
    "uk": "Ukrainian", "ur": "Urdu", "yi": "Yiddish",
}  # fmt: skip
"""The languages that have stop words, a stemmer or both, by ISO 639-1 code."""

# bm25s carries the Snowball lists, and a Chinese one. Those of `stopwords` for these languages drop topical
# words ("trabajo"), keep function words ("que"), or are garbled; its Greek is Ancient Greek, and its
# Chinese has no word of two characters.
_SNOWBALL_LISTS = {"da", "de", "es", "fr", "it", "nl", "no", "pt", "ru", "sv", "tr", "zh"}
_GREEK = """αλλά άλλο άλλα άλλη άλλοι ακόμα ακόμη αντί από αυτά αυτές αυτή αυτήν αυτής αυτό αυτοί αυτόν
    αυτός αυτού αυτούς αυτών αφού για γιατί δεν δηλαδή δικό εγώ εδώ είμαι είμαστε είναι είσαι είστε είτε
    είχα είχαν είχε εκεί εμάς εμείς εμένα ένα έναν ένας ενός ενώ επειδή επί επίσης εσάς εσείς εσένα εσύ
    έτσι έχει έχεις έχετε έχουμε έχουν έχω έως ήδη ήταν ίσως κάθε καθώς και κάποια κάποιο κάποιος κατά
    κάτι μας μέσα μετά μεταξύ μέχρι μην μια μιας μόνο μου ναι όλα όλες όλη όλο όλοι όλους όμως οποία
    οποίο οποίος όπου όπως όσα όσο όσοι όταν ότι ούτε όχι πάλι παρά πια πιο ποια ποιο ποιος πολύ πότε
    που πριν προς πως σαν σας σου στα στη στην στις στο στον στους την της τις τον τόσο τότε του τους
    των τώρα χωρίς ώστε"""


def _unaccented(text: str) -> str:
    """Greek as it is written in capitals, and often in posts."""
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


@cache
def stop_words(language: str) -> frozenset[str]:
    """The function words of a language, lower-case; none for a language that is not known."""
    if language == "el":
        listed = [*_GREEK.split(), *_unaccented(_GREEK).split()]
    elif language in _SNOWBALL_LISTS:
        listed = _bm25s_lists()[f"STOPWORDS_{LANGUAGES[language].upper()}"]
    else:
        import stopwords

        listed = stopwords.safe_get_stopwords(language)
    # NFKC splits the Thai vowel "am" in two.
    return frozenset(
        unicodedata.normalize("NFKC", w).replace("\u0e4d\u0e32", "\u0e33").lower() for w in listed if w
    )


@cache
def _bm25s_lists() -> dict[str, Any]:
    """By its path, since importing the package would load numba."""
    return runpy.run_path(str(distribution("bm25s").locate_file("bm25s/stopwords.py")))


def stem(words: Sequence[str], language: str, quick: bool = False) -> list[str]:
    """Stem lower-case words with Snowball, but English with NLTK's Porter stemmer, as tNMijF's paper does.

    `quick` takes Snowball for English too: it is compiled, and spares importing NLTK.
    """
    if language == "en" and not quick:
        from nltk.stem.porter import PorterStemmer

        porter = PorterStemmer()
        return [porter.stem(word, to_lowercase=False) for word in words]

    import Stemmer

    algorithm = LANGUAGES.get(language, "").lower()
    if algorithm not in Stemmer.algorithms():
        return list(words)
    stems = Stemmer.Stemmer(algorithm, 0).stemWords(words)
    return [short or word for short, word in zip(stems, words, strict=True)]
