"""Describes a prepared graph, as `dataset.json` and on the terminal."""

from typing import Any

import numpy as np

from gigl_like.config.graph_types import EdgeType
from gigl_like.data.store import link_statistics, time_statistics
from gigl_like.data.store.arrays import SPLITS
from gigl_like.data.store.graph import Graph
from gigl_like.data.store.tips import tips
from gigl_like.runtime import terminal

_HUB = 1000  # A hub has this many edges, and a hundred times the mean.


def describe(
    graph: Graph,
    nodes: dict[str, dict[str, Any]],
    edges: list[dict[str, Any]],
    links: dict[EdgeType, dict[str, Any]],
    graphs: dict[str, Any],
    instants: tuple[int, int] | None,
    partitions: int,
) -> dict[str, Any]:
    """Completes what ingest counted for each node type, edge table and supervised edge type, and for graphs.

    `instants` are those of a time split.
    """
    for name, counts in nodes.items():
        degree = np.zeros(len(graph.nodes[name]), np.int64)
        sends = np.zeros(len(degree), bool)
        for kind, stored in graph.edges.items():
            if kind.dst == name:
                degree += np.diff(stored.indptr)
            if kind.src == name:
                sends |= stored.out_degree > 0
        summary = (degree.mean(), np.median(degree), degree.max()) if len(degree) else (0, 0, 0)
        counts["in_degree"] = {"mean": float(summary[0]), "median": float(summary[1]), "max": int(summary[2])}
        hubs = np.flatnonzero(degree >= max(_HUB, 100 * summary[0]))
        hubs = hubs[np.argsort(-degree[hubs], kind="stable")[:5]]
        ids = graph.nodes[name].ids.take(hubs).to_pylist()
        counts["hubs"] = [{"id": each, "in_degree": int(size)} for each, size in zip(ids, degree[hubs])]
        counts["isolated"] = int(((degree == 0) & ~sends).sum())
        counts["no_incoming_edges"] = int((degree == 0).sum())
    found: dict[str, Any] = {"nodes": nodes, "edges": edges}
    if graphs:
        sizes = sum(np.diff(each.indptr) for each in graph.members.values())
        found["graphs"] = graphs | {
            "with_no_nodes": int(np.sum(sizes == 0)),
            "most_nodes": int(np.max(sizes, initial=0)),
        }
    if graph.labels:
        found["splits"] = {name: graph.split_size(name) for name in SPLITS}
        found["labels"] = {label.name: _balance(graph, column) for column, label in enumerate(graph.schema.labels)}
    if links:
        found["splits"] = {name: graph.split_size(name) for name in SPLITS}
        found["links"] = [link_statistics.describe(graph, kind, instants) | counts for kind, counts in links.items()]
    if times := time_statistics.describe(graph, instants):
        found["time"] = times
    shares = [each.pop("by_partition") for each in edges]
    found["partitions"] = [
        {
            "nodes": sum(len(range(part, each["count"], partitions)) for each in nodes.values()),
            "edges": sum(each[part] for each in shares),
        }
        for part in range(partitions)
    ]
    return found | {"tips": list(tips(graph, found))}


def show(statistics: dict[str, Any]) -> None:
    terminal.table(
        ["Node type", "Nodes", "Features", "Mean degree", "Max degree", "Isolated"],
        (
            [
                name,
                each["count"],
                each["feature_dim"] or "learned",
                f"{each['in_degree']['mean']:.1f}",
                each["in_degree"]["max"],
                each["isolated"],
            ]
            for name, each in statistics["nodes"].items()
        ),
    )
    terminal.table(
        ["Edge type", "Edges", "Features", "Self-loops", "Dropped"],
        (
            [each["name"], each["count"], each["feature_dim"], each["self_loops"], each["dropped"]]
            for each in statistics["edges"]
        ),
    )
    if graphs := statistics.get("graphs"):
        terminal.table(
            ["", "Count", "Features", "Most nodes"],
            [["Graphs", *map(graphs.get, ("count", "feature_dim", "most_nodes"))]],
        )
    if "links" in statistics:
        link_statistics.show(statistics["links"])
    if "labels" in statistics:
        rows = [["all", *statistics["splits"].values()]]
        for name, label in list(statistics["labels"].items())[:4]:
            classes = label.get("classes", [])
            rows += [
                [f"{name} = {each['class']}", *(each[split] for split in SPLITS)]
                for each in classes
                if len(classes) <= 12
            ]
        terminal.table(["Labelled examples", *SPLITS], rows)
    for text in statistics["tips"]:
        terminal.tip(text)


def _balance(graph: Graph, column: int) -> dict[str, Any]:
    label = graph.schema.labels[column]
    found: dict[str, Any] = {} if label.not_numbers else {"train_mean": label.mean, "train_std": label.std}
    if label.classes and not label.is_fractional:
        counts = {split: np.zeros(len(label.classes) + 2, np.int64) for split in SPLITS}
        for labels in graph.labels.values():
            for split, members in labels.splits.items():
                np.add.at(counts[split], labels.classes[members, column] + 1, 1)
        found["classes"] = [
            {"class": value} | {split: int(counts[split][index + 1]) for split in SPLITS}
            for index, value in enumerate(label.classes)
        ]
        found["class_not_in_training"] = {split: int(counts[split][-1]) for split in SPLITS[1:]}
    return found
