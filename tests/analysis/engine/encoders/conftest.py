import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.fusion_posts import SUBJECTS

WIDTH, WIDE = 32, 64


@pytest.fixture
def tiny_bert(tmp_path):
    """The folder of a two-layer BERT model with random weights."""
    rng = np.random.default_rng(0)
    words = ["[UNK]", *" ".join(SUBJECTS.values()).split()]
    weights = {
        f"embeddings.{name}_embeddings.weight": rng.normal(size=(rows, WIDTH))
        for name, rows in (("word", len(words)), ("position", 128), ("token_type", 2))
    }
    norms = ["embeddings"]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        shapes = {f"attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")}
        shapes["attention.output.dense"] = WIDTH, WIDTH
        shapes |= {"intermediate.dense": (WIDE, WIDTH), "output.dense": (WIDTH, WIDE)}
        for name, shape in shapes.items():
            weights[f"{layer}.{name}.weight"] = rng.normal(0, 0.2, shape)
            weights[f"{layer}.{name}.bias"] = rng.normal(0, 0.2, shape[0])
        norms += [f"{layer}.attention.output", f"{layer}.output"]
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = rng.normal(1, 0.2, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = rng.normal(0, 0.2, WIDTH)
    save_file(
        {name: values.astype(np.float32) for name, values in weights.items()}, tmp_path / "model.safetensors"
    )
    config = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "layer_norm_eps": 1e-12}
    (tmp_path / "config.json").write_text(
        json.dumps(config | {"num_hidden_layers": 2, "num_attention_heads": 4})
    )
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: number for number, word in enumerate(words)},
        },
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    return tmp_path
