"""The counts of `dataset.json`."""

from collections.abc import Iterator
from typing import Any

from gigl_like.data.store.arrays import SPLITS
from gigl_like.report.markup import Html, card, grid, note, number, short, table
from gigl_like.report.subject import Subject

_MOST_LABELS, _MOST_CLASSES = 4, 8


def section(subject: Subject) -> Html:
    statistics = subject.statistics
    nodes = (
        [name, own["count"], own["feature_dim"] or "learned", *_degrees(own), own["isolated"], own.get("new")]
        for name, own in statistics["nodes"].items()
    )
    keys = ("name", "count", "feature_dim", "self_loops", "dropped")
    edges = ([own[key] for key in keys] for own in statistics["edges"])
    header = ["Type", "Nodes", "Features", "Mean degree", "Median", "Max", "Isolated", "New"]
    cards = [
        card("Nodes", table(header, nodes), is_wide=True),
        card("Edges", table(["Type", "Edges", "Features", "Self-loops", "Dropped"], edges), is_wide=True),
        card("Examples", table(["", *SPLITS], _examples(subject)), *_remarks(subject)),
    ]
    if graphs := statistics.get("graphs"):
        counts = ["Graphs", *map(graphs.get, ("count", "feature_dim", "most_nodes"))]
        cards.append(card("Graphs", table(["", "Count", "Features", "Most nodes"], [counts])))
    if gaps := sorted(_gaps(statistics), key=lambda row: -row[1] - row[2]):
        cards.append(card("Columns with gaps", table(["Column", "Missing", "Unseen category"], gaps)))
    return grid(*cards)


def _degrees(counts: dict[str, Any]) -> list[str]:
    return [f"{counts['in_degree'][key]:,.{digits}f}" for key, digits in (("mean", 1), ("median", 0), ("max", 0))]


def _examples(subject: Subject) -> Iterator[list[Any]]:
    yield ["All", *map(subject.graph.split_size, SPLITS)]
    if len(subject.graph.links) > 1:
        for links in subject.statistics["links"]:
            yield [links["name"], *(links[split]["count"] for split in SPLITS)]
    if subject.label_kind == "classes":
        for name, label in _labels(subject):
            for counts in sorted(label.get("classes", []), key=lambda counts: -counts["train"])[:_MOST_CLASSES]:
                yield [f"{short(name, 24)} = {short(counts['class'], 24)}", *(counts[split] for split in SPLITS)]


def _remarks(subject: Subject) -> Iterator[Html]:
    for name, label in _labels(subject):
        if subject.label_kind == "numbers":
            mean, deviation = number(label["train_mean"]), number(label["train_std"])
            yield note(f"{short(name)} has a training mean of {mean}, and a standard deviation of {deviation}.")
        elif subject.label_kind == "classes" and (count := len(label.get("classes", []))) > _MOST_CLASSES:
            yield note(f"{short(name)} has {count:,} classes, of which the {_MOST_CLASSES} commonest are listed.")
    if (count := len(subject.statistics.get("labels", {}))) > _MOST_LABELS:
        yield note(f"dataset.json has all {count:,} label columns.")
    if times := subject.statistics.get("time"):
        yield note(f"Times run from {times['first']} to {times['last']}.")


def _labels(subject: Subject) -> list[tuple[str, dict[str, Any]]]:
    return list(subject.statistics.get("labels", {}).items())[:_MOST_LABELS]


def _gaps(statistics: dict[str, Any]) -> Iterator[list[Any]]:
    owners = [*statistics["nodes"].items(), *((edges["name"], edges) for edges in statistics["edges"])]
    for owner, counts in [*owners, ("graphs", statistics.get("graphs", {}))]:
        missing, unknown = counts.get("missing", {}), counts.get("unknown", {})
        for column in missing | unknown:
            yield [f"{short(owner)}: {short(column)}", missing.get(column, 0), unknown.get(column, 0)]
