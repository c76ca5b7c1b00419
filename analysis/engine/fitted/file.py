"""A fitted model as one zip file of JSON, an Arrow table and NumPy arrays. Nothing in it is pickled."""

import io
import json
import secrets
import zlib
from importlib import metadata
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.engine.corpus import Corpus
from analysis.engine.fitted.model import Fitted
from analysis.engine.registry import METHODS
from analysis.engine.result import UNASSIGNED, TopicResult, Trust
from annotation.text.column import Texts, as_column
from topicsite.errors import InputError

FORMAT, VERSION = "topicsite model", 1
ABOUT, POSTS, EMBEDDINGS, ARRAYS = "model.json", "posts.arrow", "embeddings.npy", "arrays/"
_STRINGS = ("ids", "authors", "reply_to", "retweet_of", "quote_of", "languages")
_SCHEMA: dict[str, Any] = dict.fromkeys((*_STRINGS, "texts"), pl.String) | {
    "mentions": pl.List(pl.String),
    "times": pl.Float64,
    "topics": pl.Int32,
    "confidence": pl.Float32,
}
_IN_JSON = ("terms", "loss", "details", "names", "trust", "themes", "theme_names")
_DAMAGE = (
    BadZipFile, zlib.error, EOFError, OSError, RuntimeError, LookupError, TypeError, ValueError,
    pl.exceptions.PolarsError, pl.exceptions.PanicException,
)  # fmt: skip


def write_model(fitted: Fitted, path: Path) -> None:
    """A file that is there already stays until the new one is whole."""
    path = path.expanduser()
    draft = path.parent / f".{secrets.token_hex(8)}.part"
    try:
        with ZipFile(draft, "x", ZIP_DEFLATED, compresslevel=1) as archive:
            _write(fitted, archive)
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        if draft.exists():
            draft.unlink()


def read_model(path: Path) -> Fitted:
    try:
        file = path.expanduser().open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        try:
            with ZipFile(file) as archive:
                return _read(archive, _about(archive, path))
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged, or is not a model that Topicsite saved.") from error


def _write(fitted: Fitted, archive: ZipFile) -> None:
    corpus, result = fitted.corpus, fitted.result
    about = {
        "format": FORMAT,
        "version": VERSION,
        "topicsite": metadata.version("topicsite"),
        "method": fitted.method,
        "settings": fitted.settings,
        "in_pandas": fitted.in_pandas,
        "has_embeddings": corpus.embeddings is not None,
        "arrays": list(result.arrays),
        "result": {name: getattr(result, name) for name in _IN_JSON},
    }
    archive.writestr(ABOUT, json.dumps(about))
    columns = {name: as_column(getattr(corpus, name)) for name in (*_STRINGS, "texts")} | {
        "times": corpus.times,
        "mentions": list(map(list, corpus.mentions)),
        "topics": result.topics,
        "confidence": result.confidence,
    }
    # In the newer layout a column of some rows would carry the bytes of the rows that were left out.
    posts = pl.DataFrame(columns, _SCHEMA).write_ipc(None, compat_level=pl.CompatLevel.oldest())
    archive.writestr(POSTS, posts.getbuffer())
    arrays = {f"{ARRAYS}{name}.npy": array for name, array in result.arrays.items()}
    for name, array in (
        arrays | ({} if corpus.embeddings is None else {EMBEDDINGS: corpus.embeddings})
    ).items():
        with archive.open(name, "w", force_zip64=True) as file:
            np.save(file, array, allow_pickle=False)


def _about(archive: ZipFile, path: Path) -> dict[str, Any]:
    about = json.loads(archive.read(ABOUT)) if ABOUT in archive.namelist() else None
    if not isinstance(about, dict) or about.get("format") != FORMAT:
        raise InputError(f"{path} is not a model that Topicsite saved.")
    if about["version"] > VERSION or about["method"] not in METHODS:
        raise InputError(f"{path} was saved by a newer Topicsite ({about['topicsite']}). Upgrade to load it.")
    return about


def _read(archive: ZipFile, about: dict[str, Any]) -> Fitted:
    def array(name: str) -> NDArray[Any]:
        return np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)

    posts = pl.read_ipc(archive.read(POSTS))
    if dict(posts.schema) != _SCHEMA or any(posts.null_count().row(0)):
        raise ValueError("The posts have other columns.")
    strings: dict[str, Any] = {name: posts[name].to_list() for name in _STRINGS}
    corpus = Corpus(
        **strings,
        texts=Texts(posts["texts"]),
        times=posts["times"].to_numpy(writable=True),
        mentions=list(map(tuple, posts["mentions"].to_list())),
        embeddings=array(EMBEDDINGS) if about["has_embeddings"] else None,
    )
    stored = {name: about["result"][name] for name in _IN_JSON}
    stored["terms"] = [[(word, weight) for word, weight in terms] for terms in stored["terms"]]
    stored["trust"] = [Trust(*each) for each in stored["trust"]]
    result = TopicResult(
        posts["topics"].to_numpy(writable=True),
        posts["confidence"].to_numpy(writable=True),
        arrays={name: array(f"{ARRAYS}{name}.npy") for name in about["arrays"]},
        **stored,
    )
    _check(corpus, result)
    settings = METHODS[about["method"]].clean(about["settings"])
    if "download" in settings:  # Whoever saved the file cannot consent for whoever loads it.
        settings["download"] = False
    return Fitted(about["method"], settings, corpus, result, bool(about["in_pandas"]))


def _check(corpus: Corpus, result: TopicResult) -> None:
    count, vectors = len(result.terms), corpus.embeddings
    if not (
        UNASSIGNED <= result.topics.min() <= result.topics.max() < count
        and len(result.names) == len(result.trust) == count
        and len(result.themes) in (0, count)
        and set(result.themes) <= set(range(len(result.theme_names)))
        and isinstance(result.details, dict)
        and (vectors is None or (vectors.dtype, vectors.shape[:-1]) == (np.float32, (len(corpus),)))
    ):
        raise ValueError("The parts do not agree.")
