"""Which encoders there are, where their files lie and what they cost. Light enough for a form to import."""

import json
import os
import re
import sys
from pathlib import Path
from types import ModuleType

from topicsite.errors import InputError

STATIC = "static"
SENTENCE = "sentence"
MULTILINGUAL = "multilingual"
HUB_NAMES = {
    SENTENCE: "sentence-transformers/all-MiniLM-L6-v2",
    MULTILINGUAL: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
LARGE_DATASET = 50_000

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
WEIGHTS = "model.safetensors"
ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")

_MEGABYTES = {HUB_NAMES[SENTENCE]: 92, HUB_NAMES[MULTILINGUAL]: 480}
_POSTS_A_CORE_SECOND = {STATIC: 15_000, HUB_NAMES[SENTENCE]: 350, HUB_NAMES[MULTILINGUAL]: 160}
_HUB_NAME = re.compile(r"(?=.{3,96}$)\w+(?:[.-]\w+)*/\w+(?:[.-]\w+)*(?<!\.git)", re.ASCII)
_WAY_OUT = "The encoder `static` needs no download."


def hub_name(encoder: str) -> str:
    return HUB_NAMES.get(encoder, encoder)


def identity(encoder: str) -> str:
    """What tells one encoder's vectors from another's. A folder's changes when its model does."""
    if _is_folder(encoder) and (file := model_file(Path(encoder).expanduser())):
        return f"{file.resolve()} {file.stat().st_size} {file.stat().st_mtime_ns}"
    return hub_name(encoder)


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


def model_folder(encoder: str, download: bool = False) -> Path:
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
            "a folder, or a hub model's name in the form owner/model."
        )
    if not download:
        raise InputError(
            f"The model {_described(encoder)} is not on this computer. Allow its download from "
            f"huggingface.co (--download on the command line), or choose another encoder. {_WAY_OUT}"
        )
    return _fetch(hub_name(encoder))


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


def _local_folder(encoder: str) -> Path | None:
    if _is_folder(encoder):
        folder = Path(encoder).expanduser()
    elif _is_hub_name(encoder) and isinstance(
        cached := _hub().try_to_load_from_cache(hub_name(encoder), TOKENIZER), str
    ):
        folder = Path(cached).parent
    else:
        return None
    return folder if (folder / TOKENIZER).is_file() and model_file(folder) else None


def _fetch(name: str) -> Path:
    hub = _hub()
    try:
        offered = set(hub.list_repo_files(name))
        folder = Path(hub.hf_hub_download(name, CONFIG)).parent
        runnable = (WEIGHTS, *ONNX_FILES) if _is_plain_bert(folder) else ONNX_FILES
        weights = next((file for file in runnable if file in offered), None)
        if weights and TOKENIZER in offered:
            # The tokenizer comes last, so that an interrupted download never counts as on disk.
            for file in (POOLING, weights, TOKENIZER):
                if file in offered:
                    hub.hf_hub_download(name, file)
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


def _hub() -> ModuleType:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Read once, on import.
    import huggingface_hub

    return huggingface_hub
