"""A fitted model's table, its topics for new posts, and the user's own embeddings."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from analysis import Corpus, Fusion, KMeans, assign, embed, score
from analysis.engine.encoders.embedding import Encoding
from analysis.engine.encoders.static import encode
from analysis.engine.registry import METHODS, build
from tests.analysis.runs.launched import PLANETS
from tests.planted_posts import WORDS, planted
from topicsite.errors import InputError

POSTS = planted()
LATER = planted(60, seed=1).select("text", "label")


def test_the_table_agrees_with_the_posts_topics(model):
    table, topics = model.topics_, model.labels_
    assert table.columns[:3] == ["topic", "name", "size"]
    assert table["topic"].to_list() == [0, 1, 2]
    for row in table.iter_rows(named=True):
        own = POSTS.filter(topics == row["topic"])
        assert (row["size"], row["share"]) == (len(own), pytest.approx(len(own) / len(POSTS)))
        assert row["best_post"] in own["text"]
        assert row["words"].split(", ")[0] in WORDS[own["label"].mode()[0]]
        assert row["name"] == model.result_.names[row["topic"]]
        assert set(model.result_.post_themes[topics == row["topic"]]) == {row["theme"]}
    assert table.write_csv().count("\n") == 4


def test_new_posts_get_the_topic_of_their_subject_in_any_order(model):
    label_of = [POSTS["label"].filter(model.labels_ == topic).mode()[0] for topic in range(3)]
    found = model.predict(LATER)
    assert (np.array([*label_of, ""])[found] == LATER["label"].to_numpy()).mean() > 0.9
    order = np.random.default_rng(0).permutation(len(LATER))
    assert (model.predict(LATER[order]) == found[order]).all()


def test_a_new_subject_has_no_topic_of_the_model_and_emerges_as_on_the_site(fusion):
    new = pl.concat([LATER.select("text"), pl.DataFrame(PLANETS).select("text")])
    theirs = assign(Corpus.from_frame(POSTS), fusion.result_, Corpus.from_frame(new))
    ours = fusion.prediction(new)
    assert (ours.topics == theirs.topics).all()
    assert ours.names == theirs.names
    assert (ours.topics[len(LATER) :] >= 3).all()
    assert fusion.predict(new).tolist() == [*ours.topics[: len(LATER)], *[-1] * len(PLANETS)]
    assert (fusion.predict(POSTS) == fusion.labels_).all()


@pytest.mark.parametrize(
    "given",
    [
        tuple,
        np.array,
        pl.Series,
        lambda texts: pl.DataFrame({"text": texts}),
        lambda texts: pd.Series(texts, index=range(len(texts), 0, -1)),
        lambda texts: pd.DataFrame({"text": texts}, index=range(len(texts), 0, -1)),
    ],
)
def test_posts_may_come_in_any_usual_form(given):
    texts, later = POSTS["text"].to_list(), LATER["text"].to_list()[:3]
    plain, model = KMeans(k=3).fit(texts), KMeans(k=3).fit(posts := given(texts))
    assert isinstance(model.topics_, pd.DataFrame if hasattr(posts, "iloc") else pl.DataFrame)
    assert list(model.topics_["best_post"]) == list(plain.topics_["best_post"])
    assert model.predict(given(later)).tolist() == plain.predict(later).tolist()
    assert model.predict(given([])).tolist() == []


def test_embed_takes_posts_in_the_forms_that_fit_does():
    texts = ["Heavy rain", None, "The bus is late"]
    table, wanted = pd.DataFrame({"text": texts}, [7, 3, 5]), embed([each or "" for each in texts], "static")
    for given in (table, table["text"], pl.DataFrame({"text": texts})):
        assert np.array_equal(embed(given, "static"), wanted)
    with pytest.raises(InputError, match="Give a list of texts"):
        embed("Heavy rain", "static")


def test_the_table_is_the_users_to_change_and_follows_a_second_fit():
    model = KMeans(k=3).fit(POSTS)
    model.topics_[0, "name"] = "mine"
    assert "mine" not in model.topics_["name"]
    assert len(model.set_params(k=2).fit(POSTS).topics_) == 2


def test_a_guide_that_found_no_post_keeps_its_row():
    model = Fusion(encoder="static", guides={"Knitting": "wool, needles"}).fit(POSTS)
    assert model.topics_["name", "size", "best_post"].row(0) == ("Knitting", 0, None)
    assert model.predict(["river flooding rain"])[0] > 0
    assert "Knitting" not in model.plot_topics().to_json()


def test_an_unfitted_model_says_so(tmp_path):
    model = KMeans()
    assert not hasattr(model, "topics_")
    assert model._repr_html_() is None
    for use in (
        lambda: model.topics_,
        lambda: model.predict([]),
        model.plot_map,
        lambda: model.save(tmp_path),
    ):
        with pytest.raises(InputError, match=r"KMeans has no topics yet\. Call fit"):
            use()


def test_a_notebook_shows_the_topics_and_posts_stay_text():
    shown = KMeans(k=3).fit(POSTS.with_columns(pl.col("text") + " <script>"))._repr_html_()
    assert "150 posts in 3 topics" in shown
    assert (shown.count("&lt;script&gt;"), shown.count("<script>")) == (3, 0)


def test_the_fitted_posts_go_through_a_transformer_once(monkeypatch):
    read = []

    def encoded(self, texts, threads, progress):
        read.append(len(texts) * (self.encoder != "static"))
        return encode(texts, progress)

    monkeypatch.setattr(Encoding, "_encoded", encoded)
    monkeypatch.setattr("analysis.engine.encoders.catalogue.is_on_disk", lambda encoder: True)
    model = Fusion(k=3).fit(POSTS)
    in_fit = sum(read)
    model.predict(["rescue boats on the river tonight"])
    assert (in_fit > 100, sum(read) - in_fit) == (True, 1)


def around_centres(groups, seed, width=16):
    centres = np.random.default_rng(0).normal(size=(3, width))
    return centres[groups] + np.random.default_rng(seed).normal(0, 0.25, (len(groups), width))


@pytest.mark.parametrize("seed", range(3))
def test_own_embeddings_decide_the_topics_and_no_encoder_runs(seed, monkeypatch):
    monkeypatch.setattr(Encoding, "of", lambda *given: pytest.fail("An encoder was loaded."))
    rng = np.random.default_rng(seed)
    texts, groups = np.array([f"note{n}x" for n in range(150)]), rng.integers(3, size=150)
    vectors = around_centres(groups, seed + 1)
    given = vectors.copy()
    model = Fusion(k=3).fit(texts[:120], embeddings=given[:120])
    assert (given == vectors).all()
    given[:] = 0
    found = np.append(model.labels_, model.predict(texts[120:], embeddings=vectors[120:]))
    assert score(groups, found)["accuracy"] > 0.97
    assert sum(len(trace.x) for trace in model.plot_map().data) == 120
    order, lengths = rng.permutation(120), 2.0 ** rng.integers(-200, 200, (120, 1))
    again = Fusion(k=3).fit_predict(texts[order], embeddings=vectors[order] * lengths)
    assert (again == model.labels_[order]).all()


VECTORS = around_centres(np.unique(POSTS["label"], return_inverse=True)[1], 1).astype(np.float32)


@pytest.fixture(scope="module")
def own():
    return Fusion(k=3).fit(POSTS, embeddings=VECTORS)


@pytest.mark.parametrize(
    "given",
    [np.ndarray.tolist, pd.DataFrame, pl.DataFrame, pl.Series, lambda vectors: pd.Series(list(vectors))],
)
def test_embeddings_may_come_in_any_usual_form(own, given):
    new = ["one", "two", "three"]
    assert (own.predict(new, embeddings=given(VECTORS[:3])) == own.labels_[:3]).all()


@pytest.mark.parametrize(
    ("vectors", "cause"),
    [
        (VECTORS[1:], "150 posts but 149 rows"),
        (VECTORS.T, "150 posts but 16 rows"),
        (VECTORS[:, 0], r"not the shape \(150,\)"),
        (VECTORS[:, :, None], "not the shape"),
        (np.where(np.arange(150)[:, None] == 7, np.nan, VECTORS), "Row 7 .* NaN"),
        (np.where(np.arange(150)[:, None] == 9, np.inf, VECTORS), "Row 9 .* infinity"),
        (0 * VECTORS, "all zeros"),
        ([[1, 2], [3]] * 75, "rows of one length"),
        (POSTS["text"], "must be numbers"),
        ("sentence", "must be numbers"),
        (sparse.csr_array(VECTORS), "sparse"),
    ],
)
def test_bad_embeddings_are_refused_with_the_cause(vectors, cause):
    with pytest.raises(InputError, match=cause):
        Fusion().fit(POSTS, embeddings=vectors)


def test_new_posts_need_the_kind_of_embeddings_that_the_fit_had(own, fusion):
    with pytest.raises(InputError, match="Give the new posts' as embeddings="):
        own.predict(["rain"])
    with pytest.raises(InputError, match="of 16 numbers, but these have 8"):
        own.predict(["rain"], embeddings=VECTORS[:1, :8])
    with pytest.raises(InputError, match="fitted without embeddings"):
        fusion.predict(["rain"], embeddings=VECTORS[:1])


def test_what_cannot_use_embeddings_says_so():
    refusing = {f"{METHODS[name].title} does not use": build(name) for name in METHODS if name != "fusion"}
    refusing |= {"Guides need": Fusion(guides=["Floods"]), "content cannot": Fusion(use_content=False)}
    for cause, model in refusing.items():
        with pytest.raises(InputError, match=cause):
            model.fit(POSTS, embeddings=VECTORS)
