"""A map of a sample of the embeddings, on their first two principal components."""

from collections.abc import Sequence

import numpy as np

from gigl_like.config.graph_types import GRAPHS
from gigl_like.report.charts import COLOURS, Axis, Series, chart
from gigl_like.report.markup import Html, card, grid, note, number, short
from gigl_like.report.subject import Omitted, Subject
from gigl_like.targets.record import Points


def section(subject: Subject) -> Html:
    if not (points := subject.record.points):
        raise Omitted("infer_batch gives no embeddings of shape [roots, width]")
    width = points[0][2].shape[1]
    points = [part for part in points if part[2].shape[1] == width]  # Others are not in the same space.
    vectors = np.concatenate([embeddings for _, _, embeddings in points]).astype(float)
    if len(vectors) < 3 or width < 2 or not np.isfinite(vectors).all() or not np.ptp(vectors, axis=0).any():
        raise Omitted("a map needs three finite embeddings that differ, with a width of two or more")
    from sklearn.decomposition import PCA

    components = PCA(2, random_state=0)
    places, shares = components.fit_transform(vectors), components.explained_variance_ratio_
    title, groups = _groups(subject, points)
    series = [Series(name, places[mask, 0], places[mask, 1], hue, "points") for name, mask, hue in groups if mask.any()]
    x, y = (Axis(f"Component {index + 1} ({share:.0%} of the variance)") for index, share in enumerate(shares))
    what = "nodes that the ranking read" if subject.record.ranked else f"{subject.record.split} examples"
    text = note(
        f"{len(vectors):,} of the {what}, from {width:,} dimensions. The map keeps {shares.sum():.0%} of their "
        "variance, so groups that overlap here may still lie apart."
    )
    return grid(card(f"Principal components, by {title}", chart(x, y, series, 340), text))


def _groups(subject: Subject, points: list[Points]) -> tuple[str, list[tuple[str, np.ndarray, int | None]]]:
    """What the colours mean, and each group's name, mask and colour, in the order of drawing."""
    graph = subject.graph
    if subject.record.ranked or subject.label_kind == "none":
        names = list(dict.fromkeys(owner for owner, _, _ in points))
        codes = np.concatenate([np.full(len(rows), names.index(owner)) for owner, rows, _ in points])
        return "type", _commonest(codes, ["graphs" if name == GRAPHS else str(name) for name in names])
    label = graph.schema.labels[0]
    if subject.label_kind == "classes":
        codes = np.concatenate([graph.labels[owner].classes[rows, 0] for owner, rows, _ in points])
        return short(label.name), _commonest(codes, label.classes)
    values = np.concatenate([graph.labels[owner].numbers[rows, 0] for owner, rows, _ in points])
    is_known = np.isfinite(values)
    band = np.quantile(values[is_known] if is_known.any() else [0], [1 / 3, 2 / 3]).searchsorted(values)
    groups: list[tuple[str, np.ndarray, int | None]] = [("no label", ~is_known, None)]
    for index, colour in enumerate((0, 2, 1)):  # From cold to warm.
        if len(own := values[is_in := is_known & (band == index)]):
            groups.append((f"{number(float(own.min()))} to {number(float(own.max()))}", is_in, colour))
    return short(label.name), groups


def _commonest(codes: np.ndarray, names: Sequence[object]) -> list[tuple[str, np.ndarray, int | None]]:
    """The rarest is drawn last, so that it is not hidden."""
    counts = np.bincount(codes[(codes >= 0) & (codes < len(names))], minlength=len(names))
    shown = np.argsort(-counts, kind="stable")[:COLOURS]
    rest = ("other or no label", ~np.isin(codes, shown), None)
    return [rest, *((short(names[code], 32), codes == code, colour) for colour, code in enumerate(shown.tolist()))]
