"""The stage after the blend: calibrates its probabilities and sets its threshold, on validation alone."""

from dataclasses import replace

import numpy as np

from gigl_like.config.config import Config
from gigl_like.config.errors import RequirementMissed
from gigl_like.decisions import threshold as thresholds
from gigl_like.decisions.calibration import Scaling, calibrated, scaling_if_it_helps
from gigl_like.decisions.policy import Policy
from gigl_like.decisions.score_drift import ScoreCounts, headline_scores
from gigl_like.decisions.scored_rows import ScoredLabels, ScoredLinks
from gigl_like.estimators.blend import Blend
from gigl_like.pipeline.scored_rows import rows_of
from gigl_like.runtime import terminal
from gigl_like.targets.record import Evaluation, Metrics, defined
from gigl_like.tasks.classification import Classification
from gigl_like.tasks.spec import is_built_in

_PATH = "trainer_config.decision"


def choose_policy(blend: Blend, on_val: Evaluation) -> Policy:
    """From the blend's predictions as they are before any policy. All ranks take part."""
    config, val = blend.run.config, rows_of(blend, on_val) if on_val.rows else None
    decision = config.pb.trainer_config.decision
    if not isinstance(val, ScoredLabels):
        if on_val.rows and decision.WhichOneof("basis"):
            raise config.error(_PATH, "the spec's predictions are not a probability for each class. Remove decision.")
        return Policy(threshold=decision.threshold if decision.HasField("threshold") else None)
    scalings: list[Scaling | None] = []
    if val.classes and config.pb.trainer_config.calibration == "auto" and is_built_in(blend.network.spec):
        scalings = [_scaling(blend, val, column) for column in range(len(val.positives))]
    if any(scalings):
        val = replace(val, predictions=calibrated(val.predictions, scalings))
        which = "" if all(scalings) else f" of {sum(map(bool, scalings))} of the {len(scalings)} labels"
        terminal.say(f"Calibrating the probabilities{which}, since that lowers the log loss on held-out rows of val")
    scores = headline_scores(val.predictions, val.positives[0])
    threshold = _threshold(config, scores, val)
    return blend.run.ranks.broadcast_object(Policy(scalings, threshold, ScoreCounts.of_validation(scores, threshold)))


def _scaling(blend: Blend, val: ScoredLabels, column: int) -> Scaling | None:
    spec, positive = blend.network.spec, val.positives[column]
    # Balanced classes are predicted by probability times weight, so a temperature would change which one wins.
    if positive is None and isinstance(spec, Classification) and spec._is_balanced:
        return None
    return scaling_if_it_helps(val.predictions[:, column], val.labels[:, column], positive, val.entities, val.weights)


def _threshold(config: Config, scores: np.ndarray, val: ScoredLabels) -> float | None:
    decision = config.pb.trainer_config.decision
    if decision.HasField("flag_rate"):
        return thresholds.for_flag_rate(scores, decision.flag_rate)
    if not decision.HasField("min_precision"):
        return decision.threshold if decision.HasField("threshold") else None
    is_positive = val.labels[:, 0] == val.positives[0]
    threshold, precision = thresholds.for_precision(scores, is_positive, val.weights, decision.min_precision)
    if precision < decision.min_precision:
        raise RequirementMissed(
            f"the model is not published, since no threshold reaches a precision of {decision.min_precision:g} on "
            f"validation. The best is {precision:.4f}. Lower {_PATH}.min_precision, or set a flag_rate."
        )
    return threshold


def under_policy(blend: Blend, evaluation: Evaluation) -> Evaluation:
    """An evaluation from before the blend had its policy, as it would be now."""
    if not evaluation.rows or not (blend.policy.is_calibrated or blend.policy.threshold is not None):
        return evaluation
    scored, record = (blend.calibrated(evaluation.scored[0]), evaluation.scored[1]), evaluation.record
    if record and record.predicted:
        predictions = blend.calibrated(record.predicted.predictions)
        record = replace(record, predicted=replace(record.predicted, predictions=predictions))
    metrics = evaluation.metrics | defined(blend.metrics(scored[0].clone(), scored[1].clone(), evaluation.extras))
    return replace(evaluation, metrics=metrics, scored=scored, record=record)


def decision_rates(rows: ScoredLabels | ScoredLinks | None) -> Metrics:
    """`precision`, `recall` and `flag_rate`, of scored rows. There are none unless a threshold decided them."""
    if not (isinstance(rows, ScoredLabels) and rows.has_threshold):
        return {}
    is_flagged, is_positive = (classes[:, 0] == rows.positives[0] for classes in (rows.decided, rows.labels))
    return defined(thresholds.rates(is_flagged, is_positive, rows.weights))
