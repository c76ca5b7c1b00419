"""Stop words and stemmers by language. Light to import: the libraries load on first use."""

import unicodedata
from collections.abc import Sequence
from functools import cache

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

# The library's Greek is Ancient Greek, and its Spanish drops "trabajo" and "empleo" but keeps "que".
_OWN_LISTS = {
    "el": """αλλά αλλο άλλα άλλη άλλοι ακόμα ακόμη αντί από αυτά αυτές αυτή αυτήν αυτής αυτό αυτοί αυτόν
        αυτός αυτού αυτούς αυτών αφού για γιατί δεν δηλαδή δικό εγώ εδώ είμαι είμαστε είναι είσαι είστε είτε
        είχα είχαν είχε εκεί εμάς εμείς εμένα ένα έναν ένας ενός ενώ επειδή επί επίσης εσάς εσείς εσένα εσύ
        έτσι έχει έχεις έχετε έχουμε έχουν έχω έως ήδη ήταν ίσως κάθε καθώς και κάποια κάποιο κάποιος κατά
        κάτι μας μέσα μετά μεταξύ μέχρι μην μια μιας μόνο μου ναι όλα όλες όλη όλο όλοι όλους όμως οποία
        οποίο οποίος όπου όπως όσα όσο όσοι όταν ότι ούτε όχι πάλι παρά πια πιο ποια ποιο ποιος πολύ πότε
        που πριν προς πως σαν σας σου στα στη στην στις στο στον στους την της τις τον τόσο τότε του τους
        των τώρα χωρίς ώστε""",
    "es": """ahí ahora algo algún alguna algunas alguno algunos allí ante antes aquel aquella aquellas
        aquellos aquí así aún aunque cada como con contra cual cuales cuando cuanto del desde donde durante
        ella ellas ello ellos entonces entre era eran eres esa esas ese eso esos esta estaba estaban estamos
        están estar estas este esto estos estoy fue fueron fui había habían haber hace hacia han has hasta
        hay hemos las les los más mientras mis misma mismo mucha muchas mucho muchos muy nada nos nosotras
        nosotros nuestra nuestras nuestro nuestros otra otras otro otros para pero poco por porque pues que
        quien quienes sea sean según ser será sido siendo sin sino sobre sois solo somos son soy sus también
        tan tanto tenemos tener tengo tenía tiene tienen tienes toda todas todo todos tras tus una unas uno
        unos usted ustedes vosotras vosotros vuestra vuestro""",
}


def _unaccented(word: str) -> str:
    """A word with no Latin or Greek accent, as posts often write it."""
    if not word.isascii():
        letters = unicodedata.normalize("NFD", word)
        word = unicodedata.normalize("NFC", "".join(c for c in letters if not "\u0300" <= c <= "\u036f"))
    return word


@cache
def stop_words(language: str) -> frozenset[str]:
    """The function words of a language, lower-case; none for a language that is not known."""
    import stopwords

    if language in _OWN_LISTS:
        listed = _OWN_LISTS[language].split()
        return frozenset([*listed, *map(_unaccented, listed)])
    return frozenset(
        unicodedata.normalize("NFKC", word).lower() for word in stopwords.safe_get_stopwords(language) if word
    )


def stem(words: Sequence[str], language: str) -> list[str]:
    """Stem lower-case words: English with NLTK's Porter stemmer, as the paper does, the rest with Snowball."""
    if language == "en":
        from nltk.stem.porter import PorterStemmer

        porter = PorterStemmer()
        return [porter.stem(word, to_lowercase=False) for word in words]

    import Stemmer

    algorithm = LANGUAGES.get(language, "").lower()
    if algorithm not in Stemmer.algorithms():
        return list(words)
    stems = Stemmer.Stemmer(algorithm, 0).stemWords(words)
    return [short or word for short, word in zip(stems, words, strict=True)]
