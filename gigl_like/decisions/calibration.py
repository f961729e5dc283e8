"""Rescales probabilities so that they mean what they say.

Two classes get Platt's scaling, a slope and a shift of the log odds, which keeps the order of the rows. More classes
get a temperature, which keeps the order of a row's classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from gigl_like.inference.metrics.label import row_losses

_FOLDS = 5
# With fewer rows outside the commonest class, a gain on held-out folds is mostly luck.
_LEAST_MINORITY = 20
_MOST_VALUES = 1 << 19  # Of one label's probabilities, that are fitted on.
_SLOPES = (0.02, 50)
_TINY = float(np.finfo(np.float32).tiny)
_NEARLY_ONE = 1 - 2.0**-25  # Between 1 and the float32 below it.
# A steep slope would round the highest probabilities to a float32 of 1. They would tie, and a small budget could flag
# none of them. So log odds above this one, a probability of 0.9999, grow only by their logarithm.
_SURE = 9.0


@dataclass(frozen=True)
class Scaling:
    """That of one label. `positive` is None if it has more than two classes."""

    positive: int | None
    slope: float
    shift: float = 0.0

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        """[rows, classes], in float64. Classes that only pad a label's own stay at 0."""
        if self.positive is None:
            return special.softmax(self.slope * _logs(probabilities), axis=1) * (probabilities > 0)
        log_odds = self.slope * _log_odds(probabilities[:, self.positive]) + self.shift
        eased = log_odds.clip(max=_SURE) + np.log1p((log_odds - _SURE).clip(min=0))
        return _from_log_odds(eased, self.positive, probabilities.shape)

    def inverse(self, probabilities: np.ndarray) -> np.ndarray:
        if self.positive is None:
            return Scaling(None, 1 / self.slope)(probabilities)
        eased = _log_odds(probabilities[:, self.positive])
        log_odds = eased.clip(max=_SURE) + np.expm1((eased - _SURE).clip(min=0))
        return _from_log_odds((log_odds - self.shift) / self.slope, self.positive, probabilities.shape)


def calibrated(probabilities: np.ndarray, scalings: Sequence[Scaling | None]) -> np.ndarray:
    """In the shape that they were given in. There is an entry of `scalings` for each label."""
    by_label = probabilities.reshape(len(probabilities), len(scalings), probabilities.shape[-1]).astype(np.float32)
    for column, scaling in enumerate(scalings):
        if scaling:
            by_label[:, column] = scaling(by_label[:, column])
    return by_label.reshape(probabilities.shape)


def scaling_if_it_helps(
    probabilities: np.ndarray, truth: np.ndarray, positive: int | None, entities: np.ndarray, weights: np.ndarray
) -> Scaling | None:
    """For one label's rows. It is judged by cross-validation, in which an entity's rows stay together."""
    usable = np.flatnonzero(
        (truth >= 0) & (truth < (probabilities.shape[1] if positive is None else 2)) & (weights > 0)
    )
    usable = usable[:: len(usable) * probabilities.shape[1] // _MOST_VALUES + 1]
    probabilities, truth, weights = probabilities[usable], truth[usable], weights[usable]
    folds = entities[usable] % np.uint64(_FOLDS)
    if len(truth) - np.bincount(truth).max(initial=0) < _LEAST_MINORITY or len(np.unique(folds)) < 2:
        return None
    held_out = np.empty(probabilities.shape)
    for fold in np.unique(folds):
        fits = folds != fold
        held_out[~fits] = _fit(probabilities[fits], truth[fits], positive, weights[fits])(probabilities[~fits])
    before, after = (weights @ row_losses(own, truth, positive)["log_loss"] for own in (probabilities, held_out))
    return _fit(probabilities, truth, positive, weights) if after < before else None


def _fit(probabilities: np.ndarray, truth: np.ndarray, positive: int | None, weights: np.ndarray) -> Scaling:
    """The labels are softened by one row's worth, so that rows which are all ranked rightly give no certainty."""
    shares = weights / weights.sum()
    if positive is None:
        logs, softness = _logs(probabilities), 1 / (len(truth) + 2)
        is_possible = probabilities > 0
        of_truth, of_any = logs[np.arange(len(truth)), truth], (logs * is_possible).sum(1) / is_possible.sum(1)
        wanted = shares @ ((1 - softness) * of_truth + softness * of_any)

        def log_loss(slope: float) -> float:
            return shares @ special.logsumexp(slope * logs, axis=1) - slope * wanted

        return Scaling(None, float(optimize.minimize_scalar(log_loss, bounds=_SLOPES).x))
    log_odds, is_positive = _log_odds(probabilities[:, positive]), truth == positive
    targets = np.where(is_positive, 1 - 1 / (is_positive.sum() + 2), 1 / ((~is_positive).sum() + 2))

    def loss_and_gradient(slope_and_shift: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = slope_and_shift[0] * log_odds + slope_and_shift[1]
        errors = shares * (special.expit(scaled) - targets)
        return shares @ (np.logaddexp(0, scaled) - targets * scaled), np.array([errors @ log_odds, errors.sum()])

    fitted = optimize.minimize(loss_and_gradient, [1, 0], jac=True, bounds=[_SLOPES, (None, None)], tol=1e-10)
    return Scaling(positive, *fitted.x.tolist())


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return special.logit(probabilities.astype(np.float64).clip(_TINY, _NEARLY_ONE))


def _from_log_odds(log_odds: np.ndarray, positive: int, shape: tuple[int, ...]) -> np.ndarray:
    probabilities = np.zeros(shape)
    probabilities[:, positive], probabilities[:, 1 - positive] = special.expit(log_odds), special.expit(-log_odds)
    return probabilities


def _logs(probabilities: np.ndarray) -> np.ndarray:
    """A class that is impossible stays so at any slope."""
    return np.where(probabilities > 0, np.log(probabilities.astype(np.float64).clip(min=_TINY)), -1e5)
