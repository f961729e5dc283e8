"""Finds the few times that lie far from all others, such as 2042 for 2024, or 1970 for a time that is not known."""

from collections.abc import Sequence

import numpy as np

from gigl_like.config.dates import YEAR
from gigl_like.data.store.arrays import chunks
from gigl_like.data.tables.database import Database


def usual_range(db: Database, columns: Sequence[np.ndarray]) -> tuple[int, int]:
    """The first and last of all these times that are no strays. With no times, they are 0."""
    if not (count := sum(map(len, columns))):
        return 0, 0
    ordered = np.concatenate(columns, out=db.array(np.int64, count))
    ordered.sort()
    # Up to a tenth of the rows may be very far off. Just a few may be far enough off to move a model's windows.
    ordered = _without_strays(ordered, count // 10, share_of_span=10)
    ordered = _without_strays(ordered, min(count // 10, max(3, count // 200), 100), share_of_span=1 / 16)
    return int(ordered[0]), int(ordered[-1])


def _without_strays(ordered: np.ndarray, most: int, share_of_span: float) -> np.ndarray:
    """Cuts up to `most` times off each end, where a gap parts them from the rest.

    The gap must be wider than this share of the span of the other times, and much wider than any gap among them.
    """
    if not most:
        return ordered
    bulk = ordered[most:-most]
    too_wide = float(YEAR)
    if span := int(bulk[-1] - bulk[0]):
        widest = max(np.diff(bulk[part.start : part.stop + 1]).max() for part in chunks(len(bulk) - 1))
        too_wide = max(3.0 * widest, share_of_span * span)
    early_gaps = np.flatnonzero(np.diff(ordered[: most + 1]) > too_wide)
    late_gaps = np.flatnonzero(np.diff(ordered[-most - 1 :]) > too_wide)
    return ordered[early_gaps.max(initial=-1) + 1 : len(ordered) - most + late_gaps.min(initial=most)]
