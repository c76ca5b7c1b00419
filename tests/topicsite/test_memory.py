import tempfile
from collections import OrderedDict
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from topicsite import memory
from topicsite.errors import InputError
from topicsite.tables import apart


@pytest.fixture
def made(monkeypatch):
    """Under a budget of a megabyte. Gives the sizes that were worked out, and a function that keeps them."""
    monkeypatch.setattr(memory, "BYTES_KEPT", 10**6)
    monkeypatch.setattr(memory._Shelf, "used_at", OrderedDict())
    monkeypatch.setattr(memory._Shelf, "total", 0)
    sizes = []
    return sizes, lambda size: sizes.append(size) or SimpleNamespace(parts=[np.zeros(size, np.uint8)])


@pytest.mark.parametrize(("seconds", "again"), [(0, [400_001]), (10**9, [])])
def test_functions_share_one_budget_which_only_what_is_in_use_overdraws(made, monkeypatch, seconds, again):
    monkeypatch.setattr(memory, "IN_USE_SECONDS", seconds)
    sizes, make = made
    first, second = memory.kept(9)(make), memory.kept(9)(make)
    for function, size in [(first, 0), (first, 1), (first, 0), (second, 2), (first, 0), (first, 1)]:
        function(400_000 + size)
    assert sizes == [400_000, 400_001, 400_002, *again]


def test_a_result_larger_than_the_budget_is_kept_and_so_many_entries_at_most(made):
    sizes, make = made
    function = memory.kept(2)(make)
    for size in (10**7, 1, 10**7, 2, 10**7, 1):
        function(size)
    assert sizes == [10**7, 1, 2, 1]


def test_a_long_job_forgets_only_what_is_larger_than_its_share(made):
    sizes, make = made
    function = memory.kept(2)(make)
    for _ in range(2):
        function(10**7), function(1000)
        memory.forget_the_largest()
    assert sizes == [10**7, 1000, 10**7]


def test_a_large_workbook_is_written_by_another_process_which_can_refuse_it(monkeypatch):
    monkeypatch.setattr(apart, "FEW_CELLS", 3)
    monkeypatch.setattr(apart, "write", None)
    batches = [pl.DataFrame({"text": [f"=é{number}"], "n": [number]}) for number in range(12)]
    with tempfile.TemporaryFile() as file:
        apart.write_workbook(batches, file)
        file.seek(0)
        rows = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False).to_python()
        assert rows == [["text", "n"], *([f"=é{number}", number] for number in range(12))]
        with pytest.raises(InputError, match="“text” has a longer one"):
            apart.write_workbook([*batches, pl.DataFrame({"text": ["x" * 40_000], "n": [0]})], file)
