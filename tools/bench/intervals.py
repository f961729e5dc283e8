"""How often a 95% interval holds the true score, and how often `compare` tells two equal models apart."""

import numpy as np
from scipy import special

from gigl_like.decisions import bootstrap
from gigl_like.decisions.scored_rows import ScoredLabels
from tools.bench.suites import Bench

_ROWS_EACH, _TRIALS = 6, 1000


def intervals(bench: Bench) -> None:
    for customers in (60, 300):
        print(f"\n### {_TRIALS:,} trials with {customers} customers of {_ROWS_EACH} rows each\n")
        print("| Metric | The interval holds the truth | Equal models differ |\n|---|--:|--:|")
        for name, (holds, differs) in simulate(customers, _TRIALS).items():
            print(f"| `{name}` | {holds:.1%} | {differs:.1%} |", flush=True)


def simulate(customers: int, trials: int) -> dict[str, np.ndarray]:
    """By metric, those two shares of the trials. The truth is the score of 100,000 customers."""
    random = np.random.default_rng(0)
    truth, outcomes = bootstrap.values(_two_models(random, 100_000)[0]), []
    for _ in range(trials):
        first, second = _two_models(random, customers)
        bounds, gaps = bootstrap.intervals(first), bootstrap.differences(first, second)
        outcomes.append(
            [
                [bounds[name].low <= own <= bounds[name].high, gaps[name].low * gaps[name].high > 0]
                for name, own in truth.items()
            ]
        )
    return dict(zip(truth, np.mean(outcomes, axis=0)))


def _two_models(random: np.random.Generator, customers: int) -> list[ScoredLabels]:
    """A customer's rows share its risk, and each model's error about it. The models are equally good."""
    entities = np.repeat(np.arange(customers, dtype=np.uint64), _ROWS_EACH)
    log_odds = 2 * random.normal(size=customers)[entities] + 0.5 * random.normal(size=len(entities)) - 1
    labels = (random.random(len(entities)) < special.expit(log_odds)).astype(np.int64)[:, None]
    models = []
    for errors in 1.5 * random.normal(size=(2, customers))[:, entities]:
        probabilities = special.expit(0.6 * (log_odds + errors)[:, None, None] * [-1, 1])
        models.append(
            ScoredLabels(
                examples=np.arange(len(labels)),
                entities=entities,
                labels=labels,
                predictions=probabilities,
                decided=probabilities.argmax(axis=2),
                weights=np.ones(len(labels)),
                classes=[[0, 1]],
                positives=[1],
                stds=[1],
                min_precision=0.6,
                ranks_each_class=False,
                has_threshold=False,
            )
        )
    return models
