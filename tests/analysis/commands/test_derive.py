import polars as pl
import pytest

from analysis.engine.registry import build
from annotation.formats import read_posts
from tests.planted_posts import planted
from topicsite.cli import main


@pytest.fixture
def posts(tmp_path):
    path = tmp_path / "posts.csv"
    times = pl.from_epoch(pl.col("created_at").cast(pl.Int64) + 1_600_000_000).dt.strftime("%FT%TZ")
    planted().with_columns(times, pl.col("text") + " #news").write_csv(path)
    return path


def derive(posts, *options):
    return main(["derive", str(posts), "--out", str(posts.with_name("out.csv")), *options])


def test_fusion_is_the_default_and_writes_each_posts_theme(posts, capsys):
    assert derive(posts, "--encoder", "static") == 0
    expected = build("fusion", encoder="static").fit(read_posts([posts])).result_
    written = pl.read_csv(posts.with_name("out.csv"))
    assert written.columns == ["id", "topic", "theme"]
    assert written["theme"].to_list() == expected.post_themes.tolist()
    assert f"Theme 0: {expected.theme_names[0]}" in capsys.readouterr().out


@pytest.mark.parametrize("method", ["tnmijf", "lda", "time-only"])
def test_the_command_writes_what_python_finds(posts, method):
    assert derive(posts, "--method", method, "-k", "4", "--seed", "2") == 0
    expected = build(method, k=4, seed=2).fit(read_posts([posts])).labels_.tolist()
    written = pl.read_csv(posts.with_name("out.csv")).to_dict(as_series=False)
    assert written == {"id": planted()["id"].to_list(), "topic": expected}


def test_it_prints_the_terms_what_was_left_out_and_the_scores(posts, capsys):
    derive(posts, "--method", "tnmijf", "-k", "3", "--exclude", "goal,senate", "--exclude", "rain")
    shown = capsys.readouterr().out
    assert "flooding" in shown
    assert "Left out: #news (in 100% of posts), goal, rain, senate." in shown
    assert "Purity" in shown


def test_a_file_of_texts_alone_gets_row_numbers_and_no_scores(posts, capsys):
    planted().select("text").write_csv(posts)
    derive(posts, "-k", "3", "--encoder", "static")
    assert pl.read_csv(posts.with_name("out.csv"))["id"].to_list() == list(range(1, 151))
    assert "Purity" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-k", "0"], "from 2 to 500"),
        (["-k", "200"], "only 150"),
        (["--method", "lda", "--alpha", "0.5"], "--alpha is for tnmijf, nmijf, not lda"),
        (["--out", "no/such/folder.csv"], "folder that exists"),
    ],
)
def test_a_mistake_gets_one_message_and_no_file(posts, capsys, options, cause):
    assert derive(posts, *options) == 1
    assert cause in capsys.readouterr().err
    assert not posts.with_name("out.csv").exists()


def test_the_posts_are_never_overwritten(posts):
    before = posts.read_bytes()
    assert derive(posts, "--out", str(posts)) == 1
    assert posts.read_bytes() == before


def test_help_lists_the_settings_of_every_method(capsys):
    with pytest.raises(SystemExit):
        main(["derive", "--help"])
    assert {"--encoder", "--download", "--decay", "--no-use-time"} <= set(capsys.readouterr().out.split())


def test_guides_come_from_a_file_and_an_empty_one_says_so(posts, capsys):
    guides = posts.with_name("guides.txt")
    guides.write_text("Quarks: gluons\nWeather: rain\n")
    assert derive(posts, "--encoder", "static", "--guides", str(guides)) == 0
    expected = build("fusion", encoder="static", guides={"Quarks": "gluons", "Weather": "rain"})
    written = pl.read_csv(posts.with_name("out.csv"))["topic"].to_list()
    assert written == expected.fit_predict(read_posts([posts])).tolist()
    assert (0 in written, 1 in written) == (False, True)
    assert "Quarks (guided; no post matches it, so it is empty)" in capsys.readouterr().out
    guides.write_text("\n")
    assert derive(posts, "--guides", str(guides)) != 0
    assert "guides.txt: It has no guides" in capsys.readouterr().err
