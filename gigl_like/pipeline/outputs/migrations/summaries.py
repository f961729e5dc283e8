"""Format 1 has no summaries of its columns, so cautious ones are made from the means and deviations of its inputs."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from gigl_like.data.store.schema import MISSING, Numeric, Schema
from gigl_like.data.store.summaries import FILE, LEAST_ROWS, Summary


def add_summaries(transforms: Path) -> None:
    schema = Schema.load(transforms)
    owners = {"graphs": schema.graphs} | schema.nodes | {str(edges): own for edges, own in schema.edges.items()}
    numeric = {(owner, column.name): column for owner, own in owners.items() if own for column in own.numeric}
    categorical = {(owner, column.name): column for owner, own in owners.items() if own for column in own.categorical}
    summaries: dict[str, dict] = {}
    for owner, name, rows, means, deviations in json.loads((transforms / "profile.json").read_bytes()):
        if rows < LEAST_ROWS:
            continue
        if (owner, name) in numeric:
            summary = _of_numbers(numeric[owner, name], rows, np.array(means), np.array(deviations))
        elif (owner, name) in categorical and categorical[owner, name].is_one_hot:
            summary = Summary(rows, 1 - means[MISSING])
        else:
            continue
        summaries.setdefault(owner, {})[name] = [asdict(summary)]
    (transforms / FILE).write_text(json.dumps(summaries), encoding="utf-8")


def _of_numbers(column: Numeric, rows: int, means: np.ndarray, deviations: np.ndarray) -> Summary:
    """An outlier may have made the deviation, so the small sizes are only known where it is small beside the mean."""
    width = len(column.shift)
    filled = 1 - means[width] if column.flags_missing else 1.0
    mean = column.shift + means[:width] * column.scale
    deviation = float(np.linalg.norm(deviations[:width] * column.scale))
    size, is_vector = float(np.linalg.norm(mean)), width > 1
    most = float(np.hypot(size, deviation))
    if not most:
        return Summary(rows, filled)
    least = max(size - 2 * deviation, 0.0)
    centre = size if is_vector else float(mean[0])
    is_unscaled = column.scale == [1.0] * width
    return Summary(
        rows,
        filled,
        distinct=rows // 2 if least and deviation and not is_unscaled else 0,
        low=centre - 2 * deviation,
        high=centre + 2 * deviation,
        spread=0.0 if is_vector else deviation,
        sizes=[least, least, least, most, 2 * most],
    )
