"""Reads the task's `weight`: the amount by which each example counts."""

from collections.abc import Sequence

import numpy as np

from gigl_like.config.errors import quote
from gigl_like.config.graph_types import label_task, task_path
from gigl_like.data.ingest.label_column import LabelledTable
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.arrays import SPLITS, map_array, save_array
from gigl_like.data.tables import values

_LARGEST = 1e30


def write_weights(work: Workspace, tables: Sequence[LabelledTable]) -> None:
    """Once the labels are written. A row with no label needs no weight, and gets 0."""
    name, of_training = label_task(work.config.pb).weight, []
    for part in tables:
        table = part.table
        amounts = table.numbers(f"coalesce({values.number(table, name)}, -1)", np.float64)[part.rows]
        is_usable, is_bad = (amounts >= 0) & (amounts < _LARGEST), np.zeros(len(table), bool)
        for split in SPLITS:
            examples = map_array(part.folder, split)
            is_bad[part.rows[examples]] = ~is_usable[examples]
        table.refuse(name, is_bad, "is not a weight", "Give each row that has a label a finite weight of 0 or more.")
        weights = np.where(is_usable, amounts, 0).astype(np.float32)
        save_array(part.folder, "label_weights", weights)
        of_training.append(weights[map_array(part.folder, "train")])
    if work.saved:
        return
    if not (trained := np.concatenate(of_training)).any():
        problem = f"{quote(name)} is 0 for every training example, so there is nothing to learn. Name another column."
        raise work.config.error(f"{task_path(work.config.pb)}.weight", problem)
    work.schema.mean_weight = float(trained.mean(dtype=np.float64))
