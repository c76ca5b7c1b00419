"""Each number in a report's methods, worked out from what is stored by code of its own."""

import re
from collections import Counter, defaultdict
from importlib import metadata

import numpy as np
import polars as pl
from nltk.metrics.agreement import AnnotationTask
from sklearn.metrics import cohen_kappa_score, confusion_matrix, f1_score
from statsmodels.stats.inter_rater import cohens_kappa

from analysis.engine.evaluation import bootstrap
from analysis.engine.summaries.selectors import SAMPLE_SIZE
from analysis.report.chapters.quoting import QUOTED
from annotation.judging.models import Judgment
from annotation.labelling.models import Label, Verdict
from tests.analysis.report.eventful import BLANK, KNOWN, eventful
from tests.analysis.report.reading import Downloaded, words_of
from topicsite import files

CITED_YEAR = r"(?<=[a-zä.] )\(?(19\d\d|20[0-2]\d)(?=\))"
# Parts of a method's definition or name, which no project changes.
FIXED = ("95 % interval", "at most 0.05", "reached 1 were", "gains 3 for a highly and 1 for", "F1", "V0")


def test_each_number_in_the_methods_is_the_stored_one(project, owner, coder):
    dataset = eventful(project, owner, coder)
    body = Downloaded(owner, dataset).body
    methods = words_of(body[body.index('<div class="methods">') : body.index('<h3 id="references"')])
    stored = Stored(dataset)

    unsaid = []
    for chapter in (data, experiment, run, labelling, gold_sets, classifier, language_model, findings, rest):
        for claim in chapter(stored):
            whole = rf"(?<![\d.,]){re.escape(claim)}(?!\d)"
            methods, times = re.subn(whole, "…", methods)
            if not times:
                unsaid.append(claim)
    assert unsaid == []

    unchecked = re.sub("|".join([CITED_YEAR, *map(re.escape, FIXED)]), "…", methods)
    assert re.findall(r".{0,40}\d.{0,20}", unchecked) == []


class Stored:
    def __init__(self, dataset):
        self.dataset, self.posts = dataset, dataset.posts.all()
        self.version = f"version {dataset.versions.count()}"
        self.kept = self.posts.exclude(text__icontains="ticket")
        self.count, self.excluded = self.kept.count(), self.posts.count() - self.kept.count()
        self.run = dataset.runs.get(method="fusion")
        self.round = dataset.rounds.get()
        self.imported, self.coded = dataset.gold_sets.order_by("number")[dataset.gold_sets.count() - 2 :]
        self.classifier = dataset.classifiers.get()
        self.names = {each.id: each.name for each in self.round.codebook.latest.scheme.asked[0].options}
        self.votes = defaultdict(dict)
        for label in Label.objects.filter(item__round=self.round).order_by("coder", "pk"):
            self.votes[label.item.post_id][label.coder_id] = self.names[label.value[0]]
        self.decided = {each.item.post_id: self.names[each.value[0]] for each in Verdict.objects.all()}


def authors_of(posts):
    return posts.exclude(author="").values("author").distinct().count()


def day(moment):
    return f"{moment.day} {moment:%b %Y}"


def kappa_with_interval(pairs):
    found = cohens_kappa(confusion_matrix(*zip(*pairs, strict=True)))
    return found.kappa, found.kappa_low, found.kappa_upp


def data(stored):
    posts = stored.posts
    times = sorted(posts.exclude(created_at=None).values_list("created_at", flat=True))
    span = " to ".join(f"{day(each)}, {each:%H:%M} UTC" for each in (times[0], times[-1]))
    yield f"{stored.version.title()} of the dataset holds {len(posts)} posts by {authors_of(posts)} authors"
    yield f"from {span}. Posts with no time: {len(posts) - len(times)}."
    endings = (f"could not use {len(BLANK)} rows", f"skipped {len(KNOWN)} that")
    for number, (upload, ending) in enumerate(
        zip(stored.dataset.uploads.order_by("pk"), endings, strict=True)
    ):
        added = posts.filter(version=number + 1).count()
        yield f"on {day(upload.created_at)} (JSON table) added {added}, {ending}"
    yield f"{stored.excluded} of the posts were excluded"
    yield f"which leaves {stored.count}."


def experiment(stored):
    launched = stored.dataset.experiments.get()
    runs, labels = launched.runs.all(), len(stored.imported.classes)
    ks, seeds = (sorted({each.settings[name] for each in runs}) for name in ("k", "seed"))
    yield f"Experiment {launched.pk} ran each method with k = {ks[0]}, {ks[1]}"
    yield f"the seeds {seeds[0]}, {seeds[1]}, on {stored.version}, less {stored.excluded} then excluded"
    yield f"{runs.filter(job__state='done').count()} of {len(runs)} runs finished"
    yield f"show k = {min(ks, key=lambda k: abs(k - labels))},"
    yield f"on {stored.kept.exclude(label='').count()} posts of gold {stored.imported.number}."
    yield f"from {bootstrap.DRAWS} bootstrap draws that"


def run(stored):
    fitted, edits = stored.run, stored.run.edits.all()
    first = pl.DataFrame(files.load_arrays(fitted.file, "key", "topic"))
    moved = files.load_frame(edits.get(kind="move").file)
    kinds, sizes = Counter(edit.kind for edit in edits), Counter(first["topic"])
    changed = sizes[2] + len(moved)  # Topic 2 was merged into topic 1.
    topics, guides = fitted.topics.exclude(number=2), len(fitted.settings["guides"])
    title = f"{fitted.pk}: Fusion with {guides} guide, k = {fitted.settings['k']}"
    yield f"Run {title} has {len(topics)} topics, repaired from {fitted.topics.count()},"
    yield f"for {len(first)} posts of {stored.version}, less {stored.excluded} then excluded"
    yield f"topics (seed {fitted.settings['seed']})"
    yield f"specified {guides} of its topics"
    yield f"{kinds['hide']} topic was hidden"
    yield f"form {len({each.theme for each in topics.exclude(number=5)})} themes"
    hid = f"{kinds['hide']} edit that hid topics"
    yield f"with {kinds['merge']} merge of topics, {kinds['move']} move of posts by hand and {hid}."
    yield f"gave {changed} posts ({100 * changed / len(first):.1f} %) another topic; {len(moved)} were moved"
    yield f"{guides + 2} topics were given a name"
    yield f"on {len(first.join(stored.coded.frame, on='key'))} posts of gold {stored.coded.number}."
    yield f"Topics of run {title}"


def labelling(stored):
    items, votes = stored.round.items.count(), stored.votes
    pairs = [tuple(each.values()) for each in votes.values() if len(each) == 2]
    given = Counter(coder for each in votes.values() for coder in each)
    yield f"about {items} distinct texts of {stored.version}, less {stored.excluded} posts then excluded"
    yield f"sample (seed {stored.round.design['seed']})"
    yield f"{100 * len(pairs) // items} % of them were to have {len(given)} coders"
    yield "Coder 1 labelled {}; Coder 2 labelled {}".format(*given.values())
    yield f"by version {stored.round.codebook.versions.get().number} of"
    yield f"{len(votes)} texts were labelled, {len(pairs)} of them by two"
    yield "was {:.3f} (95 % interval {:.3f} to {:.3f})".format(*kappa_with_interval(pairs))
    triples = [(coder, post, name) for post, each in votes.items() for coder, name in each.items()]
    yield f"was {AnnotationTask(triples).alpha():.3f}. This kappa"
    differing = sum(one != other for one, other in pairs)
    yield f"differed on {differing} finished texts, of which {len(stored.decided)} was"
    yield "adjudicated, by Coder 2"


def gold_sets(stored):
    for gold in (stored.imported, stored.coded):
        frozen = f"Gold {gold.number}: {gold.name} was frozen on {day(gold.created_at)}"
        labels = gold.frame.n_unique("label")
        yield f"{frozen}, with {labels} labels on {len(gold.frame)} posts of {stored.version}."


def classifier(stored):
    trained, level = stored.classifier, stored.classifier.levels.get()
    training, test = (level.frame.filter(is_test=side) for side in (False, True))
    yield f"Classifier {trained.pk}: Rocchio"
    yield f"The gold posts of {stored.version} were split by time"
    yield f"newest {100 * trained.test_share:.0f} % for the test (seed {trained.seed})"
    yield f"Gold {level.gold.number} gave {len(training)} training and {len(test)} test posts"
    yield f"F1 was {f1_score(test['gold'], test['predicted'], average='macro'):.3f}"
    yield f"cover the {len(level.applied.get().frame)} posts of {stored.version}"
    yield f"leave out {stored.excluded} excluded posts"


def language_model(stored):
    prompt = stored.dataset.prompts.get()
    test, applied = prompt.askings.get(purpose="test"), prompt.askings.get(purpose="all")
    labelled = len(applied.labels.frame.filter(pl.col("place") >= 0))
    yield f"given {stored.count} of the {len(stored.posts)} posts of {stored.version}"
    yield f"and labelled {labelled}."
    yield f"by small, prompt {prompt.number}"
    yield f"served as {applied.served_as}"
    yield f"by prompt {prompt.number}, made from version {prompt.codebook_version.number} of"
    yield f"temperature {prompt.temperature:g}, at most {prompt.longest_answer} tokens"
    yield f"first {prompt.longest_post} characters"

    replies = prompt.replies.filter(post__in=test.keys)
    said = {each.post_id: stored.names[each.value] for each in replies.filter(fault="")}
    votes = {key: list(stored.votes[key].values()) for key in test.keys}
    settled = {key: one for key, (one, other) in votes.items() if one == other} | stored.decided
    pairs = [(said[key], settled[key]) for key in votes if key in settled]
    yield f"Prompt {prompt.number} was tested on {len(votes)} coded texts"
    yield f"left {len(votes) - len(said)} unanswered"
    yield "was {:.3f} (95 % interval {:.2f} to {:.2f}".format(*kappa_with_interval(pairs))
    yield f"n = {len(pairs)}, without {len(votes) - len(pairs)} unsettled"
    by_coder = np.array(list(votes.values())).T
    singly = sorted(cohen_kappa_score([said[key] for key in votes], own) for own in by_coder)
    yield "single coders {:.3f} to {:.3f}".format(*singly)
    yield f"texts was {cohen_kappa_score(*by_coder):.3f} (n = {len(votes)})"
    yield f"this question: {stored.dataset.prompts.count()}; tested: {len({test.prompt})}."


def findings(stored):
    clusters = authors_of(stored.kept) + stored.kept.filter(author="").count()
    yield f"counts {stored.count} posts of {stored.version}, in {clusters} clusters by author"
    for number in range(stored.dataset.pins.count()):
        yield f"Finding {number + 1} rests"


def rest(stored):
    yield f"quotes up to {QUOTED} posts"
    yield f"a random {SAMPLE_SIZE:,} (seed 0)"
    study = stored.dataset.studies.get()
    judges, items = study.judges.all(), study.items.all()
    yield f"of {len(study.systems)} systems for {study.stories.count()} stories"
    yield f"into {items.filter(gold='').count()} posts, each to be graded by {study.judges_per_post} judges"
    yield f"{len(judges)} judges (by link: {len(judges)}) gave the {Judgment.objects.count()} judgments"
    yield f"known answer: {items.exclude(gold='').count()}."
    yield f"Judges rejected: {judges.exclude(rejected_at=None).count()}."
    yield f"over the {study.stories.count()} scored stories"
    yield f"Topicsite {metadata.version('topicsite')} made"
    yield f"not shown: {stored.dataset.runs.filter(experiment=None).count() - 1} run"
