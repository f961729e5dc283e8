"""Chooses the fields of each table. A value that was guessed is a `Guess`, and a column that is left out a remark."""

from dataclasses import dataclass
from typing import Any

from gigl_like._config.errors import quote
from gigl_like._ingest.columns import fold
from gigl_like._pipeline.init.columns import Column
from gigl_like._pipeline.init.graph import Edges, Graph, Nodes
from gigl_like._pipeline.init.sources import Source
from gigl_like._pipeline.init.task import Task

REMARKS = "#"  # The key of a list of comments.
_REASONS = {
    "features": "numbers, booleans or vectors; move any codes to categorical",
    "categorical": "values that repeat",
    "text": "free text, for model_config.text_encoder",
}
_LEFT_OUT = {
    "mixed": "numbers with other values among them",
    "odd time": "times with blanks, or whose time_format is unclear",
    "time": "times",
    "split": "splits",
    "smiles": "molecules",
    "text": "free text",
    "other": "empty, lists of several lengths, or of a type that is not read",
}


@dataclass
class Guess:
    value: Any
    reason: str


def reading_fields(source: Source) -> dict[str, Any]:
    return {"uri": source} | {name: Guess(*guess) for name, guess in source.guesses.items()}


def node_fields(nodes: Nodes, graph: Graph, task: Task) -> dict[str, Any]:
    key = nodes.key
    fields = reading_fields(nodes.source) | {"id": Guess(key.name, "it tells the rows apart")}
    if repeats := key.rows - len(key.distinct):
        fields["on_duplicate_id"] = Guess("keep_first", f"this drops {repeats:,} rows that repeat an id")
    if nodes.graph_id:
        fields["graph_id"] = Guess(nodes.graph_id.name, "its values are ids of graphs")
    used = [key, nodes.graph_id, *(each.dst.column for each in graph.edges)]
    if not graph.graphs:
        fields |= _time(nodes.source, task, used, "a node is predicted as of then, and sees only earlier edges")
    return fields | _features(nodes.source, task, used, has_text=True)


def edge_fields(edges: Edges, graph: Graph, task: Task) -> dict[str, Any]:
    fields: dict[str, Any] = {"src_node_type": edges.src.node_type, "relation": edges.relation}
    fields |= {"dst_node_type": edges.dst.node_type} | end_fields(edges)
    if edges.is_of_node_table:
        return fields
    used: list[Column | None] = [edges.src.column, edges.dst.column]
    used += [each for each in edges.source.columns if graph.graph_key and each.name == graph.graph_key.name]
    for column in edges.source.columns:
        is_amount = column.kind in ("integer", "number") and not column.blanks and column not in task.labels
        if fold(column.name) == "weight" and is_amount and all(v[0].isdigit() for v in column.distinct.to_pylist()):
            fields["weight"] = Guess(column.name, "from its name")
            used.append(column)
    if not graph.graphs:
        fields |= _time(edges.source, task, used, "an edge is seen only after it")
    return fields | _features(edges.source, task, used, has_text=False)


def end_fields(edges: Edges) -> dict[str, Any]:
    fields = reading_fields(edges.source)
    for name, end in (("src", edges.src), ("dst", edges.dst)):
        known = len(end.column.distinct) - end.unknown
        reason = (
            f"{known:,} of its ids are in {end.node_type}'s table"
            if end.nodes
            else "no table lists its ids, so each is a node"
        )
        fields[name] = Guess(end.column.name, reason)
    unknown, blanks = edges.src.unknown + edges.dst.unknown, edges.src.column.blanks + edges.dst.column.blanks
    if unknown or blanks:
        reason = f"this drops the edges of {unknown:,} ids that are in no node table, and of {blanks:,} blanks"
        fields["on_unknown_node"] = Guess("drop", reason)
    return fields


def graph_fields(source: Source, key: Column | None, task: Task) -> dict[str, Any]:
    fields = reading_fields(source) | ({"id": Guess(key.name, "it tells the rows apart")} if key else {})
    if not (smiles := source.of_kind("smiles")):
        return fields | _features(source, task, [key], has_text=False)
    fields["smiles"] = Guess(smiles[0].name, "it holds molecules")
    used = [key, smiles[0], *task.labels]
    others = [each.name for each in source.columns if each not in used and each.name != task.split.get("column")]
    return fields | {REMARKS: [_left_out(others, "beside molecules, they may give the label away")] if others else []}


def _time(source: Source, task: Task, used: list[Column | None], reason: str) -> dict[str, Any]:
    if not (column := next((each for each in source.of_kind("time") if each not in task.labels), None)):
        return {}
    used.append(column)
    fields = {"time": Guess(column.name, reason)}
    return fields | ({"time_format": Guess(column.time_format, "it reads every value")} if column.time_format else {})


def _features(source: Source, task: Task, used: list[Column | None], has_text: bool) -> dict[str, Any]:
    chosen: dict[str, list[str]] = {}
    for column in source.columns:
        is_split = source is task.source and column.name == task.split.get("column")
        if column not in used and column not in task.labels and not is_split:
            chosen.setdefault(_role(column, has_text), []).append(column.name)
    fields: dict[str, Any] = {name: Guess(chosen.pop(name), why) for name, why in _REASONS.items() if name in chosen}
    return fields | {REMARKS: [_left_out(names, reason) for reason, names in chosen.items()]}


def _role(column: Column, has_text: bool) -> str:
    """A field's name, or why the column is left out."""
    if column.kind == "text" and has_text and not column.is_named_as_ids:
        return "text"
    if column.kind in _LEFT_OUT:
        return _LEFT_OUT[column.kind]
    if column.is_identifier:
        return "identifiers, which tell rows apart and no more"
    return "categorical" if column.kind in ("word", "set") or column.is_named_as_ids else "features"


def _left_out(names: list[str], reason: str) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return f"guess: left out {', '.join(map(quote, names[:5]))}{more}: {reason}"
