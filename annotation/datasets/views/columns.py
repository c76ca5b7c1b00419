"""A dataset's further columns: their types, and the table about authors."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.datasets import authors, columns, uploading
from annotation.datasets.access import dataset_view
from annotation.datasets.blinding import blinding
from annotation.datasets.column_forms import AuthorsForm, TypesForm
from annotation.datasets.column_types import NOTHING
from annotation.datasets.models import Dataset
from annotation.formats import read_table
from annotation.formats.names import NAMES
from topicsite.errors import InputError
from topicsite.projects.access import Request
from topicsite.projects.models import Role

PAGE_SIZE = 100
POSTS_LOOKED_AT = 200
EXAMPLES = 3


@dataset_view()
def column_list(request: Request, dataset: Dataset) -> HttpResponse:
    version, is_join = dataset.current, "join" in request.POST
    page = Paginator(list(columns.columns_of(version).values()), PAGE_SIZE).get_page(request.GET.get("page"))
    types = TypesForm(dataset, list(page), request.POST if request.method == "POST" and not is_join else None)
    joining = AuthorsForm(request.POST, request.FILES) if is_join else AuthorsForm()
    if types.is_valid():
        types.save()
        messages.success(request, "The columns are saved.")
        return redirect(request.get_full_path())
    if joining.is_valid() and _join(request, dataset, joining):
        return redirect("columns", dataset.pk)
    if version.extra_columns:
        blinding.record_look(request.user, dataset)
    some = version.frame.select("key", "author").gather_every(version.post_count // POSTS_LOOKED_AT + 1)
    rows = []
    for fields, cells in zip(types.rows(), columns.cells_of(version, some, list(page)), strict=True):
        written = cells.drop_nulls().unique(maintain_order=True)
        unread = written.filter(fields.column.typed(written).is_null() & ~written.is_in(NOTHING))
        rows.append((fields, written.head(EXAMPLES).to_list(), unread.head(1).to_list()))
    return render(request, "datasets/columns.html", {"rows": rows, "page": page, "joining": joining})


def _join(request: Request, dataset: Dataset, form: AuthorsForm) -> bool:
    given = form.cleaned_data
    try:
        with uploading.local_copy(given["file"]) as path:
            table = read_table(path, NAMES["author"], header=True)
        joined = authors.join(dataset, table, given["author_column"], given["columns"])
    except InputError as error:
        form.add_error(None, str(error))
        return False
    messages.success(
        request,
        f"Joined by “{joined.column}”. It covers {joined.authors_found:,} "
        f"of the dataset's {joined.authors:,} authors.",
    )
    return True


@dataset_view(Role.OWNER)
@require_POST
def remove_authors(request: Request, dataset: Dataset) -> HttpResponse:
    authors.remove(dataset)
    return redirect("columns", dataset.pk)
