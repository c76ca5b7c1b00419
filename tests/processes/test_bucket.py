import random
import runpy
import tracemalloc
import zlib
from contextlib import contextmanager

from django.core.files.storage import default_storage
from django.urls import reverse

from analysis.bundle.models import Form
from analysis.bundle.writing import start_bundle
from topicsite import files
from topicsite import settings as product_settings

MB = 1 << 20
# boto3 holds up to ten parts of 8 MB, whatever the size.
SIZE = 256 * MB


@contextmanager
def holding_under(most):
    tracemalloc.start()
    try:
        yield
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < most


def test_a_large_file_is_stored_read_and_downloaded_in_parts(
    project, owner, bucket, settings, monkeypatch, tmp_path
):
    for name, value in bucket.items():
        monkeypatch.setenv(name, value)
    for name, value in runpy.run_path(product_settings.__file__).items():
        if name.startswith(("AWS_", "STORAGES")):
            setattr(settings, name, value)
    settings.FILE_COPIES = tmp_path / "copies"
    assert not default_storage.exists("nothing")  # which loads the libraries

    with (tmp_path / "large").open("wb+") as large:
        large.writelines(random.Random(seed).randbytes(1024) * 1024 for seed in range(SIZE // MB))
        with holding_under(SIZE / 2):
            name = files.save(f"{project.folder}/bundles", "bundle.zip", large)
    assert not any(settings.MEDIA_ROOT.iterdir())

    bundle = start_bundle(project, owner.user, Form.FULL, [])
    project.bundles.update(file=name)
    checksum = 0
    with holding_under(SIZE / 2):
        for block in owner.get(reverse("bundle_download", args=[project.pk, bundle.pk])).streaming_content:
            checksum = zlib.crc32(block, checksum)
    assert f"{checksum:08x}" == files.checksum_in(name)
    assert (settings.FILE_COPIES / name).stat().st_size == SIZE
