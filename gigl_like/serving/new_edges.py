"""Makes a request's rows the examples of an edge task, until the trial that it is called in ends."""

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store.graph import LabelledEdges
from gigl_like.data.store.links import Pairs
from gigl_like.serving.live.graph import LiveGraph
from gigl_like.serving.live.intake import Intake
from gigl_like.serving.rows.given import Rows
from gigl_like.serving.rows.reader import carried_columns


def put_edges(live: LiveGraph, intake: Intake, edge_type: EdgeType, rows: Rows, are_apart: bool = False) -> Pairs:
    """They join the graph as in their table. `are_apart` is for rows with times that must not see one another."""
    read = intake.read_edges(edge_type, rows, may_drop=False)
    times = read.time
    if times is not None and (are_apart or times.min() == times.max()):  # An edge sees only earlier ones.
        numbers = live.add_attributes(edge_type, read.attributes)
    else:
        numbers = live.add_edges(edge_type, read)
    if times is None:  # It is predicted as of its later end.
        for of_end in (live.times_of(edge_type.src, read.src), live.times_of(edge_type.dst, read.dst)):
            if of_end is not None:
                times = of_end if times is None else of_end.clip(min=times)
    pairs, graph = Pairs(read.src, read.dst, times), live.source.data.graph
    examples = LabelledEdges(pairs, numbers, graph.edges[edge_type].attributes, None)
    live.undo.set_item(graph.labelled_edges, edge_type, examples)
    if edge_type in graph.carried:
        live.undo.set_item(graph.carried, edge_type, carried_columns(rows, graph.carried[edge_type]))
    return pairs
