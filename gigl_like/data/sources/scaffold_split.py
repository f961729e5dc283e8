"""Splits molecules so that those with one scaffold stay together, near the shares that were asked for."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.data.store.arrays import TEST, TRAIN, VAL

_NEAR = 4 / 3  # The ratio of a split's size to what was asked, or its inverse.
_TOO_FAR = 2
_SLACK = 2  # In molecules, so that a small table is not held to a ratio.


def by_scaffold(config: Config, scaffolds: pa.Array, originals: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The arrays have, for each molecule: its scaffold, the first molecule that is the same, and its row.

    This is MoleculeNet's split wherever that comes near the shares, so that scores can be compared with published ones.
    """
    shares, asked = config.pb.dataset_config.split.scaffold, np.zeros(3)
    asked[[TRAIN, VAL, TEST]] = np.array([1 - shares.val - shares.test, shares.val, shares.test]) * len(rows)
    groups = pc.dictionary_encode(scaffolds).indices.to_numpy()
    split = _largest_first(groups, rows, asked)
    if _is_within(_NEAR, split, asked):
        return split
    # Molecules with no ring have no scaffold to share, so each can be a group.
    has_no_ring = pc.equal(scaffolds, "").to_numpy(zero_copy_only=False)
    groups = np.unique(np.where(has_no_ring, -1 - originals, groups), return_inverse=True)[1]
    split = _smallest_held_out(groups, asked)
    if not _is_within(_TOO_FAR, split, asked):
        largest = groups == np.bincount(groups).argmax()
        sizes = np.bincount(split, minlength=3)
        raise config.error(
            "dataset_config.split.scaffold",
            f"{largest.sum():,} of {len(rows):,} molecules have the scaffold "
            f"{quote(scaffolds[largest.argmax()].as_py())}, so whole scaffolds give {sizes[TRAIN]:,} for training, "
            f"{sizes[VAL]:,} for validation and {sizes[TEST]:,} for test. Use split.hash, or ask for those shares.",
        )
    return split


def _largest_first(groups: np.ndarray, rows: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Fills training, then validation, then test. Of equal groups, the one that begins later goes first."""
    sizes = np.bincount(groups)
    first_rows = np.full(len(sizes), rows.max())
    np.minimum.at(first_rows, groups, rows)
    split, train, val = np.full(len(sizes), TEST, np.int8), 0, 0
    room = asked + 1e-6  # The shares are decimals that a float only comes near.
    for group in np.lexsort((first_rows, sizes))[::-1]:
        if train + sizes[group] <= room[TRAIN]:
            split[group], train = TRAIN, train + sizes[group]
        elif train + val + sizes[group] <= room[TRAIN] + room[VAL]:
            split[group], val = VAL, val + sizes[group]
    return split[groups]


def _smallest_held_out(groups: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Deals the smallest groups to whichever of test and validation is emptier. The largest always trains."""
    sizes = np.bincount(groups)
    shuffled = np.random.RandomState(0).permutation(len(sizes))  # A table is often sorted by its label.
    split, held = np.full(len(sizes), TRAIN, np.int8), {code: 0 for code in (TEST, VAL) if asked[code]}
    for group in np.lexsort((shuffled, sizes))[:-1]:
        wanting = [code for code, size in held.items() if not size or size + sizes[group] / 2 < asked[code]]
        if not wanting:
            break
        split[group] = emptiest = min(wanting, key=lambda code: held[code] / asked[code])
        held[emptiest] += sizes[group]
    return split[groups]


def _is_within(ratio: float, split: np.ndarray, asked: np.ndarray) -> bool:
    sizes = np.bincount(split, minlength=3)
    return bool(sizes[TRAIN] and ((sizes + _SLACK >= asked / ratio) & (sizes - _SLACK <= asked * ratio)).all())
