"""Chooses the column that says when each table's rows came to be."""

from collections.abc import Sequence

from gigl_like.commands.init.graph import Edges, Graph, Nodes
from gigl_like.commands.init.sources import Source
from gigl_like.data.guessing.columns import Column, Holds
from gigl_like.data.guessing.names import BIRTH_WORDS, ENTITY_WORDS, JOINING_WORDS, LATE_WORDS


def event_time(source: Source, labels: Sequence[Column] = ()) -> Column | None:
    """The first column of usable times, other than birth dates. One such as `updated_at` is the last resort."""
    columns = [
        column
        for column in source.holding(Holds.TIMES)
        if not column.times.problem and column not in labels and not BIRTH_WORDS.intersection(column.words)
    ]
    return min(columns, key=lambda column: (column.times.are_steps, _is_late(column)), default=None)


def choose_times(graph: Graph, labels: Sequence[Column]) -> dict[Nodes | Edges, Column]:
    if graph.graphs:
        return {}
    times: dict[Nodes | Edges, Column] = {}
    for edges in graph.edges:
        if not edges.of_nodes and (column := event_time(edges.source, labels)):
            times[edges] = column
    for nodes in graph.nodes:
        if (column := event_time(nodes.source, labels)) and _are_events(nodes, column, graph, labels):
            times[nodes] = column
    if not all(column.times.are_steps for column in times.values()):  # Beside dates, small numbers are durations.
        times = {table: column for table, column in times.items() if not column.times.are_steps}
    return times


def _are_events(nodes: Nodes, column: Column, graph: Graph, labels: Sequence[Column]) -> bool:
    """A node is predicted as of its time. That suits a payment or a paper, but a customer would see no order."""
    if _is_late(column) or JOINING_WORDS.intersection(column.words):
        return False
    if any(edges.of_nodes is nodes for edges in graph.edges) and nodes.name not in ENTITY_WORDS:
        return True
    if column.times.are_steps and not graph.edges:
        return False
    children = [edges.source for edges in graph.edges if nodes in (edges.src.nodes, edges.dst.nodes)]
    children += [table.source for table in graph.attachments if table.nodes is nodes]
    return not any(event_time(source, labels) for source in children if source is not nodes.source)


def _is_late(column: Column) -> bool:
    return bool(LATE_WORDS.intersection(column.words))
