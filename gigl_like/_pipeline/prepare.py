"""Prepares the graph for training, without torch."""

from gigl_like._config.config import Config
from gigl_like._ingest.cache import prepared_graph
from gigl_like._store import statistics
from gigl_like._store.graph import Graph


def prepare(config: Config) -> Graph:
    if not config.pb.task_metadata.WhichOneof("task"):
        problem = (
            "training needs a task, such as task_metadata: {node_based_task_metadata: {labels: [COLUMN]}}. Add it."
        )
        raise config.error("task_metadata", problem)
    graph = prepared_graph(config)
    statistics.show(graph.statistics())
    return graph
