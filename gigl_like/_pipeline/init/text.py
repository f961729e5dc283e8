"""Writes the guesses as YAML with comments."""

import itertools
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gigl_like._config.errors import quote
from gigl_like._config.parser import BOOLEANS
from gigl_like._pipeline.init.fields import REMARKS, Guess, edge_fields, end_fields, graph_fields, node_fields
from gigl_like._pipeline.init.graph import Edges, Graph, Nodes, row_ids
from gigl_like._pipeline.init.sources import Source
from gigl_like._pipeline.init.task import Task

_HEADER = """\
# Written by gigl-like init. Check each line that is marked `guess`.
# Paths start from this file's folder. Fields that are left out have defaults.
"""
_MIN_RUN = 8


def config_text(graph: Graph, task: Task, output: Path) -> str:
    dataset: dict[str, Any] = {
        REMARKS: [
            f"guess: left out {quote(Path(each.table.name).name)}: no edge or split uses its ids"
            for each in graph.unused
        ]
    }
    if graph.graphs:
        dataset["graphs"] = graph_fields(graph.graphs, graph.graph_key, task)
    if graph.nodes:
        dataset["nodes"] = {each.name: node_fields(each, graph, task) for each in graph.nodes}
    if graph.edges:
        dataset["edges"] = [edge_fields(each, graph, task) for each in graph.edges]
    dataset["split"] = Guess(task.split, task.split_reason)
    config = {"dataset_config": dataset, "task_metadata": {task.name: _task_fields(task)}}
    if graph.edges:
        config["shared_config"] = {"is_graph_directed": _direction(graph)}
    return _HEADER + "".join(f"{line}\n" for line in _lines(config, output.absolute().parent.resolve()))


def _task_fields(task: Task) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if isinstance(owner := task.owner, Nodes):
        fields["supervision_node_types"] = [owner.name]
    elif isinstance(owner, Edges):
        kinds = [
            {"src_node_type": owner.src.node_type, "relation": owner.relation, "dst_node_type": owner.dst.node_type}
        ]
        fields["supervision_edge_types"] = kinds if task.labels else Guess(kinds, task.reason)
    if names := [each.name for each in task.labels]:
        fields["labels"] = Guess(names, task.reason) if task.reason else names
    if any(each.kind == "integer" and len(each.distinct) > 2 for each in task.labels):
        kind = task.name.partition("_")[0].replace("link", "edge")
        fields[REMARKS] = [
            f"guess: whole numbers are classes; for amounts, set trainer_config.cls_path: {kind}_regression"
        ]
    if isinstance(owner, Edges) and task.labels and (key := row_ids(owner)):
        fields.setdefault(REMARKS, []).append(
            f"guess: rows are edges, so results have their row numbers. For results by {quote(key.name)}, "
            "make them nodes, as the fraud guide does"
        )
    if task.negatives:
        is_held_out = any(each.name == task.split.get("column") for each in task.negatives.source.columns)
        name = "eval_negatives" if is_held_out else "hard_negatives"
        fields[name] = Guess(end_fields(task.negatives), "from the file's name")
    return fields


def _direction(graph: Graph) -> Guess:
    if all(map(_lists_both_ways, graph.edges)):
        return Guess(True, "the edges are listed in both directions already")
    return Guess(False, "messages pass both ways along each edge")


def _lists_both_ways(edges: Edges) -> bool:
    table = edges.source.table
    src, dst = (f"{table.column(end.column.name)}::VARCHAR" for end in (edges.src, edges.dst))
    lone = f"SELECT {src}, {dst} FROM {table.sql} EXCEPT SELECT {dst}, {src} FROM {table.sql}"
    return edges.src.node_type == edges.dst.node_type and not table.db.one(f"SELECT count(*) FROM ({lone})")[0]


def _lines(fields: dict[str, Any], folder: Path) -> Iterator[str]:
    for name, value in fields.items():
        if name == REMARKS:
            yield from map(_comment, value)
            continue
        start, note = f"{_scalar(name)}:", ""
        if isinstance(value, Guess):
            value, note = value.value, "  " + _comment(f"guess: {value.reason}")
        if isinstance(value, Source):
            value = _uri(value.table.name, folder)
        if isinstance(value, dict) and value:
            yield start + note
            yield from (f"  {line}" for line in _lines(value, folder))
        elif isinstance(value, list) and isinstance(value[0], dict):
            yield start + note
            for item in value:
                yield from (f"  {' ' if at else '-'} {line}" for at, line in enumerate(_lines(item, folder)))
        elif isinstance(value, list):
            names = list(map(_scalar, value if name == "labels" else _with_runs(value)))
            rows = [", ".join(names[at : at + 6]) for at in range(0, len(names), 6)]
            yield from (
                [f"{start} [{rows[0]}]{note}"]
                if len(rows) == 1
                else [f"{start} [{note}", *(f"  {row}," for row in rows), "  ]"]
            )
        else:
            yield f"{start} {'{}' if value == {} else _scalar(value)}{note}"


def _uri(uri: str, folder: Path) -> str:
    if "://" in uri:
        return uri
    relative = os.path.relpath(uri, folder)
    return uri if relative.startswith("../../../") else f"./{relative}" if relative.startswith("~") else relative


def _with_runs(names: list[str]) -> Iterator[str]:
    """`w1`, `w2` and so on to `w99` become `w{1..99}`."""

    def run_of(at: int) -> tuple[str, int]:
        found = re.fullmatch(r"([\w .-]{0,100}?)(0|[1-9][0-9]{0,8})", names[at])
        return (found[1], int(found[2]) - at) if found else ("{", at)

    for (prefix, offset), places in itertools.groupby(range(len(names)), run_of):
        run = list(places)
        if len(run) < _MIN_RUN:
            yield from (names[at] for at in run)
        else:
            yield f"{prefix}{{{run[0] + offset}..{run[-1] + offset}}}"


def _scalar(value: Any) -> str:
    """Text is quoted wherever any YAML reader could take it for something else."""
    if not isinstance(value, str):
        return str(value).lower()
    if re.fullmatch(r"([A-Za-z_/]|\.\.?/)[A-Za-z0-9_./-]*", value) and value.lower() not in (*BOOLEANS, "null"):
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()


def _comment(text: str) -> str:
    """YAML ends a line at more characters than a newline."""
    return "# " + "".join(each if each.isprintable() else " " for each in text)
