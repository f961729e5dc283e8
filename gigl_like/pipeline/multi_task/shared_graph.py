"""Each task prepares the graph with its own examples. These checks compare the results."""

import itertools

from gigl_like.config.config import Config
from gigl_like.config.errors import quote
from gigl_like.config.multi_task import TASKS_PATH, tasks_of
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.schema import Schema


def check_shared_graph(config: Config, graphs: dict[str, Graph]) -> None:
    tasks = tasks_of(config.pb)
    for (name, graph), (other_name, other) in itertools.combinations(graphs.items(), 2):
        labels = {label.name for label in graph.schema.labels} & {label.name for label in other.schema.labels}
        if labels and graph.labels.keys() & other.labels.keys() and tasks[name].split != tasks[other_name].split:
            problem = f"{name} and {other_name} both predict {quote(min(labels))}, and their splits differ"
            remedy = "Give them one split."
            raise config.error(
                TASKS_PATH, f"{problem}, so each would train on labels that the other holds out. {remedy}"
            )
        if _inputs(graph.schema) != _inputs(other.schema):
            problem = f"{name} and {other_name} make different inputs of the tables, so they cannot share an encoder."
            raise config.error(TASKS_PATH, f"{problem} Name the tables' features outright, and not by globs.")


def _inputs(schema: Schema) -> tuple[object, ...]:
    clock = schema.clock
    return schema.nodes, schema.edges, clock and (clock.nodes, clock.edges, clock.span, clock.tick)
