"""Linear models of labels, whose penalties and scales are chosen on validation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from gigl_like.estimators.inputs.labels import LabelVectors
from gigl_like.estimators.inputs.paths import Path

_PENALTIES = (0.001, 0.01, 0.1, 1, 10, 100)  # Times the mean squared length of a training row.


@dataclass
class Candidate:
    """One way to give a row a score for each class or amount. A score of 0 stands for the training mean."""

    method: str
    path: Path = ()
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    scale: float = 1.0
    weight: float = 0.0
    variant: int = 0  # It tells apart those with one method and path.

    @property
    def name(self) -> tuple[str, Path, int]:
        return self.method, self.path, self.variant


@dataclass(frozen=True)
class Outputs:
    vectors: LabelVectors
    prior: np.ndarray  # The training mean of each output.

    def centred(self, totals: np.ndarray) -> np.ndarray:
        """Scores, from sums of label vectors."""
        return np.nan_to_num(self.vectors.means(totals) - self.prior).astype(np.float32)

    def of(self, scores: np.ndarray, scale: float) -> np.ndarray:
        """[rows, outputs]: probabilities, or standardised amounts."""
        if not self.vectors.are_classes:
            return self.prior + scale * scores
        return self._shares(self.prior * np.exp((scale * scores.astype(np.float64)).clip(-200, 200)))

    def sharpened(self, outputs: np.ndarray, power: float) -> np.ndarray:
        """A mean of several candidates' probabilities is less sure than it should be."""
        return self._shares(outputs**power) if self.vectors.are_classes else outputs

    def _shares(self, odds: np.ndarray) -> np.ndarray:
        label_of = self.vectors.label_of
        return odds / (odds @ (label_of[:, None] == label_of))


@dataclass(frozen=True)
class Validation:
    outputs: Outputs
    truth: np.ndarray  # The label vectors of its rows.
    row_weights: np.ndarray | None = None
    # The penalties, by their models' names. One that is given is not chosen again, and those that are chosen are added.
    penalties: dict[str, float] = field(default_factory=dict)

    def penalty(self, name: str, options: Iterable[float], scores_with: Callable[[float], np.ndarray]) -> float:
        if name not in self.penalties:
            self.penalties[name] = min(options, key=lambda option: self.best_scale(scores_with(option))[0])
        return self.penalties[name]

    def loss(self, outputs: np.ndarray) -> float:
        """The squared error, which for probabilities is the Brier score."""
        vectors = self.outputs.vectors
        truth, is_known = np.hsplit(self.truth, [vectors.num_outputs])
        errors = np.square(outputs - truth) * is_known[:, vectors.label_of]
        return float((errors if self.row_weights is None else errors * self.row_weights[:, None]).mean())

    def best_scale(self, scores: np.ndarray) -> tuple[float, float]:
        """The least loss, and the factor on the scores that gives it."""
        factors = np.linspace(0.1, 1.5, 15)
        if self.outputs.vectors.are_classes:
            factors = np.geomspace(0.1, 8, 14) / (float(scores.std()) + 1e-12)
        return min((self.loss(self.outputs.of(scores, factor)), float(factor)) for factor in factors)

    def ridge(
        self,
        name: str,
        x: np.ndarray,
        y: np.ndarray,
        row_weights: np.ndarray | None,
        val_x: np.ndarray,
        val_offset: np.ndarray | float = 0.0,
    ) -> dict[str, np.ndarray]:
        """`weights` and `bias`, for the centred labels `y`. On validation, the scores are added to `val_offset`."""
        centre = x.mean(axis=0, dtype=np.float64)
        if row_weights is not None and row_weights.any():
            centre = np.average(x, axis=0, weights=row_weights.astype(np.float64))
        x, val_x = x - centre, val_x - centre
        if row_weights is not None:
            x, y = x * np.sqrt(row_weights)[:, None], y * np.sqrt(row_weights)[:, None]
        if len(x) < x.shape[1]:
            values, vectors = np.linalg.eigh(x @ x.T)
            basis, projected = x.T @ vectors, vectors.T @ y
        else:
            values, basis = np.linalg.eigh(x.T @ x)
            projected = basis.T @ (x.T @ y)
        unit = values.sum() / len(x) + 1e-12
        trials = {penalty: basis @ (projected / (values + penalty * unit)[:, None]) for penalty in _PENALTIES}
        weights = trials[self.penalty(name, trials, lambda penalty: val_offset + val_x @ trials[penalty])]
        return {"weights": weights, "bias": -centre @ weights}
