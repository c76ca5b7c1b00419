"""The page of posts behind a number: any set of a dataset's posts, to search, page through and download."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from django.core.paginator import Paginator
from django.http import Http404, HttpResponseBase
from django.utils.text import Truncator

from annotation.datasets.blinding import blinding
from annotation.datasets.categories import Categories, Each
from annotation.datasets.column_types import ColumnType
from annotation.datasets.columns import Column, columns_of, values_of
from annotation.datasets.exporting import keeps_types, post_batches
from annotation.datasets.history import as_of
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Post, Version
from annotation.datasets.selection import Selection
from topicsite.exhibits.downloads import download
from topicsite.exhibits.page import render_exhibits
from topicsite.exhibits.table import Cell
from topicsite.projects.access import Request

PAGE_SIZE = 30
ROW = "__row"
ENDS = {
    ColumnType.NUMBER: ("lowest first", "highest first"),
    ColumnType.DATE: ("earliest first", "latest first"),
}


def browse(
    request: Request,
    version: Version,
    title: str,
    chosen: pl.DataFrame | None = None,
    template: str = "datasets/browse.html",
    shows_excluded: bool = False,
    **context: Any,
) -> HttpResponseBase:
    """`chosen` has a `key` column and sets the order; its other columns show beside each post.

    Excluded posts are left out, unless the page `shows_excluded` or the address asks for them.
    """
    selection = Selection(version, request.GET, request.user)
    is_blind = blinding.blinding_round(request.user, version.dataset) is not None
    if chosen is None:
        rows = pl.DataFrame({ROW: np.flatnonzero(selection.matches)})
    else:
        found = rows_of(version, chosen["key"])
        rows = chosen.with_columns(pl.Series(ROW, found)).drop("key")
        rows = rows.filter(np.append(selection.matches, False)[found])
    is_excluded = selection.excluded.mask[rows[ROW].to_numpy()] & (not shows_excluded)
    # Which posts were excluded as a topic would tell a blinded coder of that topic.
    asks_for_excluded = request.GET.get("excluded") == "shown" and not is_blind
    if not asks_for_excluded:
        rows = rows.filter(~is_excluded)
    elif is_excluded.any():
        rows = rows.with_columns(is_excluded=is_excluded)
    sortable = {} if is_blind else columns_of(version)
    rows, sorted_by = _in_order(rows, version, request.GET.get("order", ""), sortable)
    if sorted_by:
        blinding.record_look(request.user, version.dataset)
    if "format" in request.GET and "exhibit" not in request.GET and selection.form.is_valid():
        if not is_blind and (version.profile["labelled"] or columns_of(version)):
            blinding.record_look(request.user, version.dataset)
        batches = post_batches(version, rows[ROW], rows.drop(ROW), is_blind, is_typed=keeps_types(request))
        return download(request, f"{version.dataset.name} {title}", batches)

    page = Paginator(range(len(rows)), PAGE_SIZE).get_page(request.GET.get("page"))
    shown = rows.slice((page.number - 1) * PAGE_SIZE, PAGE_SIZE)
    posts = posts_by_key(version, version.frame["key"].gather(shown[ROW]))
    if not is_blind and any(post.label for post in posts):
        blinding.record_look(request.user, version.dataset)
    facts = [
        {_in_words(name): Cell(value) for name, value in row.items() if name != ROW and value is not None}
        for row in shown.drop("is_excluded", strict=False).to_dicts()
    ]
    for own, row in zip(facts, shown[ROW], strict=True):
        own |= {"": Cell("excluded")} if asks_for_excluded and selection.excluded.mask[row] else {}
    for column in [*sorted_by, *(each for each in selection.compared if not each.is_built_in)]:
        for own, value in zip(facts, values_of(version, column).gather(shown[ROW]), strict=True):
            own |= (
                {}
                if value is None
                else {column.name: Cell(value if isinstance(value, int) else _brief(value))}
            )
    not_kept = {*selection.form.fields, "since_time", "before_time", "page", "order"}
    own_context = {
        "title": title,
        "selection": selection,
        "kept": [
            (name, value) for name, values in request.GET.lists() if name not in not_kept for value in values
        ],
        "orders": _orders(sortable, is_chosen=chosen is not None),
        "excluded_count": int(is_excluded.sum()),
        "asks_for_excluded": asks_for_excluded,
        "can_exclude": chosen is None and selection.filter and not is_blind,
        "page": page,
        "posts": list(zip(posts, facts, strict=True)),
        "shows_labels": not is_blind,
        "is_blind": is_blind,
    }
    # A name that the caller uses too raises, where `|` would quietly replace it.
    return render_exhibits(request, template, dict(**context, **own_context))


def _orders(sortable: dict[str, Column], is_chosen: bool) -> list[tuple[str, str]]:
    first = [("", "As listed"), ("oldest", "Oldest first")] if is_chosen else [("", "Oldest first")]
    return [*first, ("newest", "Newest first")] + [
        (f"{way}:{name}", f"{name}, {words}")
        for name, column in sortable.items()
        for way, words in zip(("up", "down"), ENDS.get(column.type, ("A to Z", "Z to A")), strict=True)
    ]


def _in_order(
    rows: pl.DataFrame, version: Version, order: str, sortable: dict[str, Column]
) -> tuple[pl.DataFrame, list[Column]]:
    """With the column that orders them, if one does. Posts with no value come last either way."""
    way, _, name = order.partition(":")
    if order in ("oldest", "newest"):
        is_undated = version.frame["created_at"].gather(rows[ROW]).is_null()
        return rows.sort(is_undated, ROW, descending=[False, order == "newest"]), []
    if way not in ("up", "down") or name not in sortable:
        return rows, []
    values = values_of(version, sortable[name]).gather(rows[ROW])
    if sortable[name].type not in ENDS:
        values = values.cast(pl.String).str.to_lowercase()
    return rows.sort(values, descending=way == "down", nulls_last=True, maintain_order=True), [sortable[name]]


def _brief(value: object) -> str:
    return Truncator(str(value).removesuffix("+00:00").removesuffix(" 00:00:00")).chars(80)


def number_asked(request: Request, name: str, count: int = 10**18) -> int | None:
    """A number under `count` from the query, or None where the query has none."""
    if (asked := request.GET.get(name, "")) == "":
        return None
    if not asked.isdecimal() or int(asked[:30]) >= count:
        raise Http404
    return int(asked)


def category_asked(request: Request, categories: Categories[Each], name: str = "") -> Each | None:
    number = number_asked(request, name or categories.noun, categories.count)
    return None if number is None else categories.get(number)


def _in_words(column: str) -> str:
    """A coder's column ends with a colon, so their name stays as it is."""
    return column.replace("_", " ") if column.isidentifier() else column


def posts_by_key(version: Version, keys: Iterable[int]) -> list[Post]:
    wanted = [int(key) for key in keys]
    found = Post.objects.in_bulk(wanted)
    return as_of([found[key] for key in wanted], version.number)
