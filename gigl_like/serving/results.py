"""What `Predictor` and the server answer with. Each has the `model_id` of the saved model."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Explanation:
    """Contributions to `value`, largest in size first. A positive one raised it.

    Attributes:
        value: What is explained: the probability of the positive class, or with more than two classes of the
            predicted one; the predicted number; or a link's score. With several label columns, it is the first's.
        nodes: (node type, id, contribution), for the root and its neighbours. An edge counts for its source.
        columns: (node type or edge type, column, contribution), over all of them.
        inputs: (estimator, input, contribution), for the estimators other than the network. These are the same
            contributions in finer terms, with those of counts and of nearby labels.
    """

    value: float
    nodes: list[tuple[str, Any, float]]
    columns: list[tuple[str, str, float]]
    inputs: list[tuple[str, str, float]]
    model_id: str = ""


@dataclass(frozen=True)
class Prediction:
    """A row of the inferencer's results, for a node or a graph. What the model does not give is None.

    Attributes:
        other: The task's `carry` columns, and any others of its spec's, by name.
        explanation: If `predict_graphs` was asked for it.
    """

    id: Any
    is_new: bool
    embedding: list[float] | None = None
    prediction: Any = None
    probabilities: list[Any] | None = None
    other: dict[str, Any] = field(default_factory=dict)
    model_id: str = ""
    explanation: Explanation | None = None


@dataclass(frozen=True)
class EdgePrediction:
    """As `Prediction`, for an edge. A link model gives `score` alone, which is None for a destination yet to come."""

    src: Any
    dst: Any
    embedding: list[float] | None = None
    prediction: Any = None
    probabilities: list[Any] | None = None
    score: float | None = None
    other: dict[str, Any] = field(default_factory=dict)
    model_id: str = ""
    explanation: Explanation | None = None


@dataclass(frozen=True)
class Recommendation:
    id: Any
    score: float
    model_id: str = ""


@dataclass(frozen=True)
class Appended:
    """What one append did.

    Attributes:
        position: Its number in the journal, from 1.
        nodes, edges: The rows that were added, or that replaced a node's.
        dropped: The edges that name a node which is not there, under `on_unknown_node: drop`. They wait for it.
        strays: The rows whose times lie far beyond all others. The present does not move on to them.
        is_repeat: Whether an earlier append had this key. Nothing was then added, and the counts are that one's.
    """

    position: int
    nodes: int
    edges: int
    dropped: int
    strays: int
    is_repeat: bool
    model_id: str = ""
