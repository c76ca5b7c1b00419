"""Every form of the site, sent twice."""

import inspect
import re
import secrets
from copy import deepcopy
from urllib.parse import urljoin, urlsplit

import lxml.html
from django.apps import apps
from django.db import transaction
from django.urls import resolve

from tests.analysis.bundle.test_importing import FORMAT_1
from tests.in_process import LocalVisitor
from tests.live_site import PASSWORD
from tests.stand_in import stand_in
from tests.test_access import addresses
from tests.whole_project import WholeProject, marked_up_posts
from topicsite.projects.membership import first_account_path

# These answer with no redirect. One only shows a link, and the other has a token for each save.
NOT_REDIRECTING = {"accounts", "label_exchange"}
# What a user types into the forms that do not work as they open, and that WholeProject does not send.
TYPED = {
    "login": {"username": "owner", "password": PASSWORD},
    "password_change": {"old_password": PASSWORD, "new_password1": "pw " * 5, "new_password2": "pw " * 5},
    "password_reset": {"new_password1": PASSWORD, "new_password2": PASSWORD},
    "codebook_new": {"name": "Another", "labels": "yes\nno"},
    "label_import": {"file": ("labels.csv", b"id,coder,label\nlinking,A,red\nlinking,B,blue\n")},
    "model_labels_import": {"file": ("out.csv", b"id,topic\nlinking,0\n"), "source": "LDA", "origin": "k=1"},
    "bundle_import": {"file": ("bundle.zip", FORMAT_1)},
    "labels_by_codebook": {"encoder": "static"},
    "erase": {"author": "nobody"},
    "study_judge": {"agrees": "on"},
    "run_exclude": {"reason": "Junk"},
    "story_search": {"action": "story", "description": "All of it"},
    "story_topic": {"action": "story", "description": "A topic"},
}


def route_of(url):
    return resolve(urlsplit(url).path)


def row_counts():
    return {model: model.objects.count() for model in apps.get_models() if model.__name__ != "Attempts"}


class DoubleClicker(LocalVisitor):
    """Sends each form twice, as a browser does that drops the first answer."""

    def __init__(self, accepted):
        super().__init__()
        self.accepted = accepted

    def stranger(self):
        return DoubleClicker(self.accepted)

    def post(self, path, data=None, json=None, files=None, allow_redirects=True):
        if json is not None:
            return super().post(path, json=json)
        form = {**(data or {}), "csrfmiddlewaretoken": secrets.token_hex(32)}
        cookies = deepcopy(self.client.cookies)
        first = super().post(path, form, files=files, allow_redirects=False)
        self.client.cookies, rows = cookies, row_counts()
        second = super().post(path, form, files=files, allow_redirects=False)
        target = first.headers.get("Location")
        assert (second.status_code, second.headers.get("Location")) == (first.status_code, target), path
        assert row_counts() == rows, path
        if not target:
            return second
        self.accepted.add(route_of(path).url_name)
        return self.get(urljoin(path, target)) if allow_redirects else second


def buttons_on(response):
    """The address and the fields that each button of a page's forms would send."""
    if "html" not in response.headers.get("Content-Type", "") or not response.text:
        return
    for form in lxml.html.fromstring(response.text).xpath('//form[@method="post"]'):
        fields = {}
        for name, value in form.form_values():
            fields.setdefault(name, []).append(value)
        for button in form.xpath('.//button[not(@type="button")]'):
            address = urljoin(response.url, button.get("formaction") or form.get("action"))
            pressed = {button.get("name"): button.get("value", "")} if button.get("name") else {}
            yield address, fields | pressed


def test_every_form_is_acted_on_once_when_it_is_sent_twice(db, settings):
    settings.FETCH_LINKS = True  # the job is queued, and never run
    accepted = set()
    owner = DoubleClicker(accepted).join(first_account_path(), "owner")
    linking = b'{"id": "linking", "text": "Read https://example.org/page", "label": "news"}\n'
    whole = WholeProject(owner, linking + marked_up_posts(), "posts.jsonl")
    with stand_in() as server:
        whole.ask_a_model(server)
    owner.post(whole.project + "bundles/", {"form": "full"})
    more = owner.post(
        whole.dataset + "add/", files={"file": ("more.csv", b"text\nOne for the run to take\n")}
    )
    owner.finished(owner.post(more.url, {"start": "", "name": "Posts"}).url)
    owner.post(whole.dataset + "classifiers/hashtags/", {"typed": "#commute #storm"})
    whole.paths.append(whole.experiment + "?gold=3")
    found = addresses(whole, lambda url: not re.search("exhibit=|format=(?!csv)", url)).values()
    whole.teach()

    sendings = [sending for _, response in found for sending in buttons_on(response)]
    # Some forms show only in a state that this project is not in.
    sendings += [(url, {}) for url, _ in found if "POST" in inspect.getsource(route_of(url).func)]

    for url, fields in sendings:
        name = route_of(url).url_name
        if name not in accepted | NOT_REDIRECTING:
            typed = TYPED.get(name, {})
            files = {"file": typed["file"]} if "file" in typed else None
            cookies = deepcopy(owner.client.cookies)
            with transaction.atomic():
                owner.post(url, fields | typed, files=files, allow_redirects=False)
                transaction.set_rollback(True)
            owner.client.cookies = cookies

    never_accepted = {route_of(url).url_name for url, _ in sendings} - accepted - NOT_REDIRECTING
    assert not never_accepted, f"Add what these forms need to TYPED: {', '.join(sorted(never_accepted))}"
