import json

import pytest

from annotation.formats import ReadOptions, Report, read_posts


@pytest.fixture
def save(tmp_path):
    """Writes text, bytes or JSON records to a file."""

    def save(content, name="posts.csv"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """The posts and the report of a file with this content."""

    def read(content, name="posts.csv", context=False, **options):
        report = Report()
        return list(read_posts(save(content, name), ReadOptions(**options), report, context=context)), report

    return read
