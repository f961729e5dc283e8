"""Summaries of the feature columns as they were read, before any scaling. A model keeps those of its tables."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from gigl_like.data.store.graph import Graph

FILE = "summaries.json"
LEAST_ROWS = 20  # A smaller table is not summarised.


@dataclass
class Summary:
    """Of a sample of a column. A vector has one for its norm, and one for each place if it has few."""

    rows: int
    filled: float  # The share of rows that have a value. The rest is of those values, where they are numbers.
    distinct: int = 0
    zeros: float = 0.0
    low: float = 0.0
    high: float = 0.0
    spread: float = 0.0  # From the 10th percentile to the 90th.
    sizes: list[float] = field(default_factory=list)  # Percentiles 10, 25, 50, 75 and 90 of the nonzero magnitudes.
    commonest: float = 0.0
    commonest_share: float = 0.0
    is_whole: bool = False
    median: float | None = None

    @classmethod
    def of(cls, column: np.ndarray) -> "Summary":
        ordered = np.sort(column[np.isfinite(column)])
        if not len(ordered):
            return cls(len(column), 0.0)
        distinct, counts = np.unique(ordered, return_counts=True)
        magnitudes = np.sort(np.abs(ordered[ordered != 0]))
        low, high = _percentiles(ordered, [10, 90])
        is_rounding = high - low < 1e-6 * abs(high)  # As between the norms of unit vectors.
        return cls(
            rows=len(column),
            filled=len(ordered) / len(column),
            distinct=len(distinct),
            zeros=1 - len(magnitudes) / len(ordered),
            low=float(ordered[0]),
            high=float(ordered[-1]),
            spread=0.0 if is_rounding else high - low,
            sizes=_percentiles(magnitudes, [10, 25, 50, 75, 90]) if len(magnitudes) >= LEAST_ROWS / 2 else [],
            commonest=float(distinct[counts.argmax()]),
            commonest_share=float(counts.max() / len(ordered)),
            is_whole=bool((distinct == np.floor(distinct)).all()),
            median=_percentiles(ordered, [50])[0],
        )


Summaries = dict[str, list[Summary]]  # By column.


def save_table_summaries(folder: Path, summaries: Summaries) -> None:
    plain = {column: list(map(asdict, parts)) for column, parts in summaries.items()}
    (folder / FILE).write_text(json.dumps(plain), encoding="utf-8")


def save_trained_summaries(graph: Graph) -> None:
    (graph.transforms_dir / FILE).write_text(json.dumps(_stored(graph)), encoding="utf-8")


def load_summaries(graph: Graph) -> tuple[dict[str, Summaries], dict[str, Summaries]]:
    """By type: those of the graph's tables, and those of the tables that its model was trained on."""
    now, trained = (
        {
            owner: {column: [Summary(**part) for part in parts] for column, parts in columns.items()}
            for owner, columns in plain.items()
        }
        for plain in (_stored(graph), json.loads((graph.transforms_dir / FILE).read_bytes()))
    )
    return now, trained


def _stored(graph: Graph) -> dict[str, dict]:
    layout = graph.layout
    folders = {"graphs": layout.graphs} | layout.nodes | {str(edges): folder for edges, folder in layout.edges.items()}
    files = {owner: folder / FILE for owner, folder in folders.items()}
    return {owner: json.loads(file.read_bytes()) for owner, file in files.items() if file.exists()}


def _percentiles(ordered: np.ndarray, percents: list[int]) -> list[float]:
    return [float(ordered[round(percent / 100 * (len(ordered) - 1))]) for percent in percents]
