"""The job that fetches the pages of a dataset's commonest links."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from analysis.supervised.links.fetcher import Fetcher, FetchError
from analysis.supervised.links.pages import (
    LINKS_A_FETCH,
    ranked_links,
    require_fetching,
    save_pages,
    stored_pages,
)
from topicsite.jobs.work import Work

AT_ONCE = 4


def perform(work: Work, fetcher: Fetcher | None = None) -> None:
    require_fetching()
    batch, fetch = work.job.linked_pages, (fetcher or Fetcher()).text
    tried = stored_pages(batch.dataset).with_columns(was_tried=True)
    links = ranked_links(batch.dataset.current).join(tried, on="link", how="left", maintain_order="left")
    wanted = links.filter(pl.col("text").is_null()).sort("was_tried", maintain_order=True)
    urls = wanted["url"].head(LINKS_A_FETCH).to_list()

    texts: list[str | None] = []
    failures: Counter[str] = Counter()
    pool = ThreadPoolExecutor(AT_ONCE)
    try:
        for attempt in [pool.submit(fetch, url) for url in urls]:
            work.progress("Fetching pages", len(texts) / len(urls))
            try:
                texts.append(attempt.result())
            except FetchError as error:
                texts.append(None)
                failures[str(error)] += 1
    finally:
        pool.shutdown(cancel_futures=True)

    pages = pl.DataFrame({"url": urls, "text": texts}, schema={"url": pl.String, "text": pl.String})
    batch.file, batch.failures = save_pages(batch, pages), failures.most_common()
    batch.page_count = len(urls) - failures.total()
    with work.finishing():
        batch.save(update_fields=["file", "failures", "page_count"])
