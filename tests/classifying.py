"""Classifiers and their labels, made through the same requests as their pages."""

from django.urls import reverse

from tests.building import work_off
from tests.labelling import Desk, new_round, results_url


def pick_hashtags(client, dataset, typed, **form):
    response = client.post(reverse("hashtag_labels", args=[dataset.pk]), {"typed": typed, **form})
    assert response.status_code == 302, response.context["form"].errors
    return dataset.hashtag_labels.first()


def train(client, dataset, gold=1, **form):
    data = {"gold": gold, "method": "rocchio", "vocabulary": "V0", "encoder": "static", **form}
    response = client.post(reverse("classifier_new", args=[dataset.pk]), data)
    assert response.status_code == 302, response.context["form"].errors
    (job,) = work_off()
    assert job.is_done, job.error
    return dataset.classifiers.first()


def apply(client, classifier, dataset, **form):
    url = reverse("classifier_apply", args=[classifier.dataset_id, classifier.pk])
    client.post(url, {"target": dataset.pk, **form})
    for job in work_off():
        assert job.is_done, job.error
    return dataset.model_labels.first()


def coded_sample(client, dataset, skips=0, rule="majority", **form):
    """A gold set from a round whose one coder gives every post its imported label."""
    posts = dataset.current.frame
    names = "\n".join(posts["label"].unique().sort())
    round_ = new_round(client, dataset, [client], labels=names, coders_a_post=1, **form)
    desk = Desk(client, round_)
    truth = dict(round_.items.values_list("slots", "post__label"))
    cards = desk.cards()
    saves = [desk.save(card, status="skipped") for card in cards[:skips]]
    saves += [desk.save(card, truth[card["slot"]]) for card in cards[skips:]]
    assert desk.send(*saves)["refused"] == []
    assert client.post(results_url("freeze", round_), {"name": "Coded", "rule": rule}).status_code == 302
    return dataset.gold_sets.first()
