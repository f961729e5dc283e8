"""Compares the scores of new rows with validation's, by the population stability index (PSI) over its quantiles."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

_QUANTILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_NARROWEST = 0.2  # Of the bins, in standard deviations.
_LEAST_ROWS = 30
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
        """Most rows of a rare event score nearly 0. Bins there would be so narrow that any change looked like drift."""
        if len(scores) < _LEAST_ROWS:
            return None
        distinct, width = np.unique(scores).astype(np.float64), _NARROWEST * float(scores.std(dtype=np.float64))
        edges = [float(distinct[0])]
        for place in distinct.searchsorted(np.quantile(scores, _QUANTILES, method="lower")):
            # Midway between two scores, so that rounding cannot move a block of ties across it.
            if place + 1 < len(distinct) and (edge := float(distinct[place : place + 2].mean())) > edges[-1] + width:
                edges.append(edge)
        return cls.of(scores, edges[1:], threshold)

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
