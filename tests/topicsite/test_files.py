import io
from pathlib import Path

import numpy as np
import psutil

from analysis.runs.corpora import StoredArrays
from topicsite import files
from topicsite.operations import integrity


def test_one_changed_byte_is_found_in_a_file_that_would_still_load():
    name = files.save("projects/1/uploads", "posts.csv", io.BytesIO(b"text\nhello\n"))
    assert integrity.faults([name]) == {}
    files.local_path(name).write_bytes(b"text\nhallo\n")
    assert integrity.faults([name]) == {name: "damaged"}


def test_nothing_that_was_loaded_keeps_its_file_mapped(dataset, settings):
    StoredArrays(dataset).put("vectors", np.ones(10_000))
    loaded = StoredArrays(dataset).get("vectors"), dataset.current.frame
    assert [len(each) for each in loaded] == [10_000, dataset.current.post_count]
    mapped = [Path(each.path) for each in psutil.Process().memory_maps()]
    assert [path for path in mapped if path.is_relative_to(settings.MEDIA_ROOT)] == []
