"""What takes long to build is built once in a run of the tests, by whichever process first needs it."""

import os
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock


def built_once(build):
    """The folder that `build(folder)` filled. Copy from it, and never change it."""
    folder = Path(os.environ["TEST_BUILDS"]) / f"{build.__module__}.{build.__name__}"
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            build(draft := Path(mkdtemp(dir=folder.parent)))
            draft.rename(folder)
    return folder
