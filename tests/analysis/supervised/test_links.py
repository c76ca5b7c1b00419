"""Every request here goes to a server that the test has started on loopback."""

import gzip
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from analysis.supervised.links import fetching
from analysis.supervised.links.addresses import is_public
from analysis.supervised.links.fetcher import Fetcher, FetchError
from analysis.supervised.links.pages import stored_pages
from tests.building import import_rows, work_off
from tests.classifying import pick_hashtags, train
from topicsite.jobs import lifecycle
from topicsite.jobs.kinds import RUNS
from topicsite.jobs.work import Work

ARTICLE = "The river rose overnight, and the café by the bridge was flooded. " * 6
PAGE = f"<html><body><nav>Menu</nav><script>code()</script><article><p>{ARTICLE}</p></article></body></html>"


class Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        kind, _, rest = self.path[1:].partition("/")
        with suppress(OSError):
            match kind:
                case "to":
                    self.answer(302, Location=rest)
                case "loop":
                    self.answer(302, Location="/loop")
                case "missing":
                    self.answer(404)
                case "picture":
                    self.answer(200, b"GIF89a", **{"Content-Type": "image/gif"})
                case "large":
                    self.answer(200, b" " * 3_000_000)
                case "packed":
                    self.answer(200, gzip.compress(b" " * 3_000_000), **{"Content-Encoding": "gzip"})
                case "blank":
                    self.answer(200, b"<html></html>")
                case "drip":
                    self.wfile.write(
                        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n" + b"\r\n" * (rest == "body")
                    )
                    for _ in range(1000):
                        self.wfile.write(b"x")
                        time.sleep(0.02)
                case _:
                    self.answer(200, PAGE.encode())

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "text/html", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *words):
        pass


@pytest.fixture
def start_server():
    servers = []

    def start():
        server = ThreadingHTTPServer(("127.0.0.1", 0), Pages)
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start_server):
    return start_server()


def only(server, **limits):
    return Fetcher(lambda *where: where == server.server_address, **{"seconds_between": 0, **limits})


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1"])
def test_the_rule_admits_the_web_ports_of_a_public_address(address):
    assert [is_public(address, port) for port in (80, 443, 22, 6379)] == [True, True, False, False]


NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16
    192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fc00::1 fd00:ec2::254 ff0e::1
    ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: 2001::1 2001:db8::1 2130706433 localhost
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_the_rule_refuses_every_other_address(address):
    assert not is_public(address, 80)


def test_it_follows_a_redirect_and_keeps_only_the_pages_main_text(server):
    assert only(server).text(f"{server.url}/to//page") == ARTICLE.strip()


def test_the_usual_rule_never_reaches_a_local_server(server):
    with pytest.raises(FetchError, match="Not a public"):
        Fetcher().text(server.url)
    assert server.asked == []


def test_a_redirect_is_held_to_the_rule_too(server, start_server):
    other = start_server()
    with pytest.raises(FetchError, match="Not a public"):
        only(server).text(f"{server.url}/to/{other.url}/page")
    assert other.asked == []


def test_the_rule_is_asked_again_once_connected(server):
    answers = iter([True, False])
    with pytest.raises(FetchError, match="Not a public"):
        Fetcher(lambda *where: where == server.server_address and next(answers)).text(server.url)
    assert server.asked == []


def test_a_redirect_to_another_scheme_is_refused(server, tmp_path):
    (tmp_path / "page.html").write_text(PAGE)
    for target in ((tmp_path / "page.html").as_uri(), server.url.replace("http", "ftp")):
        with pytest.raises(FetchError, match="Not an http"):
            only(server).text(f"{server.url}/to/{target}")


def test_a_proxy_in_the_environment_is_not_used(server, start_server, monkeypatch):
    proxy = start_server()
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    only(server).text(server.url)
    assert (server.asked, proxy.asked) == (["/"], [])


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("loop", "Redirects too often"),
        ("missing", "status 404"),
        ("picture", "Not a web page"),
        ("large", "Too large"),
        ("packed", "Too large"),
        ("blank", "no text"),
    ],
)
def test_a_page_that_cannot_be_used_names_the_cause(server, path, cause):
    with pytest.raises(FetchError, match=cause):
        only(server).text(f"{server.url}/{path}")


@pytest.mark.parametrize("part", ["headers", "body"])
def test_a_server_that_drips_is_cut_off(server, part):
    started = time.monotonic()
    with pytest.raises(FetchError, match="too long"):
        only(server, most_seconds=0.3).text(f"{server.url}/drip/{part}")
    assert time.monotonic() - started < 15  # It would drip for 20 s.


def test_requests_to_one_host_keep_their_distance(server):
    started = time.monotonic()
    only(server, seconds_between=0.3).text(f"{server.url}/to//page")
    assert time.monotonic() - started >= 0.3


@pytest.fixture
def linking(project, server):
    paths = ("page", "page", "missing")
    return import_rows(project, [{"text": f"see {n} {server.url}/{path}"} for n, path in enumerate(paths)])


def test_fetching_is_off_until_the_administrator_turns_it_on(analyst, linking):
    page = analyst.post(reverse("linked_pages_fetch", args=[linking.pk]), follow=True)
    assert "Fetching is off" in page.text
    assert not linking.linked_pages.exists()


def test_fetching_names_the_extra_that_it_needs(analyst, linking, settings, monkeypatch):
    settings.FETCH_LINKS = True
    monkeypatch.setitem(sys.modules, "trafilatura", None)
    page = analyst.post(reverse("linked_pages_fetch", args=[linking.pk]), follow=True)
    assert "needs the extra “links”" in page.text
    assert not linking.linked_pages.exists()


def test_a_queued_fetch_stops_if_fetching_is_turned_off(analyst, linking, settings):
    settings.FETCH_LINKS = True
    analyst.post(reverse("linked_pages_fetch", args=[linking.pk]))
    settings.FETCH_LINKS = False
    assert "Fetching is off" in work_off()[0].error


def test_a_fetch_stores_each_page_once_and_counts_the_failures(analyst, linking, server, settings):
    settings.FETCH_LINKS = True
    for _ in range(2):
        analyst.post(reverse("linked_pages_fetch", args=[linking.pk]))
        fetching.perform(Work(lifecycle.claim(RUNS, "test")), only(server))
    assert sorted(server.asked) == ["/missing", "/missing", "/page"]
    assert stored_pages(linking)["text"].to_list() == [ARTICLE.strip(), None]
    assert "status 404: 1" in analyst.get(reverse("linked_pages", args=[linking.pk])).text


def upload(client, dataset, table):
    file = SimpleUploadedFile("pages.csv", table.encode())
    return client.post(reverse("linked_pages", args=[dataset.pk]), {"file": file}, follow=True)


@pytest.fixture
def bare_links(analyst, project):
    """Posts that say nothing of their hashtag's topic."""
    rows = [{"text": f"look{n // 2} https://a.test/{n} #{('rain', 'bus')[n % 2]}"} for n in range(40)]
    dataset = import_rows(project, rows)
    pick_hashtags(analyst, dataset, "#rain #bus")
    return dataset


@pytest.mark.parametrize("method", ["rocchio", "linear"])
def test_uploaded_pages_are_compared_with_the_posts_alone(analyst, bare_links, method):
    lines = [f"http://A.test/{n}/;{('storm and flood', 'tram and train')[n % 2]}" for n in range(40)]
    assert "the text of 40 is here" in upload(analyst, bare_links, "\n".join(["URL;Text", *lines])).text
    classifier = train(analyst, bare_links, method=method, compares_links=True, test_percent=50)
    alone, linked = analyst.get(classifier.get_absolute_url()).context["links"].data["Micro F1"]
    assert (alone, linked) == (0.5, 1)


def test_a_linked_page_is_masked_like_the_post(analyst, bare_links):
    lines = [f"https://a.test/{n},about #{('Rain', 'Bus')[n % 2]}" for n in range(40)]
    upload(analyst, bare_links, "\n".join(["url,text", *lines]))
    results = train(analyst, bare_links, compares_links=True).levels.get().results
    assert (results["posts_with_a_page"], results["with_links"]["micro"][2]) == (40, 0.5)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("name,age\nAnn,3\n", "needs the columns url and text"),
        ("url,text\nhttps://b.test/,hi\n", "No row has"),
    ],
)
def test_a_table_that_cannot_be_used_names_the_cause(analyst, bare_links, table, cause):
    assert cause in upload(analyst, bare_links, table).text
    assert not bare_links.linked_pages.exists()
