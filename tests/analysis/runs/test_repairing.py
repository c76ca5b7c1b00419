import io
import random
from collections import Counter

import polars as pl
import pytest
from django.urls import reverse

from analysis.runs import editing, proposals
from analysis.runs.edit_log import Log
from analysis.runs.editing import merge, move, put_in_theme, redo, rename, undo
from analysis.runs.models import Run
from analysis.runs.themes import Themes
from analysis.runs.topics import Topics, topics_left
from tests.analysis.bundle.test_importing import send
from tests.analysis.report.reading import Downloaded
from tests.analysis.runs.launched import FUSION, PLANETS, act, finished_run, posts_behind
from tests.building import import_rows, work_off
from tests.marked_project import bundle_of
from topicsite.errors import InputError
from topicsite.stored.registry import rows_of


@pytest.fixture
def run(owner, dataset):
    """Its six topics are the sample's six subjects."""
    return finished_run(owner, dataset, **FUSION)


def downloaded(client, url):
    return pl.read_csv(io.BytesIO(client.get(url).getvalue()), schema_overrides={"id": pl.String})


def seen(run):
    topics = Topics(run)
    described = [(each.number, each.name, each.size, each.words) for each in topics]
    return topics.frame["topic"].to_list(), described, [(each.name, each.size) for each in Themes(topics)]


def test_any_edits_keep_the_sizes_right_and_are_undone_and_made_again_exactly(run):
    rng, history = random.Random(4), [seen(run)]
    keys = Topics(run).frame["key"].to_list()
    expected = dict(Topics(run).frame["key", "topic"].rows())
    for step in range(14):
        one, other = sorted(rng.sample(list(Topics(run).by_number), 2))
        if step % 5 == 0:
            merge(run, [one, other])
            expected = {key: one if topic == other else topic for key, topic in expected.items()}
        elif step % 5 == 1:
            rename(run, one, f"Name {step}")
        elif step % 5 == 2:
            put_in_theme(run, None, [one, other], None, f"Theme {step}")
        else:
            chosen, to = rng.sample(keys, 30), rng.choice([one, -1]) if step % 5 == 3 else None
            edit = move(run, None, pl.Series(chosen), to)
            expected |= dict.fromkeys(chosen, edit.part("made")[0] if to is None else to)
        topics, sizes = Topics(run), Counter(expected.values())
        assert dict(topics.frame["key", "topic"].rows()) == expected
        assert {each.number: each.size for each in topics} | {-1: topics.unassigned} == {-1: 0} | sizes
        history.append(seen(run))
    for number in range(14, 0, -1):
        undo(run, number, along=[])
        assert seen(run) == history[number - 1]
    for number in range(1, 15):
        redo(run, number)
    assert seen(run) == history[-1]
    assert len(set(map(str, Log(run).entries))) == 14


def test_a_mixed_topic_is_looked_at_then_split_into_its_subjects(owner, run):
    fitted = Topics(run)
    merge(run, [0, 1])
    url = reverse("topic_split", args=[run.dataset_id, run.pk, 0])
    page = owner.get(url).context
    assert posts_behind(owner, url + "?part=1") == page["parts"][1][0].size
    assert len(Topics(run)) == 5

    owner.post(url, {"seen": page["seen"], "part": 1, "name_1": "Taken out"})
    topics = Topics(run)
    table = topics.crossed(fitted)[[0, 6], :2]
    assert table.max(axis=1).sum() > 0.85 * table.sum()
    assert (topics.get(6).name, topics.get(6).head.theme) == ("Taken out", topics.get(0).head.theme)
    for number, was in zip((0, 6), table.argmax(axis=1).tolist(), strict=True):
        words = set(topics.get(number).words[:10])
        assert (
            len(words & set(fitted.get(was).words)) > 6 > 2 > len(words & set(fitted.get(1 - was).words[:10]))
        )
    assert "Look again" in owner.post(url, {"seen": page["seen"], "part": 1}, follow=True).text


def test_similar_posts_follow_a_move_as_the_preview_showed(owner, run):
    theirs = Topics(run).get(1).keys
    merge(run, [0, 1])
    act(owner, run, "move", post=theirs[::5].to_list(), to="new", name="Mine")
    url = reverse("edit_follow", args=[run.dataset_id, run.pk, 2])
    page = owner.get(url).context
    shown = [post.pk for end in page["ends"] for post, _ in end]
    form = {"seen": page["seen"], "count": page["count"], "shown": shown, "post": shown[1:]}
    owner.post(url, form)
    mine = Topics(run).get(6)
    assert (mine.name, mine.size) == ("Mine", len(theirs[::5]) + page["count"] - 1)
    assert shown[0] not in mine.keys
    assert mine.keys.is_in(theirs.implode()).sum() > max(0.9 * mine.size, 2 * len(theirs[::5]))
    assert "Look again" in owner.post(url, form, follow=True).text


def test_an_undo_takes_along_only_what_builds_on_it_and_says_so_first(owner, run):
    proposals.split(run, None, 0, 2)
    rename(run, 6, "A part")
    merge(run, [2, 3])
    assert "Undo, with edit 2<" in owner.get(run.edits_url).text
    assert "Look again" in act(owner, run, "edits", undo=1).text
    act(owner, run, "edits", undo=1, along=2)
    assert list(Topics(run).by_number) == [0, 1, 2, 4, 5]
    assert downloaded(owner, run.edits_url + "?format=csv")["undone_by"].to_list() == ["owner", "owner", None]

    assert move(run, None, Topics(run).get(0).keys[:3], None).part("made") == [7]
    with pytest.raises(InputError, match="cannot be made again"):
        redo(run, 1)


def test_a_stale_page_or_a_bad_form_changes_nothing_and_is_told_why(owner, run):
    merge(run, [0, 1])
    rename(run, 2, "Theirs")
    before, key = seen(run), Topics(run).get(3).keys[0]
    for action, form, cause in (
        ("organise", {"merge": "", "topic": [1, 4]}, "has been merged into topic 0"),
        ("organise", {"name_2": "Mine", "was_2": ""}, "named “Theirs” meanwhile"),
        ("organise", {"name_1": "Mine"}, "“Mine” was not saved"),
        ("organise", {"regroup": "", "topic": 2, "theme": 77}, "no theme 77"),
        ("move", {"post": key, "to": 1}, "has been merged into topic 0"),
        ("move", {"post": key, "to": 3}, "there already"),
        ("move", {"post": key, "to": -2}, "no topic -2"),
        ("move", {"post": key}, "Choose where"),
        ("move", {"posts": "99999999,-1", "to": 2}, "at least one"),
        ("move", {"post": "1e9", "to": 2, "next": "//example.org/"}, "whole numbers"),
        ("edits", {"undo": 9}, "no edit 9"),
    ):
        assert cause in act(owner, run, action, **form).text
    assert (seen(run), run.edits.count()) == (before, 2)


def test_an_edit_that_another_overtakes_is_planned_again(run):
    keys, planned = Topics(run).get(2).keys[:5], []

    def plan(draft):
        editing.plan_move(draft, keys, None)
        if not planned:
            planned.append(move(run, None, Topics(run).get(3).keys[:5], None))

    editing.record(run, None, "move", plan)
    assert [(topic.number, topic.size) for topic in Topics(run)][6:] == [(6, 5), (7, 5)]


def test_a_topic_that_loses_every_post_leaves_the_list(owner, run):
    keys = ",".join(map(str, Topics(run).get(5).keys))
    assert act(owner, run, "move", posts=keys, to=-1, next=run.topic_url(5)).status_code == 200
    assert len(Topics(run)) == topics_left(Run.objects.get()) == 5


def test_a_run_with_one_level_gains_themes(owner, dataset):
    run = finished_run(owner, dataset, method="kmeans")
    act(owner, run, "organise", regroup="", topic=[1, 4], theme="new", name="Both")
    act(owner, run, "organise", regroup="", topic=0, theme=6, theme_name_6="All three", theme_was_6="Both")
    themes = Themes(Topics(run))
    assert (len(themes), [topic.number for topic in themes.get(6).topics]) == (4, [0, 1, 4])
    assert set(downloaded(owner, run.posts_url(theme=6, format="csv"))["theme_name"]) == {"All three"}


def test_pages_and_downloads_say_which_topics_they_show_and_both_can_be_had(owner, run):
    fitted = downloaded(owner, run.posts_url(format="csv"))
    move(run, None, Topics(run).get(0).keys[:20], 1)
    merge(run, [2, 3])
    assert downloaded(owner, run.posts_url(format="csv", topics="fitted")).equals(fitted)
    repaired = downloaded(owner, run.posts_url(format="csv"))
    assert (set(fitted["topic_basis"]), set(repaired["topic_basis"])) == ({"as fitted"}, {"repaired"})
    assert repaired["unedited_topic"].to_list() == fitted["topic"].to_list() != repaired["topic"].to_list()

    for query, words, count in (({}, "repaired", 5), ({"topics": "fitted"}, "as fitted", 6)):
        page = owner.get(run.get_absolute_url(), query).context
        assert len(page["topics"]) == count
        assert page["heatmap"].title.endswith(f"({words})")
        for posts, url in page["heatmap"].data.select("posts", "url").head(3).iter_rows():
            assert posts_behind(owner, url) == posts
    assert "1 merge of topics and 1 move of posts by hand" in Downloaded(owner, run.dataset).words


def test_names_go_to_a_recut_and_a_rerun_only_where_a_topic_clearly_matches(owner, dataset, run):
    for topic in Topics(run):
        rename(run, topic.number, f"Name {topic.number}")
    put_in_theme(run, None, [0], None, "Alone")
    act(owner, run, "recut", k=5)
    coarse, again = work_off()[0].run, finished_run(owner, dataset, seed=3, **FUSION)
    for later, count in ((coarse, 4), (again, 6)):
        named = [topic for topic in Topics(later) if topic.head.name]
        assert len(named) == count
        for topic in named:
            assert topic.keys.is_in(Topics(run).get(int(topic.name[-1])).keys.implode()).mean() > 0.66

    assert "Alone" in [theme.name for theme in Themes(Topics(again))]
    undo(coarse, 1)
    rename(run, 0, "Name 0, later")
    act(owner, run, "recut", k=5)
    assert {topic.head.name for topic in Topics(coarse)} <= {"", "Name 0, later"}


def test_later_waves_join_the_repaired_topics_beside_the_earlier_posts(owner, project, dataset, run):
    merge(run, [4, 5])
    proposals.split(run, None, 0, 2, {1: "A part"})
    put_in_theme(run, None, [6, 2], None, "A theme")
    before = Topics(run)
    texts = dict(dataset.current.frame["key", "text"].rows())
    again = [{"id": f"again{key}", "text": texts[key]} for key in before.get(6).keys[:8]]
    import_rows(project, again + PLANETS, dataset)
    assert "has gained 44 posts" in owner.get(run.get_absolute_url()).text
    act(owner, run, "assign", target=dataset.pk, encoder="static")
    undo(run, 3)
    second = work_off()[0].run
    topics = Topics(second)
    assert topics.numbers(before.frame["key"]).tolist() == before.frame["topic"].to_list()
    assert (topics.get(6).name, topics.get(6).size, topics.get(5)) == ("A part", before.get(6).size + 8, None)
    assert Themes(topics).get(topics.get(6).head.theme).name == "A theme"
    planets = topics.emerging[0]
    assert "telescope" in planets.words
    assert "only among the later posts" in owner.get(reverse("findings_time", args=[dataset.pk])).text

    rename(second, planets.number, "Planets")
    text = "Astronomers photographed a distant galaxy through a telescope at the observatory"
    import_rows(project, [{"id": "last", "text": text}], dataset)
    act(owner, second, "assign", target=dataset.pk, encoder="static")
    third = work_off()[0].run
    posts = downloaded(owner, third.posts_url(format="csv"))
    assert Counter(posts["wave"]) == {1: run.post_count, 2: 44, 3: 1}
    assert posts.filter(wave=3).select("topic_name", "topic_basis").row(0) == ("Planets", "repaired")
    for name in ("run", "run_timeline", "run_organise"):
        assert owner.get(reverse(name, args=[dataset.pk, third.pk])).status_code == 200

    send(owner, bundle_of(project, "full"))
    copies = rows_of(Run, owner.user.memberships.latest("pk").project)
    assert [seen(each) for each in copies] == [seen(each) for each in (run, second, third)]


def test_later_posts_of_an_excluded_topic_are_pointed_out_until_they_are_excluded_too(
    owner, project, dataset, run
):
    def exclude(of):
        owner.post(reverse("run_exclude", args=[dataset.pk, of.pk]) + "?topic=0", {"reason": "Junk"})

    def report():
        return Downloaded(owner, dataset).body

    texts, junk = dict(dataset.current.frame["key", "text"].rows()), Topics(run).get(0).keys
    exclude(run)
    assert "All its posts are excluded" in owner.get(run.topic_url(0)).text
    import_rows(project, [{"id": f"again{key}", "text": texts[key]} for key in junk[:8]], dataset)
    act(owner, run, "assign", target=dataset.pk, encoder="static")
    second = work_off()[0].run
    findings = reverse("findings", args=[dataset.pk])
    pages = second.get_absolute_url(), findings, f"{findings}?of=themes-{second.pk}"
    assert all("8 later ones joined it" in owner.get(page).text for page in pages)
    assert "rise is no finding" in report()
    exclude(second)
    assert not any("joined it" in owner.get(page).text for page in pages)
    assert f"the run's {run.post_count - len(junk)} posts that are not excluded" in report()


def test_an_erased_post_leaves_the_edits_that_moved_it(owner, dataset, run):
    keys = Topics(run).get(0).keys[:4]
    move(run, None, keys, None)
    owner.post(reverse("erase", args=[dataset.pk]), {"post": keys[0]})
    assert [job.error for job in work_off() if not job.is_done] == []
    left = dataset.posts.filter(pk__in=keys.to_list()).count()
    assert Topics(Run.objects.get()).get(6).size == run.edits.get().post_count == left < 4


def test_posts_with_no_words_are_moved_and_their_topic_is_not_split(owner, project):
    texts = ["rain flood river", "goal cup striker", "🙂", "!!"]
    rows = [{"id": n, "text": texts[n % 4], "created_at": f"2024-01-{n + 1:02}T10:00:00Z"} for n in range(12)]
    run = finished_run(owner, import_rows(project, rows), method="time-only", k=2)
    keys = Topics(run).frame["key"]
    move(run, None, keys[2::4].append(keys[3::4]), None)
    assert (Topics(run).get(2).name, Topics(run).get(2).size) == ("no terms", 6)
    assert "too few different posts" in owner.get(run.topic_url(2) + "split/").text
    assert owner.get(run.edits_url + "1/follow/").context["count"] == 0
    move(run, None, keys, None)
    assert [(topic.number, topic.size) for topic in Topics(run)] == [(3, 12)]
    move(run, None, keys, -1)
    for url in (run.get_absolute_url(), run.organise_url, run.posts_url(format="csv")):
        assert owner.get(url).status_code == 200
