"""What a sentence-transformers folder puts around its transformer: a prefix, pooling and further layers."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy.special import erf, expit

from analysis.engine.encoders import catalogue

Array = NDArray[np.float32]
Step = Callable[[Array], Array]

# Each mode's flag in older folders, in the order in which several are set side by side.
_POOLING: dict[str, tuple[str, Step]] = {
    "cls": ("cls_token", lambda states: states[:, 0]),
    "max": ("max_tokens", lambda states: states.max(axis=1)),
    "mean": ("mean_tokens", lambda states: states.mean(axis=1)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda s: s.sum(axis=1) / s.shape[1] ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda s: np.average(s, 1, np.arange(1, s.shape[1] + 1))),
    "lasttoken": ("lasttoken", lambda states: states[:, -1]),
}
_ACTIVATIONS: dict[str, Step] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "ReLU": lambda values: values.clip(0),
    "GELU": lambda values: values * (1 + erf(values / 2**0.5)) / 2,
    "Sigmoid": expit,
}
# The E5 models were trained with this prefix, which only their model cards mention.
_E5_NAME, _E5_PREFIX = re.compile(r"(?i)(?<![a-z0-9])e5[-_](?:small|base|large)(?!.*instruct)"), "query: "


@dataclass(frozen=True)
class Recipe:
    """`prefix` goes before each text. Its tokens are pooled with the text's if `pools_prefix`."""

    prefix: str
    pools_prefix: bool
    lower_case: bool
    poolings: list[Step]
    layers: list[Step]

    def vectors(self, states: Array) -> Array:
        """From (texts, tokens, width) hidden states, unpadded."""
        vectors = np.hstack([pool(states) for pool in self.poolings])
        for layer in self.layers:
            vectors = layer(vectors)
        return vectors


def recipe_of(folder: Path) -> Recipe:
    """Raises ValueError for a step that cannot be followed, since leaving it out would give wrong vectors."""
    pooling, layers = _json(folder / catalogue.POOLING), []
    for module in _json(folder / catalogue.MODULES):
        match module["type"].rpartition(".")[2]:
            case "Transformer":
                pass
            case "Pooling":
                pooling = json.loads((folder / module["path"] / catalogue.CONFIG).read_bytes())
            case "Dense":
                layers.append(_dense(folder / module["path"]))
            case "Normalize":
                layers.append(lambda rows: rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12))
            case other:
                raise ValueError(f"its {other} module is not supported")
    lower_case = bool(_json(folder / catalogue.TEXT_OPTIONS).get("do_lower_case"))
    return Recipe(
        _prefix(folder), pooling.get("include_prompt", True), lower_case, _poolings(pooling), layers
    )


def _poolings(config: dict[str, Any]) -> list[Step]:
    flagged = [mode for mode, (flag, _) in _POOLING.items() if config.get(f"pooling_mode_{flag}")]
    named = config.get("pooling_mode") or flagged or "mean"
    modes = [named] if isinstance(named, str) else named
    for mode in set(modes) - _POOLING.keys():
        raise ValueError(f"its pooling mode {mode} is not supported")
    return [_POOLING[mode][1] for mode in modes]


def _dense(folder: Path) -> Step:
    config = _json(folder / catalogue.CONFIG)
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in _ACTIVATIONS or config.get("use_residual"):
        raise ValueError(f"the kind of layer in {folder.name} is not supported")
    if not (folder / catalogue.WEIGHTS).is_file():
        raise ValueError(f"{folder.name} has no {catalogue.WEIGHTS}")
    weights = {name: each.astype(np.float32) for name, each in load_file(folder / catalogue.WEIGHTS).items()}
    matrix, bias = weights["linear.weight"], weights.get("linear.bias", 0)
    # BLAS would round a row differently in batches of different sizes.
    return lambda rows: _ACTIVATIONS[activation](np.einsum("ij,kj->ik", rows, matrix) + bias)


def _prefix(folder: Path) -> str:
    config = _json(folder / catalogue.PROMPTS)
    if name := config.get("default_prompt_name"):
        return config["prompts"][name]
    # In the hub's cache a model's name stands two folders above its files.
    home = folder.parents[1] if folder.parent.name == "snapshots" else folder.resolve()
    names = home.name, str(_json(folder / catalogue.CONFIG).get("_name_or_path"))
    return _E5_PREFIX if any(map(_E5_NAME.search, names)) else ""


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.is_file() else {}
