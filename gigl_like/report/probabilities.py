"""Whether probabilities mean what they say, and what each budget of reviews would catch."""

import numpy as np

from gigl_like.data.store.schema import Label
from gigl_like.inference.metrics.label import BINS, claims
from gigl_like.report.charts import Axis, Series, chart
from gigl_like.report.markup import Html, card, note, short

_SHARE = (0, 1)
_LEAST_IN_BIN = 10


def reliability(
    label: Label, probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray, is_calibrated: bool
) -> Html:
    """The rows are cut into bins of equal size, since rare events would leave most of equally wide ones empty."""
    is_binary = len(label.classes) == 2
    claimed, happened = claims(probabilities, truth, label.positive if is_binary else None)
    count = min(BINS, max(len(truth) // _LEAST_IN_BIN, 1))
    bins = np.quantile(claimed, np.arange(1, count) / count).searchsorted(claimed)
    totals, *sums = (np.bincount(bins, weights * values) for values in (1, claimed, happened))
    said, seen = (own[totals > 0] / totals[totals > 0] for own in sums)
    limits = (0, min(1.1 * max(said.max(), seen.max()), 1))
    series = [Series("model", said, seen, style="marked"), Series("calibrated exactly", limits, limits, None, "guide")]
    what = f"{short(label.name)} = {short(label.classes[label.positive])}" if is_binary else short(label.name)
    text = "Each point is an equal share of the rows, by "
    text += "their probability." if is_binary else "the probability of their likeliest class."
    text += " The probabilities were calibrated on validation." if is_calibrated else " No calibration was applied."
    picture = chart(Axis("Predicted probability", limits), Axis("Observed rate", limits), series)
    return card(f"Reliability: {what}", picture, note(text))


def budgets(scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray, threshold: float | None) -> Html:
    """Rows that tie are flagged together."""
    order = np.argsort(-scores, kind="stable")
    is_cut = np.append(np.diff(scores[order]) != 0, True)
    caught, flagged = (np.cumsum(amounts[order])[is_cut] for amounts in (weights * is_positive, weights))
    budget, recall = (np.flatnonzero(is_cut) + 1) / len(scores), caught / caught[-1]
    series = [
        Series("recall: the share of positives caught", np.r_[0, budget], np.r_[0, recall]),
        Series("precision", budget[flagged > 0], caught[flagged > 0] / flagged[flagged > 0], 1),
        Series("recall by chance", _SHARE, _SHARE, None, "guide"),
    ]
    if threshold is not None:
        is_flagged = scores.astype(np.float64) >= threshold
        chosen = [float(is_flagged.mean())], [weights[is_flagged & is_positive].sum() / caught[-1]]
        series.append(Series(f"the threshold, {threshold:.3g}", *chosen, style="ring"))
    picture = chart(Axis("Share of rows flagged, highest scores first", _SHARE), Axis("Share", _SHARE), series)
    return card("What each budget catches", picture)
