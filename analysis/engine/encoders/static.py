"""The mean of WordLlama's token vectors, which ship in its wheel."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from scipy import sparse
from tokenizers import CompiledTokenizer, Tokenizer

from topicsite.progress import Progress

_CHUNK = 20_000


def encode(texts: Sequence[str], progress: Progress) -> NDArray[np.float32]:
    """A vector for each text, which depends on that text alone."""
    table, compiled = _model()
    vectors = np.empty((len(texts), table.shape[1]), np.float32)
    for start in range(0, len(texts), _CHUNK):
        progress("Embedding posts", start / len(texts))
        chunk = [text.lower() for text in texts[start : start + _CHUNK]]
        tokens = [encoding.ids for encoding in compiled.encode_batch(chunk, add_special_tokens=False)]
        ends = np.cumsum([0, *map(len, tokens)])
        ids = np.fromiter(chain.from_iterable(tokens), np.int32, ends[-1])
        counts = sparse.csr_array((np.ones(len(ids), np.float32), ids, ends), (len(chunk), len(table)))
        vectors[start : start + _CHUNK] = counts @ table
    return vectors


@cache
def _model() -> tuple[NDArray[np.float32], CompiledTokenizer]:
    # Only the package's data is read: importing it is slow and reconfigures logging.
    locate = distribution("wordllama").locate_file
    table = load_file(str(locate("wordllama/weights/l2_supercat_256.safetensors")))["embedding.weight"]
    tokenizer = Tokenizer.from_file(str(locate("wordllama/tokenizers/l2_supercat_tokenizer_config.json")))
    return table.astype(np.float32), tokenizer.compile()
