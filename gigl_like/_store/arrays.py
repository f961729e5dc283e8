"""The store's files: one array in each, named within a folder."""

from pathlib import Path
from typing import Any

import numpy as np

SPLITS = ("train", "val", "test")
# A split's code is its place in SPLITS. What is known in one split is known in the later ones too.
TRAIN, VAL, TEST, NO_SPLIT = 0, 1, 2, -1
ALWAYS = -(2**62)  # The time of what has none.


def create_array(folder: Path, name: str, dtype: Any, *shape: int) -> np.ndarray:
    """A new array of zeros, backed by its file."""
    folder.mkdir(exist_ok=True)
    return np.lib.format.open_memmap(folder / f"{name}.npy", "w+", dtype, tuple(map(int, shape)))


def save_array(folder: Path, name: str, array: np.ndarray) -> None:
    folder.mkdir(exist_ok=True)
    np.save(folder / f"{name}.npy", array)


def map_array(folder: Path, name: str) -> np.ndarray:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))


def map_if_there(folder: Path, name: str) -> np.ndarray | None:
    return map_array(folder, name) if (folder / f"{name}.npy").exists() else None
