"""Refuses a run that cannot fit, before it has taken the machine down with it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
import psutil

from analysis.engine.encoders.catalogue import STATIC
from topicsite.errors import InputError

# From the peaks that benchmarks/memory.py measures.
PROCESS_BYTES = 500e6
BYTES_A_POST = 1_500
BYTES_A_BYTE_OF_TEXT = 5
BYTES_A_POST_AND_TOPIC = 16
BYTES_A_POST_EMBEDDED = 1_200
# A transformer's vectors are wider, and are joined to the static ones.
BYTES_A_POST_BY_TRANSFORMER = 4_000
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def estimated_bytes(posts: int, texts: pl.Series, settings: dict[str, Any]) -> float:
    """The peak of a worker's process, roughly, for so many posts as long as these texts are on average."""
    length = int(texts.str.len_bytes().cast(pl.Int64).sum()) / max(len(texts), 1)
    # A method with an encoder holds no posts-by-topics matrix.
    embedded = BYTES_A_POST_EMBEDDED if settings.get("encoder") == STATIC else BYTES_A_POST_BY_TRANSFORMER
    own = embedded if "encoder" in settings else BYTES_A_POST_AND_TOPIC * settings["k"]
    return PROCESS_BYTES + posts * (BYTES_A_POST + own + BYTES_A_BYTE_OF_TEXT * length)


def machine_bytes() -> float:
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # Not in a container, or in one with no limit.
        return min(total, int(CONTAINER_LIMIT.read_text()))
    return total


def require_memory(posts: int, texts: pl.Series, settings: dict[str, Any]) -> None:
    needed, there = estimated_bytes(posts, texts, settings), machine_bytes()
    if needed > there:
        raise InputError(
            f"A run on {posts:,} posts with these settings needs about {needed / 1e9:,.1f} GB of memory, and "
            f"the machine has {there / 1e9:,.1f} GB. Narrow the posts with a filter, or ask for fewer topics."
        )
