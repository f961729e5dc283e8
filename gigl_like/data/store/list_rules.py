"""The business rules of a link model's lists."""

from dataclasses import dataclass, field

import numpy as np

from gigl_like.data.store.arrays import runs


@dataclass(frozen=True)
class ListRules:
    """An excluded pair's source is known by the hash of its id, so that the rule holds for a request's new one too."""

    candidates: np.ndarray | None = None  # The only destinations to list.
    excluded_sources: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))  # Ascending.
    excluded_destinations: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))

    @property
    def is_empty(self) -> bool:
        return self.candidates is None and not len(self.excluded_sources)

    def excluded(self, source_keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each excluded pair of these sources: its source's place among them, and its destination."""
        starts, stops = (self.excluded_sources.searchsorted(source_keys, side) for side in ("left", "right"))
        ptr, places = runs(starts, stops)
        return np.repeat(np.arange(len(source_keys)), np.diff(ptr)), self.excluded_destinations[places]
