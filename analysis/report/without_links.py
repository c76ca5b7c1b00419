"""The site's exhibits, less whatever leads back into the site."""

import re
from dataclasses import replace

from topicsite.exhibits.chart import Chart
from topicsite.exhibits.page import Exhibit
from topicsite.exhibits.table import Cell, Table

# A sentence that sends the reader to another page. A legend still takes clicks in a file.
INVITATION = re.compile(r"(?:^|(?<=\.) )(?:Click|Choose) (?!the legend)[^.]*\.")


def without_links(*exhibits: Exhibit | None) -> list[Exhibit]:
    return [_chart(each) if isinstance(each, Chart) else _table(each) for each in exhibits if each]


def _chart(chart: Chart) -> Chart:
    chart.figure.update_traces(customdata=None)
    return replace(chart, how_to_read=INVITATION.sub("", chart.how_to_read))


def _table(table: Table) -> Table:
    cells = table.cells
    kept = [i for i in range(len(table.columns)) if not (cells and all(_is_link(row[i]) for row in cells))]
    return replace(
        table,
        how_to_read=INVITATION.sub("", table.how_to_read),
        columns=[table.columns[i] for i in kept],
        rows=[[replace(row[i], url="") for i in kept] for row in cells],
    )


def _is_link(cell: Cell) -> bool:
    return bool(cell.url and cell.text) and cell.value is None
