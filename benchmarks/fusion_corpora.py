"""What Fusion's benchmarks share."""

from pathlib import Path

import numpy as np
import polars as pl


class FolderCache:
    """Keeps embeddings between fits."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def get(self, name: str) -> np.ndarray | None:
        file = self.folder / f"{name}.npy"
        return np.load(file) if file.exists() else None

    def put(self, name: str, array: np.ndarray) -> None:
        np.save(self.folder / f"{name}.npy", array)


def some_posts(table: pl.DataFrame, count: int) -> pl.DataFrame:
    return table[np.random.default_rng(0).permutation(len(table))[:count]]
