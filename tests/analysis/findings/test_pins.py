from django.urls import reverse

from analysis.findings.models import Pin
from analysis.privacy.erasing import start_erasure
from tests.analysis.report.reading import Downloaded
from tests.analysis.runs.launched import finished_run
from tests.building import work_off


def pin(client, page, kind):
    client.post(page.answers[kind].pin_url, {"kind": kind})


def pinned(client, dataset):
    return client.get(reverse("findings_pinned", args=[dataset.pk])).context["pinned"]


def test_a_pinned_figure_over_time_says_how_many_labels_it_leaves_out(owner, ask, dataset, monkeypatch):
    monkeypatch.setattr("analysis.findings.kinds.over_time.USUAL_PANELS", 2)
    page, labels = ask("findings_time"), len(dataset.gold_sets.get().labels)
    assert f"These 2 of {labels} labels change most." in page.text
    pin(owner, page, next(iter(page.findings)))
    assert f"It shows 2 of the {labels} labels." in Downloaded(owner, dataset).words


def test_the_report_leads_with_each_kind_as_its_page_showed_it(owner, ask, dataset):
    pages = [ask(fixed="house"), ask("findings_words"), ask("findings_response")]
    pages.append(ask("findings_time", date="2023-07-01", event="Monsoon", by="author"))
    sentences = []
    for page in pages:
        for kind, finding in page.findings.items():
            pin(owner, page, kind)
            sentences.append(" ".join(finding.sentence.split()))
    pin(owner, pages[0], "shares")
    assert dataset.pins.count() == 8
    assert ask(fixed="house").text.count("✓ Pinned") == 2

    owner.post(reverse("findings_pinned", args=[dataset.pk]), {"raise": dataset.pins.all()[1].pk})
    sentences[:2] = reversed(sentences[:2])
    report = Downloaded(owner, dataset)
    for number, sentence in enumerate(sentences, 1):
        assert f"Finding {number}. {sentence}" in report.words
    assert report.body.index('id="findings"') < report.body.index('id="data"')
    assert "weighted to one mix of “house”" in report.words
    assert "Construction of confidence limits" in report.words
    assert "/datasets/" not in report.body.replace("\\u002f", "/")


def test_the_brief_keeps_a_findings_warning_and_its_choice_of_posts(owner, ask, dataset):
    pin(owner, ask(q="organic OR subsidy"), "shares")
    finished_run(owner, dataset, method="fusion", encoder="static", k=4)
    for kind in ("difference", "shares"):
        pin(owner, ask(), kind)
    brief = Downloaded(owner, dataset).words.partition("In brief")[2].partition("Finding 1.")[0]
    assert (brief.count("Only posts with"), brief.count("Partly circular")) == (1, 2)


def test_a_pin_follows_edits_and_erasures_says_so_and_waits_in_the_bin(owner, ask, dataset, project):
    run = finished_run(owner, dataset, method="fusion", encoder="static", k=4)
    pin(owner, ask(), "difference")
    pin(owner, ask(by="author", first="author=member0", second="author=member1"), "difference")
    owner.post(run.organise_url, {f"name_{number}": f"Named {number}" for number in range(4)})
    first, _ = pinned(owner, dataset)
    assert "“Named" in first.answer.finding.sentence
    assert not first.has_changed
    assert "“Named" not in ask(of=f"topics-{run.pk}-fitted").findings["difference"].sentence

    start_erasure(project, owner.user, author="member0")
    work_off()
    first, second = pinned(owner, dataset)
    assert (first.has_changed, second.fault) == (True, "One of its groups is gone.")
    assert "member0" not in str(second.pin.options)
    words = Downloaded(owner, dataset).words
    assert "1 pinned finding could no longer be made" in words
    assert "Partly circular" in words
    owner.post(reverse("findings_pinned", args=[dataset.pk]), {"accept": first.pin.pk})
    owner.post(reverse("findings_pinned", args=[dataset.pk]), {"unpin": second.pin.pk})
    assert [each.has_changed for each in pinned(owner, dataset)] == [False]

    owner.post(reverse("bin_run", args=[dataset.pk, run.pk]))
    assert pinned(owner, dataset) == []
    owner.post(f"/bin/run/{run.pk}/")
    assert len(pinned(owner, dataset)) == 1
    owner.post(reverse("bin_run", args=[dataset.pk, run.pk]))
    owner.post(f"/bin/run/{run.pk}/", {"purge": ""})
    work_off()
    assert not Pin.objects.exists()
