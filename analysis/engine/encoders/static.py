"""The mean of WordLlama's token vectors, which ship in the folder beside this file."""

import gzip
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy import sparse
from tokenizers import CompiledTokenizer, Tokenizer

from topicsite import batching
from topicsite.progress import Progress

_CHUNK_CHARACTERS = 500_000
_FOLDER = Path(__file__).parent / "wordllama"


def encode(texts: Sequence[str], progress: Progress) -> NDArray[np.float32]:
    """A vector for each text, which depends on that text alone."""
    table, compiled = _model()
    vectors = np.empty((len(texts), table.shape[1]), np.float32)
    start = 0
    for chunk in batching.of_texts(map(str.lower, texts), _CHUNK_CHARACTERS):
        progress("Embedding posts", start / len(texts))
        tokens = [encoding.ids for encoding in compiled.encode_batch(chunk, add_special_tokens=False)]
        ends = np.cumsum([0, *map(len, tokens)])
        ids = np.fromiter(chain.from_iterable(tokens), np.int32, ends[-1])
        counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, ends), (len(chunk), len(table)))
        vectors[start : start + len(chunk)] = counts @ table
        start += len(chunk)
    return vectors


@cache
def _model() -> tuple[NDArray[np.float32], CompiledTokenizer]:
    table = load_file(_FOLDER / "l2_supercat_256.safetensors")["embedding.weight"]
    described = gzip.decompress((_FOLDER / "l2_supercat_tokenizer_config.json.gz").read_bytes())
    return table.astype(np.float32), Tokenizer.from_str(described.decode()).compile()
