"""The fitted transforms: how columns become a model's inputs, and what its outputs mean.

They are fitted once, on the training rows, and saved with the model. Their layout is part of the model format.
"""

import itertools
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gigl_like.config.graph_types import GRAPHS, EdgeType, RootType
from gigl_like.data.store.clock import Clock

# Codes of a categorical column. Its vocabulary follows from FIRST_CODE.
UNKNOWN, MISSING, FIRST_CODE = 0, 1, 2
TEXT_ENCODER = "text_encoder"  # A Hugging Face folder, beside the schema.


@dataclass
class Quantiles:
    """Maps one place of a column to normal scores, by straight lines between these points."""

    place: int
    values: list[float]
    scores: list[float]


@dataclass
class Numeric:
    """A number or vector column, as (value - shift) / scale, or by quantiles. A missing value becomes 0."""

    name: str
    shift: list[float]
    scale: list[float]
    # Whether one more input says that the value was missing. It does if any training value was.
    flags_missing: bool
    quantiles: list[Quantiles] = field(default_factory=list)
    limit: float | None = None  # The inputs are clipped at plus and minus this.
    # The inputs that training never saw vary, and the values that they keep whatever the column holds.
    constant_places: list[int] = field(default_factory=list)
    constants: list[float] = field(default_factory=list)
    decimal_mark: str = ""  # `point` or `comma`, as the column was read in training.

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Numeric":
        column = cls(**saved)
        column.quantiles = [Quantiles(**place) for place in saved.get("quantiles", [])]
        return column

    @property
    def is_constant(self) -> bool:
        return len(self.constant_places) == self.width

    @property
    def width(self) -> int:
        return len(self.shift) + self.flags_missing


@dataclass
class Category:
    """A column of categories: one-hot if there are few, otherwise codes for learned vectors."""

    name: str
    vocabulary: str  # A Parquet file beside the schema, with one column of text.
    num_codes: int
    is_one_hot: bool
    is_set: bool = False  # Whether a row has any number of them. They are then multi-hot.
    # Those of UNKNOWN and MISSING that training never saw, whose weights are therefore untrained.
    unseen_codes: list[int] = field(default_factory=list)
    # The mean of each one-hot input in training. A row with only unseen codes gets these.
    shares: list[float] = field(default_factory=list)

    def values(self, transforms: Path, text_type: pa.DataType) -> pa.Array:
        """The vocabulary, from the folder that holds the schema, as this type of text."""
        with (transforms / self.vocabulary).open("rb") as file:
            return pq.ParquetFile(file).read().column(0).cast(text_type).combine_chunks()


@dataclass
class Features:
    """The inputs of one node or edge type, or of graphs. The dense ones are laid out in the order of these fields."""

    numeric: list[Numeric] = field(default_factory=list)
    categorical: list[Category] = field(default_factory=list)
    # For a node type with no features, its ids are the categories.
    identity: Category | None = None
    text: list[str] = field(default_factory=list)
    # The width of each text column's stored vector. It is 0 where the encoder is fine-tuned, and the text is stored.
    text_width: int = 0
    computed_dim: int = 0  # Inputs that come from no column: those of atoms and bonds, a fingerprint, a constant.

    @property
    def is_text_tuned(self) -> bool:
        return bool(self.text) and not self.text_width

    @property
    def dense_dim(self) -> int:
        one_hot = sum(column.num_codes for column in self.categorical if column.is_one_hot)
        numeric = sum(column.width for column in self.numeric)
        return one_hot + numeric + len(self.text) * self.text_width + self.computed_dim

    @property
    def spans(self) -> list[tuple[str, slice]]:
        """Each column's place among the dense inputs. Computed ones are called `(computed)`."""
        widths = [(column.name, column.width) for column in self.numeric]
        widths += [(column.name, column.num_codes) for column in self.categorical if column.is_one_hot]
        widths += [*((name, self.text_width) for name in self.text), ("(computed)", self.computed_dim)]
        starts = itertools.accumulate((width for _, width in widths), initial=0)
        return [(name, slice(start, start + width)) for (name, width), start in zip(widths, starts) if width]

    @property
    def coded(self) -> list[Category]:
        return [self.identity] if self.identity else [column for column in self.categorical if not column.is_one_hot]

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.numeric + self.categorical] + self.text

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Features":
        return cls(
            [Numeric.from_json(column) for column in saved["numeric"]],
            [Category(**column) for column in saved["categorical"]],
            saved["identity"] and Category(**saved["identity"]),
            *(saved[name] for name in ("text", "text_width", "computed_dim")),
        )


@dataclass
class Label:
    """A label column, read both as classes and as numbers where it can be. The task spec takes one reading."""

    name: str
    classes: list[Any]  # Sorted, as the user's own values. Empty if there are too many.
    words: list[str]  # The same, as ingest reads them.
    counts: list[int]  # Their training examples.
    positive: int  # Which of two classes is the positive one.
    mean: float
    std: float
    is_fractional: bool
    not_numbers: str | None  # Why the column cannot be read as numbers.


@dataclass
class Schema:
    origin: str  # The fingerprint of the graph that it was fitted on.
    nodes: dict[str, Features]
    edges: dict[EdgeType, Features]  # For every type that carries messages, reverses included.
    weighted: list[EdgeType]
    supervised: list[str]
    labels: list[Label]
    is_directed: bool
    # Each edge type to predict, with the message types from which a batch's targets must be hidden.
    links: dict[EdgeType, list[EdgeType]] = field(default_factory=dict)
    with_examples: list[str] = field(default_factory=list)  # The node types that were labelled by a label table.
    labelled_edges: list[EdgeType] = field(default_factory=list)
    graphs: Features | None = None  # In a graph task.
    graph_size: float = 0.0  # The mean number of nodes in a training graph.
    clock: Clock | None = None
    signs: dict[str, list[str]] = field(default_factory=dict)  # By link type: the columns that mark dislikes.
    mean_weight: float = 1.0  # Of the training examples.
    carried: dict[str, str] = field(default_factory=dict)  # What each column holds: `integers`, `numbers` or `other`.
    relations: list[EdgeType] = field(default_factory=list)  # In a knowledge graph: those of the training triples.
    looped_relations: list[int] = field(default_factory=list)  # Those of them that join some entity to itself.

    @property
    def root_types(self) -> list[RootType]:
        """All that has features."""
        if self.graphs:
            return [*self.nodes, *self.edges, GRAPHS]
        return [*self.nodes, *self.edges]

    @property
    def featureless_sources(self) -> list[str]:
        """The node types with no features that links start from, and never lead to."""
        sources = {link_type.src for link_type in self.links} - {link_type.dst for link_type in self.links}
        return sorted(name for name in sources if self.nodes[name].identity)

    @property
    def positives(self) -> list[int | None]:
        """By label: its positive class, if it has two."""
        return [label.positive if len(label.classes) == 2 else None for label in self.labels]

    @property
    def has_one_binary_label(self) -> bool:
        return len(self.labels) == 1 and len(self.labels[0].classes) == 2

    def root_features(self, root_type: RootType) -> Features:
        if isinstance(root_type, EdgeType):
            return self.edges[root_type]
        return self.graphs if self.graphs and root_type == GRAPHS else self.nodes[root_type]

    def activity_dim(self, name: str) -> int:
        return self.clock.activity_dim(name) if self.clock else 0

    def age_dim(self, edge_type: EdgeType) -> int:
        return int(self.clock is not None and edge_type in self.clock.edges)

    def save(self, folder: Path) -> None:
        saved = asdict(self)
        for name in ("edges", "links"):  # An edge type cannot be a key in JSON.
            saved[name] = list(saved[name].items())
        (folder / "schema.json").write_text(json.dumps(saved), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Schema":
        saved = json.loads((folder / "schema.json").read_text(encoding="utf-8"))
        clock = saved["clock"]
        return cls(
            origin=saved["origin"],
            nodes={name: Features.from_json(features) for name, features in saved["nodes"].items()},
            edges={EdgeType(*edge_type): Features.from_json(features) for edge_type, features in saved["edges"]},
            weighted=[EdgeType(*edge_type) for edge_type in saved["weighted"]],
            supervised=saved["supervised"],
            labels=[Label(**label) for label in saved["labels"]],
            is_directed=saved["is_directed"],
            links={EdgeType(*link): [EdgeType(*names) for names in hidden] for link, hidden in saved["links"]},
            with_examples=saved["with_examples"],
            labelled_edges=[EdgeType(*edge_type) for edge_type in saved["labelled_edges"]],
            graphs=saved["graphs"] and Features.from_json(saved["graphs"]),
            graph_size=saved["graph_size"],
            clock=clock and Clock.from_json(clock),
            signs=saved.get("signs", {}),
            mean_weight=saved.get("mean_weight", 1.0),
            carried=saved.get("carried", {}),
            relations=[EdgeType(*relation) for relation in saved.get("relations", [])],
            looped_relations=saved.get("looped_relations", []),
        )
