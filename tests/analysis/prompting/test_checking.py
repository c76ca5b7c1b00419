"""A language model against people."""

from copy import deepcopy

import polars as pl
import pytest
from django.urls import reverse
from sklearn.metrics import cohen_kappa_score

from analysis.bundle.rerunning import rerun
from analysis.prompting.models import Reply
from analysis.supervised.samples import coded_sample as sample_of
from annotation.labelling.models import Coder
from tests.analysis.report.reading import Downloaded
from tests.building import import_rows
from tests.classifying import coded_sample
from tests.labelling import Desk, new_round


def texts_of(dataset, keys):
    return dataset.current.frame.filter(pl.col("key").is_in(keys))["text"].to_list()


def test_a_trial_has_both_kappas_its_disagreements_and_the_cost_of_the_rest(bench, server, dataset, coder):
    round_ = new_round(bench.client, dataset, [bench.client, coder], labels=bench.labels, draw="all")
    text_of, truth = dict(round_.items.values_list("slots", "post__text")), server.truth
    second = {text: "weather" if len(text) % 4 == 0 else label for text, label in truth.items()}
    model = {
        text: ("football", "Hmm")[len(text) % 2] if len(text) % 3 == 0 else truth[text] for text in truth
    }
    for client, given in ((bench.client, truth), (coder, second)):
        desk = Desk(client, round_)
        while cards := desk.cards():
            desk.send(*(desk.save(card, given[text_of[card["slot"]]]) for card in cards))
    server.answer = lambda call: model[call.post]
    prompt = bench.write()
    trial = bench.ask(prompt, size=500)

    def kappa(first, other, texts):
        return pytest.approx(
            cohen_kappa_score([first[each] for each in texts], [other[each] for each in texts])
        )

    tried = texts_of(dataset, trial.keys)
    agreed = [text for text in tried if truth[text] == second[text]]
    assert trial.figures["people"][:2] == [kappa(truth, second, tried), len(tried)]
    assert trial.figures["model"][:2] == [kappa(model, truth, agreed), len(agreed)]
    assert kappa(model, second, tried) in [value for value, *_ in trial.figures["coders"]]
    listed = bench.client.get(reverse("prompt_posts", args=[dataset.pk, prompt.pk]), {"only": "differing"})
    assert {post.text for post, _ in listed.context["posts"]} == {t for t in agreed if model[t] != truth[t]}

    cost = bench.client.get(prompt.get_absolute_url()).context["all"]["cost"]
    assert cost.texts == len(truth) - len(tried)
    assert (cost.tokens_in, cost.tokens_out) == pytest.approx((50 * cost.texts, 2 * cost.texts), rel=0.1)
    assert bench.ask(prompt, "all", cap=cost.cap).labels
    assert Coder.objects.count() == 2


def test_the_reported_figure_comes_from_texts_that_cannot_have_improved_the_prompt(bench, server, dataset):
    first = bench.write()
    assert bench.write() == first
    tried = bench.ask(first, size=500).keys
    kept = bench.ask(first, "test", size=500).keys
    assert sorted(texts_of(dataset, tried + kept)) == sorted(server.truth)

    text_of = dict(dataset.current.frame["key", "text"].rows())
    # To quote a retweet is to quote its original too.
    quoted = max((text_of[key] for key in kept), key=lambda text: text.startswith("RT "))
    second = bench.write(instructions=f"Such as: {quoted} (a hard one)")
    test = bench.ask(second, "test", size=500)
    assert test.keys == [key for key in kept if text_of[key] not in quoted]
    page = bench.client.get(second.get_absolute_url())
    assert "shown" not in page.context
    assert "2 prompts have been tested" in page.text

    applied = bench.ask(second, "all").labels
    assert set(texts_of(dataset, applied.frame.filter(~pl.col("trained"))["key"].to_list())) == set(
        texts_of(dataset, test.keys)
    )
    report = Downloaded(bench.client, dataset).body
    for words in ("small (served as small-2027)", "temperature 0", "(a hard one)", "2; tested: 2"):
        assert words in report
    assert f"tested on {len(test.keys)} coded texts" in report
    assert bench.ask(bench.write(instructions="Third"), "test") is None


def test_the_texts_that_improved_a_prompt_stand_only_for_themselves_in_its_shares(bench, dataset):
    gold = coded_sample(bench.client, dataset, size=40)
    tried = bench.ask(bench.write(), size=8).keys
    labels = bench.ask(bench.write(instructions="Better"), "all").labels.categories
    sample = sample_of(labels, gold, {name: place for place, name in enumerate(gold.labels)})
    seen = labels.frame.filter(pl.col("key").is_in(tried))["text"].to_list()
    drawn = dict(gold.frame.join(labels.frame, on="key")["text", "probability"].rows())
    assert len(seen) == 8
    for text, chance in zip(sample.text, sample.probability, strict=True):
        assert chance == 1 if text in seen or drawn[text] == 1 else chance < drawn[text]


def test_a_rerun_checks_the_labels_against_the_stored_answers(bench, server, dataset):
    asking = bench.ask(bench.write(), "all", q="the")
    assert {call.post for call in server.calls} < server.truth.keys()
    assert [each.verdict for each in rerun(dataset.project)] == ["match"]
    Reply.objects.filter(pk=asking.prompt.replies.first().pk).update(fault="outside")
    assert [each.verdict for each in rerun(dataset.project)] == ["differ"]


def test_a_later_version_asks_only_for_its_new_texts_and_goes_by_todays_names(bench, server, dataset):
    prompt = bench.write()
    bench.ask(prompt, "all")
    old = dataset.current.frame["text"][0]
    import_rows(dataset.project, [{"id": "a", "text": old}, {"id": "b", "text": "Quite new"}], dataset)
    content = deepcopy(prompt.codebook_version.content)
    for option in content["questions"][0]["options"]:
        option["name"] = option["name"].upper()
    prompt.codebook_version.codebook.versions.create(number=2, content=content)
    server.calls.clear()
    applied = bench.ask(prompt, "all").labels
    assert [call.post for call in server.calls] == ["Quite new"]
    assert applied.labelled_count == dataset.posts.count()
    assert set(applied.labels) == set(bench.labels.upper().split("\n"))


def test_several_ticked_labels_are_named_as_a_gold_set_names_them(bench, server):
    bench.post("codebook_new", name="Themes", labels=bench.labels)
    version = bench.dataset.project.codebooks.get().latest
    version.content["questions"][0]["kind"] = "multiple"
    version.save()
    first, second, *_ = bench.labels.split("\n")
    server.answer = lambda call: ("(none)", f"{second}, {first}")[len(call.post) % 2]
    assert bench.ask(bench.write(), "all").labels.labels == ["(none)", f"{first}|{second}"]
