"""Compares the scores of new rows with validation's, by the population stability index (PSI) over its deciles."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

_BINS, _LEAST_ROWS = 10, 30
_DRIFTED = 0.1  # The usual mark of a moderate shift.
_CHANCE = 0.001  # Of taking an unchanged population for a drifted one.


def headline_scores(predictions: np.ndarray, positive: int | None) -> np.ndarray:
    """For each row's first label: its amount, its probability of the positive class, or else its highest one.

    `predictions` is [rows, labels], or [rows, labels, classes].
    """
    if predictions.ndim == 2:
        return predictions[:, 0]
    return predictions[:, 0].max(axis=1) if positive is None else predictions[:, 0, positive]


@dataclass(frozen=True)
class ScoreCounts:
    """How some rows' scores fall between `edges`. Those of several parts are added."""

    edges: list[float]
    counts: list[int]
    total: float
    flagged: int

    @classmethod
    def of_validation(cls, scores: np.ndarray, threshold: float | None) -> "ScoreCounts | None":
        """An edge lies midway between two scores, so that rounding cannot move a block of ties across it."""
        if len(scores) < _LEAST_ROWS:
            return None
        distinct = np.unique(scores).astype(np.float64)
        middles = ((distinct[1:] + distinct[:-1]) / 2)[np.diff(distinct) > 1e-6 * np.abs(distinct[1:])]
        places = middles.searchsorted(np.quantile(scores, np.arange(1, _BINS) / _BINS, method="lower"))
        edges = np.unique(middles[places.clip(max=len(middles) - 1)]) if len(middles) else middles
        return cls.of(scores, edges.tolist(), threshold)

    @classmethod
    def of(cls, scores: np.ndarray, edges: list[float], threshold: float | None) -> "ScoreCounts":
        scores = scores.astype(np.float64)
        counts = np.bincount(np.searchsorted(edges, scores), minlength=len(edges) + 1)
        flagged = 0 if threshold is None else int((scores >= threshold).sum())
        return cls(edges, counts.tolist(), float(scores.sum()), flagged)

    def __add__(self, other: "ScoreCounts") -> "ScoreCounts":
        counts = np.add(self.counts, other.counts).tolist()
        return ScoreCounts(self.edges, counts, self.total + other.total, self.flagged + other.flagged)

    @property
    def rows(self) -> int:
        return sum(self.counts)


def drift(today: ScoreCounts, val: ScoreCounts, has_threshold: bool) -> dict[str, Any] | None:
    """None if there are too few rows to tell."""
    if today.rows < _LEAST_ROWS:
        return None
    shares, val_shares = ((np.array(own.counts) + 0.5) / (own.rows + len(own.counts) / 2) for own in (today, val))
    psi = float((shares - val_shares) @ np.log(shares / val_shares))
    # For two samples of one population, PSI is a chi-squared variable times this factor.
    by_chance = special.chdtri(max(len(val.edges), 1), _CHANCE) * (1 / today.rows + 1 / val.rows)
    facts = {"rows": today.rows, "psi": psi, "is_drifted": bool(psi > _DRIFTED + by_chance)}
    facts |= {"mean": today.total / today.rows, "val_mean": val.total / val.rows}
    if has_threshold:
        facts |= {"flag_rate": today.flagged / today.rows, "val_flag_rate": val.flagged / val.rows}
    return facts
