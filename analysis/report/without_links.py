"""The site's exhibits, less whatever leads back into the site."""

from dataclasses import replace

from topicsite.exhibits.chart import Chart
from topicsite.exhibits.page import Exhibit
from topicsite.exhibits.table import Cell, Table


def without_links(*exhibits: Exhibit | None) -> list[Exhibit]:
    return [_chart(each) if isinstance(each, Chart) else _table(each) for each in exhibits if each]


def _chart(chart: Chart) -> Chart:
    chart.figure.update_traces(customdata=None)
    return replace(chart, on_click="")


def _table(table: Table) -> Table:
    cells = table.cells
    kept = [i for i in range(len(table.columns)) if not (cells and all(_is_link(row[i]) for row in cells))]
    return replace(
        table,
        on_click="",
        columns=[table.columns[i] for i in kept],
        rows=[[replace(row[i], url="") for i in kept] for row in cells],
    )


def _is_link(cell: Cell) -> bool:
    return bool(cell.url and cell.text) and cell.value is None
