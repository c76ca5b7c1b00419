"""Real corpora and oracles, which are kept beside the checkout and never in it."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(name):
    """The path of a file under ../shared; skips the calling test where it is missing."""
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is missing")
    return path
