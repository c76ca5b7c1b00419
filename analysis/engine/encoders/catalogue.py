"""Which encoders there are, where their files lie and what they cost. Light enough for a form to import."""

import hashlib
import io
import json
import os
import re
import sys
from concurrent.futures import Future, wait
from functools import cache
from pathlib import Path
from threading import Thread
from types import ModuleType

from topicsite.errors import InputError
from topicsite.progress import Progress, silent

STATIC = "static"
SENTENCE = "sentence"
MULTILINGUAL = "multilingual"
HUB_NAMES = {
    SENTENCE: "sentence-transformers/all-MiniLM-L6-v2",
    MULTILINGUAL: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
PINNED_REVISIONS = {
    HUB_NAMES[SENTENCE]: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    HUB_NAMES[MULTILINGUAL]: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
LARGE_DATASET = 50_000

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
MODULES = "modules.json"
PROMPTS = "config_sentence_transformers.json"
TEXT_OPTIONS = "sentence_bert_config.json"
WEIGHTS = "model.safetensors"
ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")

_MEGABYTES = {HUB_NAMES[SENTENCE]: 92, HUB_NAMES[MULTILINGUAL]: 480}
_POSTS_A_CORE_SECOND = {STATIC: 15_000, HUB_NAMES[SENTENCE]: 350, HUB_NAMES[MULTILINGUAL]: 160}
_HUB_NAME = re.compile(
    r"(?=[^@]{3,96}(?:@|$))\w+(?:[.-]\w+)*/\w+(?:[.-]\w+)*(?<!\.git)(?:@\w+(?:[.-]\w+)*)?", re.ASCII
)
_RECIPE_FILE = re.compile(rf"{MODULES}|{PROMPTS}|{TEXT_OPTIONS}|\d+_\w+/(?:{CONFIG}|{WEIGHTS})")
_WAY_OUT = "The encoder `static` needs no download."


def hub_name(encoder: str) -> str:
    return HUB_NAMES.get(encoder, encoder)


def revision(encoder: str) -> str | None:
    """What changes when an encoder's model does: its commit on the hub, or a hash of a folder's files.

    None for a model that is neither pinned nor on disk.
    """
    if encoder == STATIC:
        return "l2_supercat_256"
    folder = _local_folder(encoder)
    if folder is None:
        return PINNED_REVISIONS.get(hub_name(encoder))
    if not _is_folder(encoder):
        return folder.name
    files = [model_file(folder), *sorted(folder.glob("*.json")), *sorted(folder.glob("[0-9]_*/*"))]
    return _digest(tuple((file, file.stat().st_mtime_ns) for file in files if file and file.is_file()))


@cache
def _digest(stamped_files: tuple[tuple[Path, int], ...]) -> str:
    whole = hashlib.sha1(usedforsecurity=False)
    for file, _ in stamped_files:
        with file.open("rb") as stream:
            whole.update(hashlib.file_digest(stream, "sha256").digest())
    return whole.hexdigest()


def is_on_disk(encoder: str) -> bool:
    """Whether the encoder can run with no download. Makes no network call."""
    return encoder == STATIC or _local_folder(encoder) is not None


def download_megabytes(encoder: str) -> int | None:
    """The size of the encoder's download, or None where only the hub knows it."""
    return 0 if encoder == STATIC else _MEGABYTES.get(hub_name(encoder))


def estimated_seconds(encoder: str, posts: int) -> float:
    """Roughly how long this computer takes to embed so many posts, without any download."""
    rate = _POSTS_A_CORE_SECOND.get(hub_name(encoder), min(_POSTS_A_CORE_SECOND.values()))
    return 1 + posts / (rate * min(os.cpu_count() or 1, 8))


def suggested_encoder(posts: int, english_share: float) -> str:
    """What a form preselects for a dataset."""
    if english_share < 0.5:
        return MULTILINGUAL
    return STATIC if posts >= LARGE_DATASET and english_share >= 0.8 else SENTENCE


def consent_at_prompt(encoder: str) -> bool:
    """Ask whether to fetch a model that is not on disk. Where there is no terminal, the answer is no."""
    if not (sys.stdin and sys.stdin.isatty()) or is_on_disk(encoder) or not _is_hub_name(encoder):
        return False
    print(f"Download {_described(encoder)} from huggingface.co? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def model_folder(encoder: str, download: bool = False, progress: Progress = silent) -> Path:
    """The folder that holds a sentence encoder, fetched first if it is missing and `download` allows."""
    if folder := _local_folder(encoder):
        return folder
    if _is_folder(encoder):
        raise InputError(
            f"The folder {encoder} holds no model that can be run. It needs {TOKENIZER} and either "
            f"model.onnx, or {CONFIG} and {WEIGHTS} of a BERT model. {_WAY_OUT}"
        )
    if not _is_hub_name(encoder):
        raise InputError(
            f"The encoder {encoder!r} is not `{SENTENCE}`, `{MULTILINGUAL}`, `{STATIC}`, "
            "a folder, or a hub model's name in the form owner/model or owner/model@revision."
        )
    if not download:
        raise InputError(
            f"The model {_described(encoder)} is not on this computer. Allow its download from "
            f"huggingface.co (--download on the command line), or choose another encoder. {_WAY_OUT}"
        )
    return _fetch(*_name_and_revision(encoder), progress)


def model_file(folder: Path) -> Path | None:
    """The weights to run: a BERT model's own, which run fastest, or else an ONNX export."""
    names = (WEIGHTS, *ONNX_FILES) if _is_plain_bert(folder) else ONNX_FILES
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _is_plain_bert(folder: Path) -> bool:
    try:
        config = json.loads((folder / CONFIG).read_bytes())
    except (OSError, ValueError):
        return False
    return (
        config.get("model_type") == "bert"
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def _is_folder(encoder: str) -> bool:
    return bool(encoder) and encoder not in HUB_NAMES and os.path.isdir(os.path.expanduser(encoder))  # noqa: PTH111, PTH112


def _is_hub_name(encoder: str) -> bool:
    return bool(_HUB_NAME.fullmatch(hub_name(encoder)))


def _described(encoder: str) -> str:
    size = download_megabytes(encoder)
    return hub_name(encoder) + (f" ({size} MB)" if size else "")


def _name_and_revision(encoder: str) -> tuple[str, str | None]:
    name, _, asked = hub_name(encoder).partition("@")
    return name, asked or PINNED_REVISIONS.get(name)


def _local_folder(encoder: str) -> Path | None:
    if _is_folder(encoder):
        folder = Path(encoder).expanduser()
    elif _is_hub_name(encoder):
        name, wanted = _name_and_revision(encoder)
        if not isinstance(cached := _hub().try_to_load_from_cache(name, TOKENIZER, revision=wanted), str):
            return None
        folder = Path(cached).parent
        # With no list of its modules, a model's last layers could be missing unnoticed.
        if name not in PINNED_REVISIONS and (folder / POOLING).is_file() and not (folder / MODULES).is_file():
            return None
    else:
        return None
    return folder if (folder / TOKENIZER).is_file() and model_file(folder) else None


def _fetch(name: str, wanted: str | None, progress: Progress) -> Path:
    hub = _hub()
    progress(f"Downloading {_described(name)}", 0.0)
    try:
        folder = Path(hub.hf_hub_download(name, CONFIG, revision=wanted)).parent
        offered = hub.list_repo_files(name, revision=folder.name)
        runnable = (WEIGHTS, *ONNX_FILES) if _is_plain_bert(folder) else ONNX_FILES
        weights = next((file for file in runnable if file in offered), None)
        if weights and TOKENIZER in offered:
            # The tokenizer comes last, so that an interrupted download never counts as on disk.
            for file in (*filter(_RECIPE_FILE.fullmatch, offered), weights, TOKENIZER):
                _download(name, file, folder.name, progress if file == weights else silent)
            return folder
    except Exception as error:  # The hub's client lets errors of its HTTP library through.
        raise InputError(
            f"The model {name} could not be fetched from huggingface.co ({type(error).__name__}). "
            f"Check its name and the network. {_WAY_OUT}"
        ) from error
    raise InputError(
        f"The model {name} cannot be run: it needs {TOKENIZER} and either an ONNX export "
        f"or the {WEIGHTS} of a BERT model. {_WAY_OUT}"
    )


def _download(name: str, file: str, commit: str, progress: Progress) -> None:
    """The client counts bytes in threads of its own, but only the caller's may report, or be cancelled."""
    from tqdm import tqdm

    bars: list[tqdm] = []
    outcome: Future[str] = Future()

    class Counter(tqdm):
        def __init__(self, total: int | None = None, initial: int = 0, **looks: object) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())
            bars.append(self)

    def fetch() -> None:
        try:
            outcome.set_result(_hub().hf_hub_download(name, file, revision=commit, tqdm_class=Counter))
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=fetch, daemon=True).start()
    while wait([outcome], timeout=0.5).not_done:
        done = max((bar.n / bar.total for bar in bars if bar.total), default=0.0)
        progress(f"Downloading {_described(name)}", min(done, 1.0))
    outcome.result()


def _hub() -> ModuleType:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Read once, on import.
    import huggingface_hub

    return huggingface_hub
