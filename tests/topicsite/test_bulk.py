import pytest

from annotation.datasets.models import DeletionNotice
from topicsite import bulk


@pytest.mark.parametrize("count", [1, 7, bulk.ROWS_A_STATEMENT, 2 * bulk.ROWS_A_STATEMENT + 37])
def test_rows_and_columns_get_their_own_keys_in_order(dataset, count):
    rows = [(dataset.pk, number % 2, str(number)) for number in range(count)]
    names = ("dataset_id", "version", "digest")
    keys = bulk.insert(DeletionNotice, names, rows)
    keys += bulk.insert_columns(DeletionNotice, dict(zip(names, zip(*rows, strict=True), strict=True)))
    stored = DeletionNotice.objects.order_by("pk").values_list("pk", *names)
    assert list(stored) == [(key, *row) for key, row in zip(keys, 2 * rows, strict=True)]
