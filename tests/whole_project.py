"""A project with one of everything, made through the site's forms, and a crawl of its pages."""

import html
import json
import re
from collections import deque
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

from django.urls import URLResolver, get_resolver, resolve

from annotation.datasets.sample import sample_posts
from tests.live_judging import filled, live_study, texts_on
from tests.live_labelling import LiveDesk, start_round
from tests.stand_in import first_label

MARKUP = "<img src=x class=injected><i>\"'</script>%{x}\\input{x}"


def marked_up_posts(per_theme=30, lead=""):
    """Sample posts with markup in everything that a user can put there, after the `lead`."""
    rows = [
        {
            **row,
            "text": f"{lead}{row['text']} {MARKUP}",
            "author": lead + row["author"] + MARKUP,
            "label": lead + row["label"] + MARKUP,
            lead + MARKUP: lead + MARKUP + "ab"[number % 2],
        }
        for number, row in enumerate(sample_posts(per_theme=per_theme))
    ]
    return "".join(json.dumps(row) + "\n" for row in rows).encode() + b"{broken " + MARKUP.encode() + b"\n"


class WholeProject:
    """`paths` holds the pages that no link leads to."""

    def __init__(self, owner, posts, file_name, name="", labels=40, k=6, lead=""):
        self.owner, self.name, self.lead = owner, name, lead
        self.project = owner.new_project(f"Study {name}")
        imported = owner.start_import(self.project, posts, file_name)
        self.dataset = re.search(r"/datasets/\d+/", owner.finished(imported, 900))[0]
        owner.post(self.dataset, {"name": f"Posts {name}"})
        self.coder = owner.invite(self.project, f"coder{self.project.split('/')[2]}")
        invitation = owner.post(self.project + "members/", {"role": 1, "note": name}).text
        waiting = owner.post(self.project + "uploads/", files={"file": ("next.jsonl", marked_up_posts())}).url
        made = owner.post(self.project + "tokens/", {"name": f"Script {name}"}).text
        self.token = re.search(r"topicsite_[0-9a-f]+", made)[0]
        self.paths = [
            self.project,
            self.project + "tokens/",
            imported,
            re.search(r"/join/[\w-]+/", invitation)[0],
            urlsplit(waiting).path,
        ]
        self._label(labels)
        self._derive(k)
        self._classify()
        self._judge()
        self._find()
        self._clean()
        self.report()

    def report(self):
        self.owner.post(self.dataset + "report/")
        assert "Download the report" in self.owner.finished(self.dataset + "report/", 1800)

    def _label(self, count):
        names = "\n".join(f"{self.lead}{colour} {self.name}" for colour in ("red", "green", "blue"))
        self.round = start_round(
            self.owner, self.dataset, name=f"{self.lead}Main {self.name}", labels=names, size=count
        )
        for step, visitor in enumerate((self.owner, self.coder)):
            desk = LiveDesk(visitor, self.round)
            while cards := desk.exchange(count=200)["cards"]:
                choices = [place + step * (place % 5 == 0) for place in range(len(cards))]
                saves = [
                    {**desk.save(*each), "note": self.lead + self.name}
                    for each in zip(cards, choices, strict=True)
                ]
                desk.exchange([{**saves[0], "is_flagged": True}, *saves[1:]])
        self.owner.post(self.round + "freeze/", {"name": f"Agreed {self.name}", "rule": "agreed"})

    def open_round_of_all(self, labels, **design):
        """A round of every post, which the coder and a newcomer have only begun. Gives its path."""
        second = self.owner.invite(self.project, f"second{self.project.split('/')[2]}")
        form = self.owner.get(self.dataset + "labelling/rounds/new/").text
        coders = re.findall(r'name="coders" value="(\d+)"[^>]*>\s*(?:coder|second)', form)
        round_ = start_round(self.owner, self.dataset, name="Everything", draw="all", coders=coders, **design)
        for step, visitor in enumerate((self.coder, second)):
            desk = LiveDesk(visitor, round_)
            for start in range(0, labels, 200):
                cards = desk.exchange(count=min(200, labels - start))["cards"]
                saves = [desk.save(card, place + step * (place % 5 == 0)) for place, card in enumerate(cards)]
                desk.exchange([{**saves[0], "is_flagged": True}, *saves[1:]])
        return urlsplit(round_).path

    def _derive(self, k):
        owner, dataset = self.owner, self.dataset
        self.run = self._job(dataset + "runs/new/", method="fusion", encoder="static", k=k, gold=1)
        assert "First" in owner.post(self.run + "organise/", {"name_0": f"{self.lead}First {self.name}"}).text
        key = re.findall(r'name="post" value="(\d+)"', owner.get(self.run + "posts/?topic=0").text)[0]
        assert "similar posts follow" in owner.post(self.run + "move/", {"post": key, "to": 1}).text
        form = {
            "name": f"Trial {self.name}",
            "method": ["nmijf", "kmeans"],
            "k": str(k),
            "seeds": 2,
            "gold": 1,
        }
        self.experiment = self._job(dataset + "experiments/new/", **form)

    def _classify(self):
        owner, dataset = self.owner, self.dataset
        pages = json.dumps({"url": "https://example.org/page", "text": f"A linked page {self.name}"})
        owner.post(dataset + "classifiers/links/", files={"file": ("pages.jsonl", pages.encode())})
        self.classifier = self._job(dataset + "classifiers/new/", method="rocchio", gold=1)
        self.model_labels = self._job(self.classifier + "apply/", target=dataset.split("/")[2])

    def ask_a_model(self, server):
        """For a site in this process, whose settings name the stand-in `server`."""
        owner, prompts = self.owner, self.dataset + "classifiers/prompts/"
        owner.post(prompts + "consent/", {"address": server.address})
        question = re.search(r'<option value="([^"]+)"', owner.get(prompts + "new/").text)[1]
        form = {
            "model": "small",
            "instructions": self.lead + self.name,
            "longest_answer": 9,
            "longest_post": 999,
        }
        self.prompt = self._job(prompts + "new/", question=question, **form)
        server.answer = lambda call: call.post if len(call.post or "") % 2 else first_label(call)
        for purpose in ("trial", "test", "all"):
            self._job(self.prompt + "ask/", purpose=purpose, size=20, cap=10**7, q="the")
        owner.post(self.run + "suggested-names/", {"suggest": ""})
        owner.finished(self.project + "jobs/")

    def teach(self):
        """A teaching round that has given its classifier, and goes on."""
        owner, form = self.owner, self.dataset + "labelling/teaching/new/"
        coder = re.search(r'name="coders" value="(\d+)"[^>]*>\s*coder', owner.get(form).text)[1]
        design = {"size": 10, "seed": 1, "coders": coder, "coders_a_post": 1, "overlap": 100}
        round_ = self._job(form, name="Lessons", labels="wet\ndry", encoder="static", **design)
        desk = LiveDesk(self.coder, round_)
        desk.exchange([desk.save(card, place) for place, card in enumerate(desk.exchange(count=4)["cards"])])
        self._job(round_ + "classifier/")
        self._job(round_ + "more/", count=5)

    def _judge(self):
        owner = self.owner
        self.study, self.link = live_study(
            owner,
            self.dataset,
            2,
            name=f"Judged {self.name}",
            judges_per_post=2,
            instructions=f"Rate {self.name}",
        )
        for number in range(2):
            judge, link = owner.stranger(), f"{self.link}?PROLIFIC_PID=judge{number}"
            judge.get(link)
            page = judge.post(link, {"agrees": "on"}).text
            while texts_on(page):
                page = judge.post(
                    self.link, filled(page, lambda text: ("high", "somewhat", "not")[len(text) % 3])
                ).text
        results = (
            "HITId,AssignmentId,WorkerId,AssignmentStatus,Input.post_id1,Answer.grade\nh,a,w,Approved,1,x\n"
        )
        self.paths += [
            urlsplit(self.link).path,
            urlsplit(
                owner.post(self.study + "exchange/", files={"file": ("batch.csv", results.encode())}).url
            ).path,
        ]
        self._job(self.dataset + "stories/gold/1/0/", action="split", k=2)

    def _clean(self):
        key = re.search(r"/posts/(\d+)/", self.owner.get(self.dataset + "posts/?order=newest").text)[1]
        made = self.owner.post(
            f"{self.dataset}clean/new/?keys={key}", {"reason": f"{self.lead}Junk {self.name}"}
        )
        assert made.url.endswith("/clean/")

    def _find(self):
        query = urlencode({"of": f"topics-{self.run.split('/')[-2]}", "by": "label"})
        assert "✓ Pinned" in self.owner.post(f"{self.dataset}findings/pin/?{query}", {"kind": "shares"}).text

    def _job(self, form_path, **data):
        """Send a form, wait for all that it launched, and give the path that it led to."""
        response = self.owner.post(form_path, data)
        path = urlsplit(response.url).path
        assert path != form_path, re.findall(r'class="errorlist.*?</ul>', response.text)
        jobs = self.owner.finished(self.project + "jobs/", 1800)
        assert "/retry/" not in jobs, re.findall(r"Failed</b>.*", jobs)
        return path


def routes(patterns=None, prefix=""):
    """Every route of the site, with its view."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern.callback


def kind_of(url):
    """Addresses are of one kind if they differ only in their keys and values."""
    parts = urlsplit(url)
    query = parse_qs(parts.query, keep_blank_values=True)
    choosing = ("format", "exhibit", "shape", "file")
    words = sorted(f"{name}={values[0]}" if name in choosing else name for name, values in query.items())
    return resolve(parts.path).route, "&".join(words)


def crawl(visitor, start, follow=lambda url: True):
    """One address of each kind that links, forms and charts lead to, with the response to a GET of it."""
    found, waiting = {}, deque(start)
    while waiting:
        url = waiting.popleft()
        if url.startswith("/static/") or kind_of(url) in found or not follow(url):
            continue
        response = visitor.get(url)
        found[kind_of(url)] = url, response
        if "html" in response.headers.get("Content-Type", ""):
            page = response.text.replace("\\u002f", "/")
            links = map(
                html.unescape, re.findall(r'(?:href|action|hx-get|data-exchange)="([/?][^"#]*)', page)
            )
            charted = re.findall(r'[\[,]"(/datasets/[^"]+)"', page)
            waiting += (urljoin(urlsplit(response.url).path, link) for link in [*links, *charted])
    return found
