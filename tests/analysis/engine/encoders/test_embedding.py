import json
import os
import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save_model
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from analysis.engine.corpus import as_corpus
from analysis.engine.encoders import catalogue
from analysis.engine.encoders.embedding import embed
from analysis.engine.encoders.wording import gists, sentences
from tests.fusion_posts import on_subjects
from topicsite.errors import InputError

TEXTS = [" ".join(post.text.split()[: 2 + i % 4]) for i, post in enumerate(on_subjects(each=10))]


class Cache(dict):
    put = dict.__setitem__


def token_ids(folder, text):
    vocabulary = json.loads((folder / "tokenizer.json").read_text())["model"]["vocab"]
    return [vocabulary[word] for word in text.split()]


def hidden_states(folder, text):
    """The model in NumPy and full precision."""
    weights, ids = load_file(folder / "model.safetensors"), token_ids(folder, text)

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, place, kind = (
        weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type")
    )
    x = norm(word[ids] + place[: len(ids)] + kind[0], "embeddings")
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (
            dense(x, f"{layer}.attention.self.{n}").reshape(-1, 4, 8) for n in ("query", "key", "value")
        )
        attention = softmax(np.einsum("ihd,jhd->hij", q, k) / np.sqrt(8), axis=2)
        mixed = np.einsum("hij,jhd->ihd", attention, v).reshape(x.shape)
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = dense(x, f"{layer}.intermediate.dense")
        x = norm(
            x + dense(wide * (1 + erf(wide / np.sqrt(2))) / 2, f"{layer}.output.dense"), f"{layer}.output"
        )
    return x


def unit(vector):
    return vector / np.linalg.norm(vector)


def plain_bert(folder, text):
    return unit(hidden_states(folder, text).mean(axis=0))


def write_json(file, content):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(content))


def with_modules(folder, *kinds):
    modules = [{"path": f"{i}_{kind}", "type": f"models.{kind}"} for i, kind in enumerate(kinds, 1)]
    write_json(folder / "modules.json", modules)


def in_a_new_process(code, hub_cache):
    """Run with an empty model cache and the hub's client forbidden to connect."""
    settings = os.environ | {"HF_HUB_CACHE": str(hub_cache), "HF_HUB_OFFLINE": "1"}
    code = f"from analysis.engine.encoders.embedding import embed\n{code}"
    return subprocess.run([sys.executable, "-c", code], env=settings, capture_output=True, text=True)


def test_the_quantised_graph_agrees_with_the_plain_model(tiny_bert):
    expected = np.array([plain_bert(tiny_bert, text) for text in TEXTS])
    assert embed(TEXTS, str(tiny_bert)) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({"pooling_mode": "cls"}, lambda x: x[0]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda x: x[0]),
        ({"pooling_mode": "lasttoken"}, lambda x: x[-1]),
        ({"pooling_mode_lasttoken": True}, lambda x: x[-1]),
        ({"pooling_mode_weightedmean_tokens": True}, lambda x: x[0] + 2 * x[1] + 3 * x[2]),
        ({"pooling_mode": ["mean", "max"]}, lambda x: np.append(x.mean(axis=0), x.max(axis=0))),
    ],
)
def test_a_model_is_pooled_as_its_folder_says(tiny_bert, config, pool):
    write_json(tiny_bert / "1_Pooling/config.json", config)
    expected = unit(pool(hidden_states(tiny_bert, "rain goal pasta")))
    assert embed(["rain goal pasta"], str(tiny_bert))[0] == pytest.approx(expected, abs=0.03)


def test_a_dense_module_is_applied(tiny_bert):
    rng = np.random.default_rng(0)
    matrix, bias = rng.normal(0, 0.2, (8, 32)).astype("f"), rng.normal(size=8).astype("f")
    with_modules(tiny_bert, "Pooling", "Dense", "Normalize")
    write_json(tiny_bert / "1_Pooling/config.json", {"pooling_mode": "mean"})
    write_json(tiny_bert / "2_Dense/config.json", {"activation_function": "torch.nn.modules.activation.Tanh"})
    save_file({"linear.weight": matrix, "linear.bias": bias}, tiny_bert / "2_Dense/model.safetensors")
    expected = unit(np.tanh(matrix @ hidden_states(tiny_bert, "rain goal").mean(axis=0) + bias))
    assert embed(["rain goal"], str(tiny_bert))[0] == pytest.approx(expected, abs=0.03)


def test_a_module_that_cannot_be_run_is_refused_by_name(tiny_bert):
    with_modules(tiny_bert, "LSTM")
    with pytest.raises(InputError, match="LSTM module is not supported"):
        embed(["rain"], str(tiny_bert))


def test_a_default_prompt_goes_before_each_text_and_so_does_e5s_prefix(tiny_bert):
    prompted, prefixed = embed(["storm rain", "query: rain"], str(tiny_bert))
    config = json.loads((tiny_bert / "config.json").read_text())
    write_json(tiny_bert / "config.json", config | {"_name_or_path": "intfloat/e5-small-v2"})
    assert np.array_equal(embed(["rain"], str(tiny_bert))[0], prefixed)
    prompts = {"prompts": {"topic": "storm "}, "default_prompt_name": "topic"}
    write_json(tiny_bert / "config_sentence_transformers.json", prompts)
    assert np.array_equal(embed(["rain"], str(tiny_bert))[0], prompted)


def test_a_changed_folder_has_another_revision_and_does_not_get_the_old_vectors(tiny_bert):
    corpus = as_corpus(TEXTS)
    corpus.cache = Cache()
    revision, vectors = catalogue.revision(str(tiny_bert)), embed(corpus, str(tiny_bert))
    write_json(tiny_bert / "1_Pooling/config.json", {"pooling_mode": "cls"})
    assert catalogue.revision(str(tiny_bert)) != revision
    assert not np.allclose(embed(corpus, str(tiny_bert)), vectors, atol=0.03)


def test_a_folder_may_hold_an_onnx_export(tiny_bert):
    table = load_file(tiny_bert / "model.safetensors")["embeddings.word_embeddings.weight"]
    (tiny_bert / "model.safetensors").unlink()
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["posts", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    save_model(model, tiny_bert / "model.onnx")
    mean = table[token_ids(tiny_bert, "rain goal")].mean(axis=0)
    assert embed(["rain goal"], str(tiny_bert))[0] == pytest.approx(mean / np.linalg.norm(mean), abs=1e-6)


@pytest.mark.parametrize("encoder", ["static", "folder", "sentence"])
def test_a_vector_depends_on_its_own_text_alone(encoder, tiny_bert):
    encoder = str(tiny_bert) if encoder == "folder" else encoder
    if not catalogue.is_on_disk(encoder):
        pytest.skip("the model is not on disk")
    together = embed(TEXTS, encoder, threads=3)
    assert np.array_equal(together[::-3], embed(TEXTS[::-3], encoder, threads=1))
    assert together.dtype == np.float32
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)


def test_the_multilingual_model_matches_translations():
    if not catalogue.is_on_disk("multilingual"):
        pytest.skip("the model is not on disk")
    texts = ["A strong earthquake", "Un fuerte terremoto", "強い地震", "A tasty dinner"]
    vectors = embed(texts, "multilingual")
    assert min(vectors[1:3] @ vectors[0]) > 0.8 > 0.3 > vectors[3] @ vectors[0]


def test_a_post_with_no_word_is_all_zeros_and_a_long_one_is_cut(tiny_bert):
    vectors = embed(["", "https://t.co/x", "rain " * 5000], str(tiny_bert))
    assert vectors.any(axis=1).tolist() == [False, False, True]


def test_cached_vectors_serve_any_subset_with_no_embedding():
    corpus, stages = as_corpus(TEXTS), []
    corpus.cache = Cache()
    embed(corpus.subset(range(10)), "static")
    whole = embed(corpus, "static")
    some = embed(corpus.subset([20, 3]), "static", progress=lambda stage, done: stages.append(stage))
    assert np.array_equal(whole, embed(TEXTS, "static"))
    assert np.array_equal(some, whole[[20, 3]])
    assert stages == []


def test_a_long_post_is_read_in_four_passages_from_all_over_it(tiny_bert):
    def words(word, count):
        return " ".join([word] * count)

    quarters = [words(word, 5000) for word in ("rain", "goal", "oven", "bank")]
    texts = [" ".join(quarters), words("rain", 127) + " goal", words("rain", 127) + " oven"]
    long, *at_the_limit = embed(texts, str(tiny_bert))
    mean = sum(hidden_states(tiny_bert, each[: 5 * 128]).mean(axis=0) for each in quarters)
    assert long == pytest.approx(mean / np.linalg.norm(mean), abs=0.03)
    assert at_the_limit[0] == pytest.approx(plain_bert(tiny_bert, texts[1]), abs=0.03)
    assert not np.array_equal(*at_the_limit)


def test_encoders_do_not_share_cached_vectors(tiny_bert):
    corpus = as_corpus(TEXTS)
    corpus.cache = Cache()
    assert embed(corpus, "static").shape != embed(corpus, str(tiny_bert)).shape


@pytest.mark.parametrize(
    ("download", "cause"), [(False, "Allow its download"), (True, "could not be fetched")]
)
def test_with_no_consent_or_no_network_the_error_names_static(download, cause, tmp_path):
    last_line = in_a_new_process(f"embed(['rain'], download={download})", tmp_path).stderr.splitlines()[-1]
    assert "InputError" in last_line
    assert cause in last_line
    assert "`static`" in last_line


def test_the_runtime_is_told_to_keep_quiet_before_it_loads(tiny_bert, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = f"""
import os, sys
def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        if os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
            os._exit(1)
        print("checked")
sys.addaudithook(check)
embed(["rain"], {str(tiny_bert)!r})
"""
    assert in_a_new_process(code, tiny_bert).stdout.strip() == "checked"


@pytest.mark.parametrize("encoder", ["sentense", "", "no/such/folder", "a/b..c"])
def test_an_unknown_encoder_is_refused(encoder):
    with pytest.raises(InputError, match="is not `sentence`"):
        embed(["rain"], encoder, download=True)


def test_a_folder_with_no_model_or_a_broken_one_is_refused(tiny_bert):
    (tiny_bert / "model.safetensors").write_text("broken")
    with pytest.raises(InputError, match="cannot be loaded"):
        embed(["rain"], str(tiny_bert))
    (tiny_bert / "model.safetensors").unlink()
    with pytest.raises(InputError, match="holds no model"):
        embed(["rain"], str(tiny_bert))


def test_what_an_encoder_reads():
    text = ["RT @bbc: The #BostonMarathon isn’t safe, says @police &amp; FBI http://t.co/x"]
    assert sentences(text).to_list() == ["The Boston Marathon isn't safe, says @police FBI"]
    assert gists(text).to_list() == ["boston marathon safe says fbi"]
    assert gists(text, ["#bostonmarathon", "SAY", "fbi"]).to_list() == ["safe says"]


def test_the_form_suggests_static_for_large_english_datasets_only():
    suggestions = [catalogue.suggested_encoder(*case) for case in ((500_000, 1), (5000, 1), (500_000, 0.2))]
    assert suggestions == ["static", "sentence", "multilingual"]
