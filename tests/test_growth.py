"""What a page asks of the database does not grow with the posts."""

from contextlib import contextmanager

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.building import work_off
from tests.in_process import LocalVisitor
from tests.whole_project import WholeProject, crawl, marked_up_posts
from topicsite.projects.membership import first_account_path

STEPS_A_TICK = 100


@contextmanager
def sqlite_ticks():
    """A count of the steps that SQLite takes, which rises with the rows read. PostgreSQL gives none."""
    ticks = []
    watch = getattr(connection.connection, "set_progress_handler", lambda *handler: None)
    watch(lambda: ticks.append(1), STEPS_A_TICK)
    try:
        yield ticks
    finally:
        watch(None, 0)


def costs(owner, per_theme):
    """For each kind of page, its queries and ticks. People do as much work at either size."""
    whole = WholeProject(owner, marked_up_posts(per_theme), "posts.jsonl")
    # Without threads, since chance decides whether the post to adjudicate is a reply, which takes a query.
    round_ = whole.open_round_of_all(labels=40, shown_columns=["author", "time"])

    def is_a_page_of_it(url):
        return url.startswith((whole.project, whole.dataset)) and "format=" not in url

    found, pages = {}, crawl(owner, [round_ + "agreement/", round_, *whole.paths], is_a_page_of_it)
    work_off()  # With many posts, the first look for similar ones queues a job.
    for kind, (url, _) in pages.items():
        with CaptureQueriesContext(connection) as queries, sqlite_ticks() as ticks:
            owner.get(url)
        found[kind] = len(queries), len(ticks)
    return found


def test_ten_times_the_posts_take_no_more_queries_and_no_more_rows(db):
    owner = LocalVisitor().join(first_account_path(), "owner")
    few, many = costs(owner, per_theme=30), costs(owner, per_theme=300)
    both = {kind: (few[kind], many[kind]) for kind in few.keys() & many.keys()}
    assert len(both) > 100
    assert {kind: pair for kind, pair in both.items() if pair[1][0] > pair[0][0]} == {}
    assert {kind: pair for kind, pair in both.items() if pair[1][1] > 2 * pair[0][1] + 20} == {}
