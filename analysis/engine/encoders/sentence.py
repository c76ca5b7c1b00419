"""Transformer sentence encoders on ONNX Runtime."""

import json
import os
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy import sparse
from tokenizers import Tokenizer, Truncation

from analysis.engine.encoders import catalogue
from analysis.engine.encoders.bert_graph import INPUT, bert_graph
from analysis.engine.encoders.recipe import recipe_of
from analysis.engine.threads import in_threads
from topicsite.errors import InputError
from topicsite.progress import Progress

MAX_TOKENS = 128
_HALVINGS = 2
_LONG_WORD = 20
_BATCH_TOKENS = 256
_ONE_LANGUAGE_VOCABULARY = 50_000

HiddenStates = Callable[[NDArray[np.int64]], NDArray[np.float32]]


class Model:
    def __init__(self, folder: Path) -> None:
        self.folder, self.recipe = folder, recipe_of(folder)
        tokenizer = Tokenizer.from_file(folder / catalogue.TOKENIZER)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS + 1)  # One more shows that a text goes on.
        self.tokenizer, self.hidden_states = tokenizer.compile(), _load(folder)
        self.width = self.recipe.vectors(self.hidden_states(np.array(self._tokens(["a"])))).shape[1]

    def encode(
        self, texts: Sequence[str], abridged: bool, threads: int | None, progress: Progress
    ) -> NDArray[np.float32]:
        """A vector for each text, which depends on that text alone: batches hold one length and no padding.

        A long text's is the mean of its passages'. If `abridged`, a word that a small vocabulary shatters
        is read by its first two pieces.
        """
        recipe = self.recipe
        owners, tokens = self._passages([text.lower() if recipe.lower_case else text for text in texts])
        # The prefix's last token is the closing mark, which a whole text has at its own end.
        skipped = 0 if recipe.pools_prefix or not recipe.prefix else len(self._tokens([""])[0]) - 1
        if abridged and (inner := self._inner_pieces):
            tokens = [
                [piece for before, piece in pairwise([-1, *ids]) if piece not in inner or before not in inner]
                for ids in tokens
            ]
        of_passages, lengths = np.zeros((len(tokens), self.width), np.float32), list(map(len, tokens))

        def embed(rows: list[int]) -> None:
            states = self.hidden_states(np.array([tokens[row] for row in rows], np.int64))
            of_passages[rows] = recipe.vectors(states[:, skipped:])

        in_threads(embed, _batches(lengths), threads, lambda done: progress("Embedding posts", done))
        shares = (lengths / np.bincount(owners, lengths).clip(1)[owners]).astype(np.float32)
        return (
            sparse.csr_array((shares, (owners, range(len(tokens)))), (len(texts), len(tokens))) @ of_passages
        )

    def _passages(self, texts: list[str]) -> tuple[NDArray[np.intp], list[list[int]]]:
        """Whose each is, and its tokens. What is too long is halved, and then read from its beginning."""
        owners, tokens, unread = [], [], list(enumerate(texts))
        for halvings_left in range(_HALVINGS, -1, -1):
            read, unread = zip(unread, self._tokens([text for _, text in unread]), strict=True), []
            for (owner, text), ids in read:
                if len(ids) > MAX_TOKENS and halvings_left:
                    middle = len(text) // 2 + max(text[len(text) // 2 :][:_LONG_WORD].find(" "), 0)
                    unread += [(owner, text[:middle]), (owner, text[middle:].lstrip())]
                else:
                    owners.append(owner)
                    tokens.append(ids[: MAX_TOKENS - 1] + ids[-1:] if len(ids) > MAX_TOKENS else ids)
        return np.array(owners, np.intp), tokens

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        worded = [self.recipe.prefix + text[: MAX_TOKENS * _LONG_WORD] for text in texts]
        return [encoding.ids for encoding in self.tokenizer.encode_batch(worded)]

    @cached_property
    def _inner_pieces(self) -> set[int]:
        model = json.loads((self.folder / catalogue.TOKENIZER).read_bytes())["model"]
        if model.get("type") != "WordPiece" or len(model["vocab"]) > _ONE_LANGUAGE_VOCABULARY:
            return set()
        return {number for piece, number in model["vocab"].items() if piece.startswith("##")}


@lru_cache(maxsize=1)
def model_in(folder: Path, revision: str | None) -> Model:
    """`revision` tells a changed folder from the one that is kept."""
    try:
        return Model(folder)
    except Exception as error:  # The runtime's errors share no base class.
        raise InputError(
            f"The model in {folder} cannot be loaded ({error}). The encoder `static` needs no model."
        ) from error


def _batches(lengths: list[int]) -> list[list[int]]:
    batches = []
    for length, group in groupby(np.argsort(lengths).tolist(), lengths.__getitem__):
        if length:
            rows, size = list(group), _BATCH_TOKENS // length
            batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches


def _load(folder: Path) -> HiddenStates:
    file = catalogue.model_file(folder)
    return _from_weights(folder) if file == folder / catalogue.WEIGHTS else _from_export(str(file))


def _from_weights(folder: Path) -> HiddenStates:
    weights = {
        name.removeprefix("bert."): values.astype(np.float32, copy=False)
        for name, values in load_file(folder / catalogue.WEIGHTS).items()
    }
    session = _session(bert_graph(weights, json.loads((folder / catalogue.CONFIG).read_bytes())))
    words = weights["embeddings.word_embeddings.weight"]
    places = weights["embeddings.position_embeddings.weight"]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    return lambda ids: session.run(None, {INPUT: words[ids] + places[: ids.shape[1]]})[0]


def _from_export(file: str) -> HiddenStates:
    session = _session(file)
    wanted = [given.name for given in session.get_inputs()]

    def one_post(ids: NDArray[np.int64]) -> NDArray[np.float32]:
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs["position_ids"] = np.arange(ids.shape[1])[None]
        return session.run(None, {name: inputs[name] for name in wanted})[0]

    # An export may quantise across its batch, so each post runs alone.
    return lambda ids: np.concatenate([one_post(row[None]) for row in ids])


def _session(model: str | bytes) -> Any:
    # The runtime reports its use to its maker unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
