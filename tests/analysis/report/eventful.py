"""A small dataset to which one of everything has happened, so that its methods have many numbers."""

import polars as pl
from django.urls import reverse

from analysis.runs import editing
from analysis.runs.topics import Topics
from annotation.datasets.sample import sample_rows
from tests.analysis.runs.launched import FUSION, act, finished_experiment, finished_run, hide
from tests.building import import_rows, work_off
from tests.classifying import apply, train
from tests.judging import Guest, make_study
from tests.labelling import Desk, new_round, results_url
from tests.stand_in import stand_in

ROWS = [*sample_rows(per_theme=20)]
LATER = [{"id": f"late{n}", "text": f"A late word on the {n}th storm", "label": "weather"} for n in range(3)]
KNOWN, BLANK = ROWS[:2], [{"id": f"blank{n}", "text": ""} for n in range(4)]


def eventful(project, owner, coder):
    dataset = import_rows(project, [*ROWS, *BLANK])
    dataset = import_rows(project, [*LATER, *KNOWN], dataset)
    owner.post(f"{dataset.get_absolute_url()}clean/new/?q=ticket", {"reason": "Sales"})
    run, gold = _derive(owner, dataset), dataset.gold_sets.get()
    finished_experiment(owner, dataset, method=["kmeans", "nmf"], k="3 7", seeds=2, gold=gold.number)
    round_ = _label(owner, coder, dataset, gold.labels)
    labels = apply(owner, train(owner, dataset, gold.number, seed=13), dataset)
    _ask_a_model(owner, dataset, round_.codebook)
    for source in (f"topics-{run.pk}", f"labels-{labels.pk}"):
        address = reverse("findings_pin", args=[dataset.pk], query={"of": source, "by": "label"})
        owner.post(address, {"kind": "difference"})
    study = make_study(dataset, (([0, 1, 2], [2, 3]), ([4, 5], [6, 7, 8])), judges_per_post=2)
    for _ in range(2):
        Guest(study).finish()
    return dataset


def _derive(owner, dataset):
    finished_run(owner, dataset, method="kmeans")
    run = finished_run(owner, dataset, guides="Weather: storm, flood, rain", k=8, seed=11, **FUSION)
    editing.merge(run, [1, 2])
    editing.move(run, None, Topics(run).get(3).keys[:2], 4, "")
    hide(run, 5)
    act(owner, run, "organise", name_3="Third", name_4="Fourth")
    return run


def _label(owner, coder, dataset, names):
    round_ = new_round(owner, dataset, [owner, coder], labels="\n".join(names), size=60, seed=17)
    truth = dict(round_.items.values_list("slots", "post__label"))
    for client, errs_every in ((owner, 1000), (coder, 5)):
        desk = Desk(client, round_)
        cards = sorted(desk.cards(), key=lambda card: card["slot"])
        given = (names[0] if n % errs_every == 1 else truth[card["slot"]] for n, card in enumerate(cards))
        desk.send(*map(desk.save, cards, given))
    item = owner.get(results_url("adjudicate", round_)).context["item"]
    label = round_.codebook.latest.scheme.asked[0].options[0].id
    owner.post(results_url("adjudicate", round_), {"item": item.pk, "label": label})
    owner.post(results_url("freeze", round_), {"name": "Coded", "rule": "majority"})
    return round_


def _ask_a_model(owner, dataset, codebook):
    truth = dict(dataset.current.frame.select(pl.col("text").str.strip_chars(), "label").rows())
    with stand_in() as server:
        server.answer = lambda call: "weather" if len(call.post) % 4 == 0 else truth[call.post]
        owner.post(reverse("llm_consent", args=[dataset.pk]), {"address": server.address})
        form = {"model": "small", "temperature": 0, "longest_answer": 23, "longest_post": 777}
        question = f"{codebook.pk}-{codebook.latest.scheme.asked[0].id}"
        owner.post(reverse("prompt_new", args=[dataset.pk]), {"question": question, **form})
        for purpose in ("test", "all"):
            address = reverse("prompt_ask", args=[dataset.pk, dataset.prompts.get().pk])
            owner.post(address, {"purpose": purpose, "size": 500, "cap": 10**7})
            assert [job.error for job in work_off()] == [""]
