"""The log-odds that a pair is a link: a logistic regression, and boosted trees on what it leaves unexplained.

Trees alone would give the best candidates a few coarse steps, and would learn one period's fashions by heart.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special

from gigl_like.data.store.arrays import chunks
from gigl_like.estimators.boosting import boosting_threads, lightgbm_to_fit, load_lightgbm
from gigl_like.estimators.state import State

Array = np.ndarray
# An input enters the regression as asinh(value / scale): nearly its logarithm at the first scale, and nearly itself at
# the second. The scales are multiples of its mean size among the links.
_SCALES = (0.02, 1)
_PENALTY, _MOST_REGRESSED = 10, 250_000
_MOST_ROUNDS, _ROUNDS_WITHOUT_VAL, _PATIENCE = 200, 50, 20
_TREES = {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 15,
    "min_data_in_leaf": 200,
    "min_sum_hessian_in_leaf": 2,
    "feature_fraction": 0.5,
    "lambda_l2": 100,
    "max_delta_step": 3,
    "max_bin": 127,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


class LabelledPairs(NamedTuple):
    inputs: Array  # float32 [pairs, inputs]
    is_link: Array
    # The log of how many pairs that are no links each stands for. With it, the model learns the odds among all pairs.
    offsets: Array
    weights: Array


@dataclass
class PairModel:
    sizes: Array  # [inputs]
    centre: Array  # [terms, inputs], as are the coefficients.
    coefficients: Array
    bias: Array  # A scalar.
    trees: Any = None

    @classmethod
    def fit(cls, train: LabelledPairs, val: LabelledPairs | None, seed: int) -> "PairModel":
        """`val` tells the trees when to stop."""
        lightgbm, of_links = lightgbm_to_fit(), np.abs(train.inputs[train.is_link])
        sizes = (np.nansum(of_links, axis=0) / np.isfinite(of_links).sum(axis=0).clip(min=1)).astype(np.float32)
        sizes[sizes == 0] = 1
        sample = LabelledPairs(*(values[:: len(train.is_link) // _MOST_REGRESSED + 1] for values in train))
        terms = _terms(sample.inputs, sizes)
        terms -= (centre := terms.mean(axis=0, dtype=np.float64).astype(np.float32))
        coefficients, bias = _regress(terms.reshape(len(terms), -1), sample)
        model = cls(sizes, centre, coefficients.reshape(centre.shape), np.array(bias))
        settings = _TREES | {"seed": seed, "num_threads": boosting_threads(len(train.is_link))}

        def dataset(pairs: LabelledPairs) -> Any:
            start = model._linear(pairs.inputs) + pairs.offsets
            return lightgbm.Dataset(
                pairs.inputs, pairs.is_link, weight=pairs.weights, init_score=start, params=settings
            )

        if val is None:
            model.trees = lightgbm.train(settings, dataset(train), _ROUNDS_WITHOUT_VAL)
        else:
            stopping = lightgbm.early_stopping(_PATIENCE, verbose=False)
            model.trees = lightgbm.train(settings, dataset(train), _MOST_ROUNDS, [dataset(val)], callbacks=[stopping])
        return model

    def scores(self, inputs: Array) -> Array:
        return self._linear(inputs) + self.trees.predict(
            inputs, raw_score=True, num_threads=boosting_threads(len(inputs))
        )

    def contributions(self, inputs: Array) -> Array:
        """[pairs, inputs]: how much each input raised the score, against a usual pair's. The trees' part is by SHAP."""
        linear = ((_terms(inputs, self.sizes) - self.centre) * self.coefficients).sum(axis=1)
        return linear + self.trees.predict(inputs, pred_contrib=True, num_threads=1)[:, :-1]

    def _linear(self, inputs: Array) -> Array:
        scores = np.empty(len(inputs))
        for part in chunks(len(inputs), 4096):
            scores[part] = np.einsum("pti,ti->p", _terms(inputs[part], self.sizes) - self.centre, self.coefficients)
        return scores + self.bias

    def save(self) -> State:
        return vars(self) | {"trees": self.trees.model_to_string()}

    @classmethod
    def load(cls, state: State) -> "PairModel":
        return cls(**{**state, "trees": load_lightgbm().Booster(model_str=state["trees"])})


def _terms(inputs: Array, sizes: Array) -> Array:
    """float32 [pairs, terms, inputs]: one for each scale, and whether the input is missing."""
    is_missing = np.isnan(inputs)
    scaled = np.where(is_missing, 0, inputs / sizes)
    return np.stack([*(np.arcsinh(scaled / np.float32(scale)) for scale in _SCALES), is_missing], axis=1)


def _regress(terms: Array, pairs: LabelledPairs) -> tuple[Array, float]:
    """The coefficients and the bias. scikit-learn's logistic regression takes no offsets."""
    is_link, weights = pairs.is_link, pairs.weights
    bias = np.log(weights[is_link].sum().clip(min=1) / (weights * np.exp(pairs.offsets))[~is_link].sum().clip(min=1))
    terms = np.column_stack([terms, np.ones(len(terms), np.float32)])

    def logits(coefficients: Array) -> Array:
        return terms @ coefficients.astype(np.float32) + pairs.offsets + bias

    def loss(coefficients: Array) -> tuple[float, Array]:
        own = logits(coefficients)
        value = weights @ (np.logaddexp(0, own) - is_link * own) + _PENALTY / 2 * coefficients @ coefficients
        return value, (weights * (special.expit(own) - is_link)).astype(np.float32) @ terms + _PENALTY * coefficients

    def hessian(coefficients: Array) -> Array:
        chances = special.expit(logits(coefficients))
        weighted = terms * np.sqrt(weights * chances * (1 - chances)).astype(np.float32)[:, None]
        return weighted.T @ weighted + _PENALTY * np.eye(len(coefficients))

    options = {"maxiter": 20, "gtol": 1.0}
    fitted = optimize.minimize(
        loss, np.zeros(terms.shape[1]), jac=True, hess=hessian, method="trust-exact", options=options
    ).x
    return fitted[:-1].astype(np.float32), float(bias + fitted[-1])
