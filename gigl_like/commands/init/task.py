"""Guesses what to predict."""

from dataclasses import dataclass, field
from typing import Literal, NoReturn

from gigl_like.commands.init.graph import Attachment, Edges, Graph, Nodes
from gigl_like.commands.init.labels import find_labels, has_classes, matching, may_be_label
from gigl_like.commands.init.sources import Source
from gigl_like.commands.init.timing import event_time
from gigl_like.config.errors import InputError, quote, suggest
from gigl_like.data.guessing.columns import Column, Holds
from gigl_like.data.guessing.names import CALENDAR_WORDS, names_labels, names_negatives
from gigl_like.data.ingest.splits import named_in
from gigl_like.data.store.arrays import TRAIN


@dataclass
class Task:
    level: Literal["node", "edge", "graph", "link", "triple"]
    source: Source  # The table of the examples.
    owner: Nodes | Edges | None  # None for graphs.
    labels: list[Column] = field(default_factory=list)
    reason: str = ""  # Empty where the user named the labels.
    label_table: Attachment | None = None
    split_table: Attachment | None = None
    negatives: Edges | None = None

    @property
    def split_column(self) -> Column | None:
        source = self.split_table.source if self.split_table else self.source
        return next((column for column in source.holding(Holds.SPLITS) if column not in self.labels), None)


def guess_task(graph: Graph, label_names: list[str]) -> Task:
    """Tables of negatives are taken out of the graph's edges, and those that the task does not read are left out."""
    negatives = [edges for edges in graph.edges if names_negatives(edges.source.stem)]
    if len(negatives) == len(graph.edges):
        negatives = []
    graph.edges = [edges for edges in graph.edges if edges not in negatives]
    candidates = _candidates(graph)
    if label_names:
        task = _with_labels(candidates, label_names) or _refuse_labels(graph, candidates, label_names)
        _refuse_captions(task)
    elif negatives:
        task = _links(graph, "a table of negatives was given, so links are predicted")
    else:
        task = _with_labels(candidates, []) or _unlabelled(graph, candidates)
    for edges in negatives:
        if task.level != "link" or task.negatives:
            graph.unused[edges.source] = "only link prediction reads negatives, and from one table"
        elif edges.source.is_split_by_file or _is_named_for_held_out(edges.source):
            graph.unused[edges.source] = "for eval_negatives, put them in one table with a column named split"
        else:
            task.negatives = edges
    _place_attachments(graph, task)
    _name_by_relation_columns(graph, task)
    if task.level == "link" and not negatives and _holds_triples(graph, task):
        task.level, task.reason = "triple", "the rows are triples of a head, a relation and a tail, with no label"
    return task


def _name_by_relation_columns(graph: Graph, task: Task) -> None:
    """A table of many relations is an edge type with its column's name, so no other may have the same."""
    for edges in graph.edges:
        column, ends = edges.relation_column, (edges.src.node_type, edges.dst.node_type)
        if not column or column in task.labels or column.blanks:
            continue
        taken = [other.relation for other in graph.edges if (other.src.node_type, other.dst.node_type) == ends]
        if column.name not in taken or edges.relation == column.name:
            edges.relation, edges.has_many_relations = column.name, True


def _holds_triples(graph: Graph, task: Task) -> bool:
    """Every edge table is then split, and so they must all say their splits alike."""
    splits = {
        (edges.source.is_split_by_file, *(column.name for column in edges.source.holding(Holds.SPLITS)))
        for edges in graph.edges
    }
    return isinstance(task.owner, Edges) and task.owner.has_many_relations and len(splits) == 1


def _candidates(graph: Graph) -> list[Task]:
    """A task for each table that could hold labels."""
    tasks = [Task("graph", graph.graphs, None)] if graph.graphs else []
    for table in graph.attachments:
        if table.nodes in graph.nodes and event_time(table.source):
            tasks.append(Task("node", table.source, table.nodes, label_table=table))
    if not graph.graphs:
        tasks += [Task("node", nodes.source, nodes) for nodes in graph.nodes]
        tasks += [Task("edge", edges.source, edges) for edges in graph.edges if not edges.of_nodes]
    return tasks


def _free_columns(task: Task) -> list[Column]:
    if task.label_table:
        ids = [task.label_table.ids]
    elif isinstance(task.owner, Edges):
        ids = [task.owner.src.column, task.owner.dst.column]
    else:
        ids = [task.owner.key] if task.owner else []
    return [column for column in task.source.columns if column not in ids]


def _with_labels(candidates: list[Task], names: list[str]) -> Task | None:
    tasks = [task for task in candidates if find_labels(_free_columns(task), names)]
    if not tasks:
        return None
    task, *others = tasks
    task.labels = find_labels(_free_columns(task), names)
    if others:
        tables = " and ".join(other.source.name for other in others)
        task.reason = f"could not tell which table's labels are meant: {tables} would fit as well"
    elif not names:
        task.reason = "from its name; --label names another"
    return task


def _refuse_labels(graph: Graph, candidates: list[Task], names: list[str]) -> NoReturn:
    for table in graph.attachments:
        if find_labels(table.source.columns, names):
            raise InputError(
                f"{table.source.table.name} seems to hold labels for some rows of {table.nodes.source.table.name}. "
                f"Join the label onto that table by {quote(table.ids.name)}, leave it blank where it is not known, "
                "and give that."
            )
    for source, reason in graph.unused.items():
        if find_labels(source.columns, names):
            raise InputError(f"{source.table.name} has the label, but {reason}. Join it to its node table.")
    known = [column for task in candidates for column in task.source.columns]
    for name in names:
        if not matching(known, name):
            nearest = suggest(name, (column.name for column in known))
            raise InputError(f"--label: no table has a column {quote(name)}. {nearest}")
    raise InputError(f"--label: {', '.join(map(quote, names))} must be in one table, and hold no ids of nodes.")


def _refuse_captions(task: Task) -> None:
    for column in task.labels:
        if column.holds in (Holds.WORDS, Holds.TEXT) and column.is_unique and len(column.distinct) > 20:
            raise InputError(
                f"--label: {quote(column.name)} in {task.source.table.name} differs in every row, so it holds names "
                "and not classes. Give another column."
            )


def _unlabelled(graph: Graph, candidates: list[Task]) -> Task:
    """No column is named as a label. A table's shape may still show that it has one."""
    for task in candidates:
        columns = [column for column in _free_columns(task) if column.holds not in (Holds.TIMES, Holds.SPLITS)]
        flags = [column for column in columns if len(column.numbers) == 2]
        has_split = task.split_column or any(_holds_splits(table, task) for table in graph.attachments)
        may_end_in_label = has_split or not task.source.has_header or names_labels(task.source.stem)
        if task.label_table and len(columns) == 1 and may_be_label(columns[0]) and has_split:
            task.labels, task.reason = columns, "the only column beside an id, a time and a split"
        elif task.level == "graph" and len(flags) == 1:
            task.labels, task.reason = flags, "the only column of two numbers"
        elif task.level == "node" and columns and has_classes(columns[-1]) and may_end_in_label:
            reason = "could not tell the label, and took the last column, which holds classes; --label names another"
            task.labels, task.reason = columns[-1:], reason
        if task.labels:
            return task
    if graph.graphs:
        choices = suggest("", (column.name for column in graph.graphs.columns))
        raise InputError(f"{graph.graphs.table.name}: a graph task needs a label. Give --label COLUMN. {choices}")
    if not graph.edges:
        raise InputError("no table holds edges, and no column is a label. Add an edge table, or give --label COLUMN.")
    if any(edges.source.holding(Holds.SPLITS) or edges.source.is_split_by_file for edges in graph.edges):
        return _links(graph, "the edges have a split and no label, so links are predicted")
    reason = "could not tell what to predict, and took these links. To predict a column, give init --label COLUMN"
    columns = [column for task in candidates for column in _free_columns(task)[::-1] if has_classes(column)]
    if names := [quote(column.name) for column in columns if not CALENDAR_WORDS.intersection(column.words)]:
        reason += f", such as {' or '.join(list(dict.fromkeys(names))[:3])}"
    return _links(graph, reason)


def _links(graph: Graph, reason: str) -> Task:
    def rank(edges: Edges) -> tuple[bool, bool, int, int]:
        has_split = bool(edges.source.holding(Holds.SPLITS)) or edges.source.is_split_by_file
        return not edges.of_nodes, has_split, len(edges.source.table), len(edges.dst.column.distinct)

    edges = max(graph.edges, key=rank)
    return Task("link", edges.source, edges, reason=reason)


def _is_named_for_held_out(source: Source) -> bool:
    return bool(named_in(source.stem) - {TRAIN}) and not source.holding(Holds.SPLITS)


def _holds_splits(table: Attachment, task: Task) -> bool:
    return table.nodes is task.owner and table.ids.is_unique and bool(table.source.holding(Holds.SPLITS))


def _place_attachments(graph: Graph, task: Task) -> None:
    for table in graph.attachments:
        if table is task.label_table:
            continue
        owner, ids = table.nodes.source.name, quote(table.ids.name)
        if _holds_splits(table, task) and not task.split_column and not task.label_table:
            task.split_table = table
            continue
        if table.ids.is_unique:
            reason = f"it has more columns for the rows of {owner}. To use them, join it on by {ids}"
        elif event_time(table.source):
            reason = (
                f"its rows tell of {owner} at several times, and link it to nothing. To predict one of its columns, "
                "give init --label COLUMN. To learn from its rows, give them an id"
            )
        else:
            reason = f"could not tell what its rows link to {owner}. To learn from them, give them an id"
        graph.unused[table.source] = reason
