"""What ingest found wrong with the labels. A store serves any task spec, so the refusal waits until that is known."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gigl_like.config.errors import InputError
from gigl_like.data.store.graph import Graph

_FILE = "label_problems.json"


@dataclass
class LabelProblems:
    """Each is the message of an error."""

    as_classes: list[str] = field(default_factory=list)
    as_numbers: list[str] = field(default_factory=list)
    as_classes_unasked: list[str] = field(default_factory=list)  # A `cls_path` settles these.

    def save(self, store: Path) -> None:
        (store / _FILE).write_text(json.dumps(asdict(self)), encoding="utf-8")


def refuse_misread_labels(graph: Graph, label_kind: str | None) -> None:
    """`label_kind` is how the task spec reads the labels. It is None if the config names no spec."""
    if not (graph.labels and graph.schema.labels) or label_kind == "none":
        return
    problems = LabelProblems(**json.loads((graph.folder / _FILE).read_bytes()))
    if label_kind == "classes":
        messages = problems.as_classes
    elif label_kind == "numbers" or any(label.is_fractional for label in graph.schema.labels):
        messages = problems.as_numbers
    else:
        messages = problems.as_classes + problems.as_classes_unasked
    if messages:
        raise InputError(messages[0])
