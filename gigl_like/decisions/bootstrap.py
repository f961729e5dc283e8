"""95% intervals of metrics, and of two models' differences, by a bootstrap over entities.

The rows of one entity, such as a customer at several times, rise and fall together. So it is entities that are drawn,
each with all its rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

# From how often each entity was drawn, [entities, resamples], to each metric's values, [resamples].
Statistic = Callable[[np.ndarray], dict[str, np.ndarray]]

LEAST_ENTITIES = 10
_LEAST_RESAMPLES, _MOST_RESAMPLES = 200, 1000
_BUDGET = 20_000_000  # Rows times their cost, over all resamples.
_LEAST_ROWS, _LEAST_RARE_ROWS, _LEAST_KEYS = 5000, 500, 200  # That are resampled, however costly they are.
_VALUES_AT_ONCE = 1 << 20
_LEAST_DEFINED_SHARE = 0.5
# Noise only ever raises it, so the resamples lie above the estimate while the truth lies below.
_BIASED = "ece"


class Resamplable(Protocol):
    @property
    def entities(self) -> np.ndarray:
        """The key of each row's entity."""

    @property
    def cost(self) -> int:
        """That of scoring one resample, in rows of one label."""

    @property
    def rare_rows(self) -> int:
        """How many rows the metrics hang on, such as those of a rare class. With 1, every entity is resampled."""

    def statistic(self, keys: np.ndarray) -> Statistic:
        """For the rows of the entities with these ascending keys."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class _Difference:
    first: Resamplable
    second: Resamplable

    @property
    def entities(self) -> np.ndarray:
        return self.first.entities

    @property
    def cost(self) -> int:
        return max(self.first.cost, self.second.cost)

    @property
    def rare_rows(self) -> int:
        return self.first.rare_rows

    def statistic(self, keys: np.ndarray) -> Statistic:
        of_first, of_second = self.first.statistic(keys), self.second.statistic(keys)

        def differences(counts: np.ndarray) -> dict[str, np.ndarray]:
            first, second = of_first(counts), of_second(counts)
            return {name: second[name] - first[name] for name in first if name in second}

        return differences


def values(rows: Resamplable, keys: np.ndarray | None = None) -> dict[str, float]:
    """The metrics of all rows, or of those of some entities."""
    keys = np.unique(rows.entities) if keys is None else keys
    return {name: float(value[0]) for name, value in rows.statistic(keys)(np.ones((len(keys), 1))).items()}


def intervals(rows: Resamplable) -> dict[str, Estimate]:
    """A metric that is undefined in most resamples has none, and with few entities no metric has one."""
    estimates = _estimates(rows)
    if _BIASED in estimates:
        estimates[_BIASED] = estimates[_BIASED]._replace(low=max(estimates[_BIASED].low, 0))
    return estimates


def differences(first: Resamplable, second: Resamplable) -> dict[str, Estimate]:
    """The second's metrics less the first's. Both have the same rows, and get the same resamples."""
    return _estimates(_Difference(first, second))


def _estimates(rows: Resamplable) -> dict[str, Estimate]:
    keys, random = np.unique(rows.entities), np.random.default_rng(0)
    if len(keys) < LEAST_ENTITIES:
        return {}
    centres = whole = values(rows, keys)
    # Of a large split, a share of the entities is resampled. The spread then shrinks by the root of that share.
    needed = _LEAST_ROWS / len(rows.entities), _LEAST_RARE_ROWS / rows.rare_rows, _LEAST_KEYS / len(keys)
    share = min(max(_BUDGET / _LEAST_RESAMPLES / rows.cost, *needed), 1)
    if share < 1:
        keys = np.sort(random.choice(keys, round(share * len(keys)), replace=False))
        centres = values(rows, keys)
    statistic, cost = rows.statistic(keys), int(share * rows.cost)
    count, step = min(max(_BUDGET // cost, _LEAST_RESAMPLES), _MOST_RESAMPLES), max(_VALUES_AT_ONCE // cost, 4)
    parts = [statistic(_draw(random, len(keys), min(step, count - start))) for start in range(0, count, step)]
    # Percentiles are too narrow for few entities, as a normal interval is beside Student's. This widens them alike.
    tail = special.ndtr(special.stdtrit(len(keys) - 1, 0.025) * np.sqrt(len(keys) / (len(keys) - 1)))
    estimates = {}
    for name, value in whole.items():
        deviations = (np.concatenate([part[name] for part in parts]) - centres[name]) * np.sqrt(share)
        if not np.isfinite(value) or np.isfinite(deviations).mean() < _LEAST_DEFINED_SHARE:
            continue
        down, up = np.quantile(deviations[np.isfinite(deviations)], [tail, 1 - tail]).tolist()
        if name == _BIASED:
            down, up = min(down, -up), max(up, -down)
        estimates[name] = Estimate(value, value + min(down, 0), value + max(up, 0))
    return estimates


def _draw(random: np.random.Generator, entities: int, resamples: int) -> np.ndarray:
    drawn = random.integers(entities, size=(resamples, entities)) * resamples + np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=entities * resamples).reshape(entities, resamples).astype(np.float64)


def places_among(keys: np.ndarray, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose entities are among the keys, and their places there."""
    places = keys.searchsorted(entities).clip(max=len(keys) - 1)
    rows = np.flatnonzero(keys[places] == entities)
    return rows, places[rows]
