"""Reads when each label became known, and keeps out of a split the labels that came too late for it."""

from dataclasses import replace

import numpy as np

from gigl_like.config.graph_types import label_task, task_path
from gigl_like.data.ingest.label_column import LabelledTable
from gigl_like.data.ingest.time_columns import read_period_ends
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.store.arrays import NO_SPLIT, SPLITS, TEST, map_array, save_array
from gigl_like.data.tables.times import NEVER
from gigl_like.runtime import terminal


def without_late_labels(work: Workspace, labelled: LabelledTable, times: np.ndarray | None) -> LabelledTable:
    """Saves the times. Under a time split, a label must be known before the period after its own begins."""
    name, table = label_task(work.config.pb).known_at, labelled.table
    if times is None:
        problem = "known_at needs examples that have times of their own. Remove it, or for nodes or edges, set time."
        raise work.config.error(f"{task_path(work.config.pb)}.known_at", problem)
    known_at = read_period_ends(table, name)[labelled.rows]
    is_early = np.zeros(len(table), bool)
    is_early[labelled.rows] = known_at < times
    remedy = "A label cannot be known before its example. Correct it, or the table's time_format."
    table.refuse(name, is_early, "is earlier than the row's own time", remedy)
    save_array(labelled.folder, "known_at", known_at)
    if not work.splits_by_time:
        return labelled
    is_late = work.period(known_at, 0).clip(max=TEST) > labelled.split
    is_late &= (known_at != NEVER) & (labelled.split != NO_SPLIT)
    if is_late.any():
        terminal.say(f"{is_late.sum():,} labels are left out, since they became known only after their split's period")
    return replace(labelled, split=np.where(is_late, NO_SPLIT, labelled.split).astype(np.int8))


def require_known_at(work: Workspace, labelled: LabelledTable) -> None:
    """Once the labels are written. A row with no label needs no time."""
    is_blank, known_at = np.zeros(len(labelled.table), bool), map_array(labelled.folder, "known_at")
    for split in SPLITS:
        examples = map_array(labelled.folder, split)
        is_blank[labelled.rows[examples]] = known_at[examples] == NEVER
    remedy = "Give the time at which the row's label became known, or leave the label blank too."
    labelled.table.refuse(label_task(work.config.pb).known_at, is_blank, "", remedy)
