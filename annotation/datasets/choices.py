"""The choices of a dataset's last import, for the next one to start from."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from annotation.datasets.models import Dataset
from annotation.formats import ReadOptions, Report
from annotation.formats.decoding import TextFile
from annotation.formats.previewing import preview_tables
from annotation.formats.sources import find_sources
from topicsite.errors import InputError
from topicsite.jobs.models import State

IMPORTS_ASKED = 20


def remembered(dataset: Dataset, paths: list[Path]) -> ReadOptions:
    """Corrections hold for the layout that they were made for, and so do a sheet and a header row."""
    done = dataset.uploads.filter(job__kind="import", job__state=State.DONE).order_by("-pk")
    earlier = [ReadOptions(**options) for options in done.values_list("options", flat=True)[:IMPORTS_ASKED]]
    if not earlier:
        return ReadOptions()
    corrections = {layout: each for old in reversed(earlier) for layout, each in old.corrections.items()}
    general = replace(
        earlier[0], corrections=corrections, columns={}, header_row=None, sheet=None, encoding=None
    )
    particular = [
        replace(general, columns=old.columns, header_row=_line(old), sheet=old.sheet, encoding=old.encoding)
        for old in earlier
    ]
    for number, options in enumerate(particular):
        if options != general and options not in particular[:number]:
            with suppress(InputError):
                if options.encoding and _are_unicode(paths):
                    options.encoding = None
                layouts = {table.layout for table in preview_tables(paths, options)}
                if layouts and (layouts <= corrections.keys() or options.columns):
                    return options
    return general


def _line(options: ReadOptions) -> int | None:
    """A header row that goes by a file's name says nothing of another file."""
    return None if isinstance(options.header_row, dict) else options.header_row


def _are_unicode(paths: list[Path]) -> bool:
    """Those name their own encoding, in effect, and an earlier file's would garble them."""
    with suppress(InputError):
        source = next(iter(find_sources(paths[0], Report())))
        return TextFile(source, ReadOptions(), Report()).encoding.startswith("utf")
    return False
