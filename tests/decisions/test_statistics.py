"""Calibration, thresholds and intervals, against plain references and in simulations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn import metrics

from gigl_like.decisions import bootstrap, threshold
from gigl_like.decisions.calibration import Scaling, calibrated, scaling_if_it_helps
from gigl_like.decisions.score_drift import ScoreCounts, drift
from gigl_like.decisions.scored_rows import ScoredLabels, ScoredSplit
from gigl_like.inference.metrics import label as label_metrics
from tools.bench.intervals import simulate

SEEDS = st.integers(0, 2**32 - 1)


def scored(predictions, labels, entities, weights=None, positives=(1,), ranks_each_class=False):
    has_classes = predictions.ndim == 3
    return ScoredLabels(
        examples=np.arange(len(labels), dtype=np.uint64),
        entities=entities.astype(np.uint64),
        labels=labels,
        predictions=predictions,
        decided=predictions.argmax(axis=2) if has_classes else predictions,
        weights=np.ones(len(labels)) if weights is None else weights,
        classes=[list(range(predictions.shape[2]))] * len(positives) if has_classes else [],
        positives=list(positives),
        stds=[2.0] * len(positives),
        min_precision=0.6,
        ranks_each_class=ranks_each_class,
        has_threshold=False,
    )


def two_classes(log_odds):
    return special.expit(np.c_[-log_odds, log_odds]).astype(np.float32)


@given(SEEDS, st.sampled_from([0, 2, 4]), st.integers(1, 3))
def test_a_resample_scores_as_its_repeated_rows_do(seed, classes, columns):
    random = np.random.default_rng(seed)
    entities, weights = random.integers(8, size=30), random.choice([0, 0.5, 1, 4], 30)
    positives = [int(random.integers(2)) if classes == 2 else None] * columns
    if classes:  # With ties, missing labels, and a class that training lacks.
        predictions = special.softmax(random.integers(3, size=(30, columns, classes)), axis=2).astype(np.float32)
        labels = random.integers(-1, classes + 1, (30, columns))
    else:
        predictions, labels = random.normal(size=(2, 30, columns))
        labels[labels > 1] = np.nan
    rows = scored(predictions, labels, entities, weights, positives, ranks_each_class=classes > 2)
    keys, counts = np.arange(1, 8, dtype=np.uint64), random.integers(3, size=(7, 2))
    fast = ScoredSplit.from_bytes(ScoredSplit(rows, "").to_bytes()).rows.statistic(keys)(counts.astype(float))
    for resample, drawn in enumerate(counts.T):
        kept = np.repeat(np.arange(30), np.r_[0, drawn][entities])
        if classes:
            plain = label_metrics.classification(
                predictions[kept], labels[kept], positives, 0.6, True, None, weights[kept]
            )
        else:
            plain = label_metrics.regression(predictions[kept], labels[kept], rows.stds, weights[kept])
        assert {name: values[resample] for name, values in fast.items()} == pytest.approx(plain, nan_ok=True)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_metrics_of_probabilities_are_the_usual_ones(classes):
    random = np.random.default_rng(0)
    probabilities, labels = random.dirichlet(np.ones(classes), 200), random.integers(classes, size=200)
    scores = label_metrics.classification(probabilities[:, None], labels[:, None], [1 if classes == 2 else None], 0.9)
    claimed, happened = probabilities[:, 1], labels == 1
    brier = metrics.brier_score_loss(happened, claimed)
    if classes > 2:
        claimed, happened = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
        brier = np.square(probabilities - np.eye(classes)[labels]).sum(axis=1).mean()
    bins = [np.floor(10 * claimed) == number for number in range(10)]
    ece = sum(own.mean() * abs(claimed[own].mean() - happened[own].mean()) for own in bins if own.any())
    expected = metrics.log_loss(labels, probabilities), brier, ece
    assert (scores["log_loss"], scores["brier"], scores["ece"]) == pytest.approx(expected)


def test_an_interval_holds_the_true_score_and_equal_models_are_not_told_apart():
    holds, differs = np.transpose([*simulate(customers=100, trials=100).values()])
    assert 0.9 <= holds.mean() <= 0.99 and differs.mean() <= 0.1
    assert holds.min() >= 0.85  # One metric's share of so few trials is off by 0.025 or so.


def test_a_large_split_gets_its_interval_from_a_share_of_its_entities():
    errors = np.random.default_rng(0).exponential(size=(400_000, 1))
    value, low, high = bootstrap.intervals(scored(errors, 0 * errors, np.arange(len(errors)), positives=[None]))["mae"]
    assert value == pytest.approx(errors.mean()) and high - low == pytest.approx(2 * 1.96 / 400_000**0.5, rel=0.2)


def test_calibration_mends_probabilities_keeps_their_order_and_leaves_good_ones_alone():
    random, entities, weights = np.random.default_rng(0), np.arange(4000, dtype=np.uint64), np.ones(4000)
    log_odds = 1.5 * random.normal(size=4000) - 2
    truth, overconfident = (random.random(4000) < special.expit(log_odds)).astype(int), two_classes(3 * log_odds + 4)
    scaling = scaling_if_it_helps(overconfident, truth, 1, entities, weights)
    mended = calibrated(overconfident, [scaling])
    assert np.abs(mended[:, 1] - special.expit(log_odds)).max() < 0.05
    assert (np.diff(mended[np.argsort(overconfident[:, 1]), 1]) >= 0).all()
    assert scaling_if_it_helps(mended, truth, 1, entities, weights) is None
    assert scaling_if_it_helps(overconfident[:50], truth[:50], 1, entities[:50], weights[:50]) is None
    logits = random.normal(size=(4000, 3))
    truth = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    padded = np.c_[special.softmax(2 * logits, axis=1), np.zeros(4000)]
    mended = calibrated(padded, [scaling_if_it_helps(padded, truth, None, entities, weights)])
    assert np.abs(mended[:, :3] - special.softmax(logits, axis=1)).max() < 0.03 and not mended[:, 3].any()


@given(SEEDS, st.floats(0, 0.99))
def test_a_threshold_is_the_best_of_all_cuts(seed, wanted):
    random = np.random.default_rng(seed)
    scores, weights = (random.integers(11, size=40) / 10).astype(np.float32), random.integers(1, 4, 40)
    is_positive = random.random(40) < scores
    cuts = [threshold.rates(scores >= cut, is_positive, weights) for cut in [*np.unique(scores), 2]]
    flagged = scores.astype(float) >= threshold.for_flag_rate(scores, wanted)
    assert flagged.mean() == max(cut["flag_rate"] for cut in cuts if cut["flag_rate"] <= wanted + 1e-12)
    chosen, precision = threshold.for_precision(scores, is_positive, weights, wanted)
    reached = threshold.rates(scores.astype(float) >= chosen, is_positive, weights)
    assert reached["precision"] == pytest.approx(precision)
    if allowed := [cut["recall"] for cut in cuts if cut["precision"] >= wanted]:
        assert precision >= wanted and reached["recall"] == max(allowed)
    else:
        assert precision == pytest.approx(np.nanmax([cut["precision"] for cut in cuts]))


def test_scores_drift_only_when_their_population_changes():
    random = np.random.default_rng(0)

    def is_drifted(rows, shift):
        val = ScoreCounts.of_validation(random.normal(size=rows).round(1), None)
        today = ScoreCounts.of(random.normal(shift, size=rows).round(1) + 1e-9, val.edges, None)
        return drift(today, val, has_threshold=False)["is_drifted"]

    assert not any(is_drifted(rows, 0) for rows in (40, 200, 5000) for _ in range(50))
    assert is_drifted(200, 1) and is_drifted(5000, 0.4)


def test_a_steep_scaling_leaves_the_highest_scores_apart():
    risks, scaling = np.linspace(0.5, 0.999, 100), Scaling(1, 7.0, 1.0)
    probabilities = np.column_stack([1 - risks, risks])
    assert (np.diff(calibrated(probabilities, [scaling])[:, 1]) > 0).all()
    np.testing.assert_allclose(scaling.inverse(scaling(probabilities)), probabilities, atol=1e-6)
