"""Keeps every task's labels and splits out of the inputs of all tasks of the job."""

from collections.abc import Collection
from typing import Any

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.config.graph_types import EdgeType, label_task, link_types
from gigl_like.config.proto.gbml_config_pb2 import GbmlConfig
from gigl_like.config.tables import labelled_tables
from gigl_like.data.ingest.workspace import Workspace
from gigl_like.data.tables.column_patterns import matches_any
from gigl_like.data.tables.columns import fold
from gigl_like.data.tables.files import find_files
from gigl_like.data.tables.shared_rows import origin_of
from gigl_like.data.tables.table import Table


def shares_labels(work: Workspace, task: GbmlConfig, path: str, spec: Any) -> bool:
    """Whether a table reads rows that have labels. As edges with the examples' own times, it cannot show them."""
    return any(
        _overlaps(work, path, other, table) and not (".edges." in path and spec.time and spec.time == table.time)
        for other, table in labelled_tables(task).items()
    )


def _overlaps(work: Workspace, path: str, other: str, labelled: Any) -> bool:
    if other in work.files:
        return work.shared_rows.overlap(path, other)
    if not (work.config.other_tasks and work.has_supervision and path in work.files):
        return False
    # Another task's label table is no part of this task's graph.
    origins = set(map(origin_of, find_files(work.config, other, labelled.uri)))
    return not origins.isdisjoint(map(origin_of, work.files[path]))


def columns_of_tasks(work: Workspace, path: str, table: Table, roles: dict[str, str]) -> dict[str, str]:
    """The roles of the columns that any task reads from a table. Raises InputError if a label has another role."""
    columns: dict[str, str] = {}
    structure = {name: role for name, role in roles.items() if role in ("id", "time", "relation", "graph_id")}
    if weight := getattr(table.spec, "weight", ""):
        structure[weight] = "weight"
    for task in work.config.all_tasks:
        holds_links = ".edges." in path and EdgeType.of(table.spec) in link_types(task)
        if holds_links or path in labelled_tables(task) or shares_labels(work, task, path, table.spec):
            own = columns_of_task(task, table, structure)
            columns |= {name: role for name, role in own.items() if columns.get(name) != "label"}
    for name, role in structure.items():
        if columns.get(table.header.resolve(name)) == "label":
            raise work.config.error(path, f"{name} is a task's label, so it cannot be the {role} too. Name another.")
    return {name: role for name, role in columns.items() if role in ("label", "split") or name not in roles}


def columns_of_task(task: GbmlConfig, table: Table, reserved: Collection[str]) -> dict[str, str]:
    """Those that the table has, by role. A glob of labels passes over the `reserved` ones."""
    labelled = label_task(task)
    named = dict.fromkeys([labelled.known_at, labelled.weight, *labelled.carry], "carried column")
    named[task.dataset_config.split.column] = "split"
    columns = {table.header.resolve(name): role for name, role in named.items() if name and name in table.header}
    taken = set(map(fold, [*reserved, *columns])) - set(map(fold, labelled.labels))
    labels = [name for name in table.header.names if matches_any(name, labelled.labels) and fold(name) not in taken]
    return columns | dict.fromkeys(labels, "label")


def without_labels(config: Config, path: str, table: Table, signs: list[str], roles: dict[str, str]) -> list[str]:
    """A label that said which rows are links would teach its held-out values to the encoder."""
    kept = [name for name in signs if roles.get(table.header.resolve(name)) != "label"]
    if table.spec.sign and kept != signs:
        problem = f"{quote(table.spec.sign)} is another task's label, so it cannot say which rows are links."
        raise config.error(f"{path}.sign", f"{problem} Remove sign, and every row is a link.")
    return kept
