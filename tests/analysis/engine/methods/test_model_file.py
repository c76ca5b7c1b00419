import io
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

from analysis import Corpus, Fusion, KMeans, load_model, recut
from tests.planted_posts import planted
from tests.test_python_examples import run_bare
from topicsite.errors import InputError

POSTS = planted()
LATER = planted(20, seed=1)


@pytest.fixture
def path(tmp_path, fusion):
    fusion.save(tmp_path / "topics.model")
    return tmp_path / "topics.model"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, changed):
    parts = members(path) | changed
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            if content is not None:
                archive.writestr(name, content)
    return path


def with_about(path, **changed):
    return rewritten(path, {"model.json": json.dumps(json.loads(members(path)["model.json"]) | changed)})


def test_a_loaded_model_is_the_same_model(model, tmp_path):
    model.save(tmp_path / "saved")
    loaded = load_model(str(tmp_path / "saved"))
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert loaded.topics_.equals(model.topics_)
    np.testing.assert_equal(vars(loaded.result_), vars(model.result_))
    np.testing.assert_equal(vars(loaded.prediction(LATER)), vars(model.prediction(LATER)))
    assert [each.name for each in tmp_path.iterdir()] == ["saved"]


def test_a_new_process_with_no_django_gives_the_same_table_topics_and_figures(fusion, path):
    (path.parent / "posts.json").write_text(POSTS.write_json())
    uses = """[
        model.topics_.write_json(), model.predict(["rain and boats", "a late goal"]).tolist(),
        model._repr_html_(),
        *(plot().to_json() for plot in (model.plot_topics, model.plot_timeline, model.plot_map)),
        model.plot_shares(posts, "label").to_json(),
        model.plot_differences(posts, "label", between=["vote", "flood"]).to_json(),
    ]"""
    code = f"""
import json, sys, polars, topicsite
model, posts = topicsite.load_model("topics.model"), polars.read_json("posts.json")
json.dump({uses}, open("found.json", "w"))
assert not {{"django", "celery"}} & set(sys.modules)
"""
    run_bare(code, path.parent)
    assert json.loads((path.parent / "found.json").read_text()) == eval(
        uses, {"model": fusion, "posts": POSTS}
    )


def test_own_embeddings_pandas_and_the_tree_of_topics_are_kept(tmp_path):
    vectors, posts = (
        np.random.default_rng(0).normal(size=(150, 8)),
        pd.DataFrame(POSTS.to_dict(as_series=False)),
    )
    model = Fusion(k=4, exclude=["rain"]).fit(posts, embeddings=vectors)
    model.set_params(k=9).save(tmp_path / "saved")
    loaded = load_model(tmp_path / "saved")
    assert (loaded.k, loaded.exclude) == (4, ("rain",))
    pd.testing.assert_frame_equal(loaded.topics_, model.topics_)
    assert loaded.plot_map() == model.plot_map()
    assert (
        loaded.predict(LATER, embeddings=vectors[:20]) == model.predict(LATER, embeddings=vectors[:20])
    ).all()
    ours, theirs = (recut(Corpus.from_frame(POSTS), each.result_, 2) for each in (loaded, model))
    assert (ours.topics == theirs.topics).all()


def test_the_file_holds_the_fitted_posts_and_nothing_else_of_their_frame(tmp_path):
    other = pl.DataFrame({"id": "x", "text": "a post that was left out of the fit"})
    everything = pl.concat([POSTS, other], how="diagonal").with_columns(label=pl.lit("a private label"))
    model = KMeans(k=3).fit(everything.rechunk().head(-1))
    model.predict(["a post that came later than the fit"])
    model.save(tmp_path / "saved")
    held = b"".join(members(tmp_path / "saved").values())
    assert all(text.encode() in held for text in POSTS["text"])
    assert not [words for words in (b"left out of", b"private label", b"came later") if words in held]


def test_a_file_cannot_allow_a_download(path):
    settings = json.loads(members(path)["model.json"])["settings"] | {"download": True}
    assert load_model(with_about(path, settings=settings)).download is False


def test_a_damaged_file_is_refused_or_has_lost_nothing(fusion, path):
    whole, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for place in [*rng.integers(len(whole), size=60), *range(len(whole) - 300, len(whole), 3)]:
        flipped = whole[:place] + bytes([whole[place] ^ rng.integers(1, 256)]) + whole[place + 1 :]
        for damaged in (flipped, whole[:place]):
            path.write_bytes(damaged)
            try:
                loaded = load_model(path)
            except InputError:
                refused += 1
            else:
                np.testing.assert_equal(vars(loaded.result_), vars(fusion.result_))
    assert refused > 200


def test_a_pickled_array_is_never_read(path):
    name, pickled = next(name for name in members(path) if name.endswith(".npy")), io.BytesIO()
    np.save(pickled, np.array([{}], object), allow_pickle=True)
    with pytest.raises(InputError, match="damaged"):
        load_model(rewritten(path, {name: pickled.getvalue()}))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "Cannot read"),
        (lambda path: path.write_text("id,text"), "not a model that Topicsite saved"),
        (lambda path: rewritten(path, {"model.json": None}), "not a model that Topicsite saved"),
        (lambda path: rewritten(path, {"model.json": "[]"}), "not a model that Topicsite saved"),
        (lambda path: rewritten(path, {"posts.arrow": None}), "damaged"),
        (lambda path: rewritten(path, {"posts.arrow": "ARROW1"}), "damaged"),
        (lambda path: with_about(path, result={}), "damaged"),
        (lambda path: with_about(path, version=2, topicsite="9.0"), r"newer Topicsite \(9\.0\)"),
    ],
)
def test_any_other_file_is_refused_with_the_cause(path, spoil, cause):
    spoil(path)
    with pytest.raises(InputError, match=cause):
        load_model(path)


def test_a_failed_save_leaves_the_earlier_file(fusion, path, monkeypatch):
    def full(*given, **options):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    with pytest.raises(InputError, match="Cannot write"):
        fusion.save(path.parent / "absent" / "topics.model")
    monkeypatch.setattr(np, "save", full)
    with pytest.raises(InputError, match="No space left"):
        fusion.save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
