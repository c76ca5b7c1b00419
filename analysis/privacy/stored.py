from analysis.privacy.models import Erasure, Mark
from topicsite.stored.registry import Stored, Table, declared, fields
from topicsite.stored.released import mark_with_one_column
from topicsite.stored.shapes import RowKey


def _any_result() -> dict[str, RowKey]:
    results = [(each.table.name, each.model) for each in declared().values() if each.table and each.bin]
    return {table: RowKey(model._meta.label, is_needed=True) for table, model in results}


STORED = [
    Stored(Erasure, fields(code="counts", left_out="post_key author unreached")),
    Stored(
        Mark,
        fields(left_out="erasure", about=_any_result),
        Table("erasure_marks", "The results that an erasure changed.", from_format_1=mark_with_one_column),
    ),
]
