"""What a task spec returns. The names and fields are GiGL's."""

from collections.abc import Iterable
from dataclasses import dataclass

from torch import Tensor


@dataclass
class InferBatchResults:
    """One row for each root of the batch. Either may be left out.

    Attributes:
        embeddings: [roots, width], written as the `embedding` column.
        predictions: [roots, ...], given to the spec's `metrics` and `prediction_columns`.
    """

    embeddings: Tensor | None = None
    predictions: Tensor | None = None


@dataclass(frozen=True)
class EvalMetric:
    """A value that is NaN or None is undefined, and is written as null."""

    name: str
    value: float | None


class EvalMetricsCollection:
    """What `eval` returns. `metrics` holds them by name."""

    def __init__(self, metrics: Iterable[EvalMetric] = ()) -> None:
        self.metrics = {metric.name: metric for metric in metrics}
