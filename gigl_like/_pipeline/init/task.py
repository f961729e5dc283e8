"""Guesses what to predict, and how to split the examples."""

import datetime
import fnmatch
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gigl_like._config.errors import InputError, quote, suggest
from gigl_like._config.graph_types import LINK_TASK
from gigl_like._config.times import SECOND
from gigl_like._ingest.columns import fold
from gigl_like._ingest.times import read_times
from gigl_like._pipeline.init.columns import Column
from gigl_like._pipeline.init.graph import Edges, Graph, Nodes
from gigl_like._pipeline.init.sources import Source

_LABEL_NAMES = ("label", "labels", "class", "target", "y")


@dataclass
class Task:
    name: str  # Of `task_metadata`.
    source: Source
    owner: Nodes | Edges | None  # None for graphs.
    labels: list[Column]
    reason: str  # Empty where the user named the labels.
    negatives: Edges | None = None
    split: dict[str, Any] = field(default_factory=dict)
    split_reason: str = ""


def guess_task(graph: Graph, labels: list[str]) -> Task:
    """A table of negatives is taken out of the graph's edges."""
    negatives = next((each for each in graph.edges if each.relation.split("_")[0].startswith("neg")), None)
    if negatives and len(graph.edges) > 1:
        graph.edges.remove(negatives)
    else:
        negatives = None
    task = _labelled(graph, labels) or _unlabelled(graph)
    if isinstance(task.owner, Nodes):
        _refuse_labels_apart(graph, task.owner, task.labels)
    if task.name == LINK_TASK:
        task.negatives = negatives
    elif negatives:
        graph.unused.append(negatives.source)
    task.split, task.split_reason = _split(graph, task)
    if graph.split_table and "table" not in task.split:
        graph.unused.append(graph.split_table.source)
    return task


def _labelled(graph: Graph, labels: list[str]) -> Task | None:
    tasks = [Task("graph_based_task_metadata", graph.graphs, None, [], "")] if graph.graphs else []
    tasks += [Task("node_based_task_metadata", each.source, each, [], "") for each in graph.nodes]
    tasks += [Task("link_based_task_metadata", each.source, each, [], "") for each in graph.edges]
    for task in tasks:
        ids = [task.owner.src.column, task.owner.dst.column] if isinstance(task.owner, Edges) else []
        columns = [each for each in task.source.columns if each not in ids]
        if labels:
            found = [_matching(columns, name) for name in labels]
            task.labels = list(dict.fromkeys(each for some in found for each in some)) if all(found) else []
        else:
            task.labels = [each for each in columns if fold(each.name) in _LABEL_NAMES and len(each.distinct) > 1][:1]
            task.reason = "from its name; --label names another"
        if task.labels:
            return task
    if not labels:
        return None
    for source in graph.unused:
        if any(_matching(source.columns, name) for name in labels):
            raise InputError(f"{source.table.name} has the label, but no edge leads to it. Join it to its node table.")
    known = [column for task in tasks for column in task.source.columns]
    for name in (name for name in labels if not _matching(known, name)):
        raise InputError(f"--label: no table has a column {quote(name)}. {suggest(name, (c.name for c in known))}")
    raise InputError(f"--label: {', '.join(map(quote, labels))} must be in one table, and no end of an edge.")


def _refuse_labels_apart(graph: Graph, labelled: Nodes, labels: list[Column]) -> None:
    """Taken for a node table, a file of labels would lose the rows that have none yet, and lend them its times."""
    key = labelled.key
    if any(each not in (key, *labels) and each.kind not in ("time", "split") for each in labelled.source.columns):
        return
    for source in (each.source for each in graph.edges if not each.is_of_node_table):
        for column in (each for each in source.columns if fold(each.name) == fold(key.name) and each.is_unique):
            if len(key.distinct) < len(column.distinct) and key.found_in(column) == len(key.distinct):
                raise InputError(
                    f"{labelled.source.table.name} seems to hold labels for some rows of {source.table.name}. Join the "
                    f"label onto that table by {quote(key.name)}, leave it blank where it is not known, and give that."
                )


def _matching(columns: list[Column], name: str) -> list[Column]:
    return (
        [each for each in columns if each.name == name]
        or [each for each in columns if fold(each.name) == fold(name)]
        or [each for each in columns if fnmatch.fnmatchcase(fold(each.name), fold(name))]
    )


def _unlabelled(graph: Graph) -> Task:
    if graph.graphs:
        flags = [
            each for each in graph.graphs.columns if each.kind in ("integer", "number") and len(each.distinct) == 2
        ]
        if len(flags) == 1:
            return Task("graph_based_task_metadata", graph.graphs, None, flags, "the only column of two numbers")
        names = suggest("", (each.name for each in graph.graphs.columns))
        raise InputError(f"{graph.graphs.table.name}: a graph task needs a label. Give --label COLUMN. {names}")
    if not graph.edges:
        raise InputError("no table holds edges, and no column is a label. Add an edge table, or give --label COLUMN.")
    edges = max(graph.edges, key=lambda each: (not each.is_of_node_table, len(each.source.table)))
    return Task(LINK_TASK, edges.source, edges, [], "no label was given or found, so links are predicted")


def _split(graph: Graph, task: Task) -> tuple[dict[str, Any], str]:
    source, listed = task.source, graph.split_table
    if columns := [each for each in source.of_kind("split") if each not in task.labels]:
        return {"column": columns[0].name}, "it holds the names of splits"
    if listed and isinstance(task.owner, Nodes):
        table = {"uri": listed.source, "id": listed.key.name, "column": listed.source.of_kind("split")[0].name}
        return {"table": table}, "it holds only ids and the names of splits"
    if source.is_split_by_file:
        return {"files": {}}, "the files are named for splits"
    if source is graph.graphs and source.of_kind("smiles"):
        return {"scaffold": {"val": 0.1, "test": 0.1}}, "held-out molecules then differ in structure"
    has_own_times = task.owner and not (isinstance(task.owner, Edges) and task.owner.is_of_node_table)
    if has_own_times and (column := next((each for each in source.of_kind("time") if each not in task.labels), None)):
        times = read_times(source.table, column.name, column.time_format) // SECOND
        val, test = np.quantile(times, [0.8, 0.9], method="higher").tolist()
        if times.min() < val < test:
            start = datetime.datetime(1970, 1, 1)
            val, test = ((start + datetime.timedelta(seconds=each)).isoformat() + "Z" for each in (val, test))
            return {
                "time": {"val": val, "test": test}
            }, "the last tenth is for test, and the tenth before for validation"
    return {"hash": {"val": 0.1, "test": 0.1}}, "no split was found"
