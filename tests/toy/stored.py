from tests.toy.models import Shortlist
from topicsite import files
from topicsite.stored.registry import Bin, Stored, Table, fields
from topicsite.stored.shapes import KEY_COLUMN, NOTE, Frame


def _forget(shortlist, erasure):
    if (left := erasure.left(shortlist, files.load_frame(shortlist.file))) is not None:
        erasure.update(shortlist, file=left, post_count=len(left))


STORED = [
    Stored(
        Shortlist,
        fields(remark=NOTE, file=Frame(key=KEY_COLUMN)),
        Table("shortlists", "Posts that someone liked.", job="shortlist"),
        Bin("shortlist", "shortlist", "shortlists/<int:shortlist_id>/"),
        forget=_forget,
    )
]
