"""The counts of `dataset.json`."""

from collections.abc import Iterator
from typing import Any

from gigl_like.data.store.arrays import SPLITS
from gigl_like.report.markup import Html, card, grid, note, number, short, table
from gigl_like.report.subject import Subject

_MOST_LABELS, _MOST_CLASSES = 4, 8


def section(subject: Subject) -> Html:
    found = subject.statistics
    nodes = (
        [name, each["count"], each["feature_dim"] or "learned", *_degrees(each), each["isolated"], each.get("new")]
        for name, each in found["nodes"].items()
    )
    edges = (
        [each[key] for key in ("name", "count", "feature_dim", "self_loops", "dropped")] for each in found["edges"]
    )
    header = ["Type", "Nodes", "Features", "Mean degree", "Median", "Max", "Isolated", "New"]
    cards = [
        card("Nodes", table(header, nodes), is_wide=True),
        card("Edges", table(["Type", "Edges", "Features", "Self-loops", "Dropped"], edges), is_wide=True),
        card("Examples", table(["", *SPLITS], _examples(subject)), *_remarks(subject)),
    ]
    if graphs := found.get("graphs"):
        counts = ["Graphs", *map(graphs.get, ("count", "feature_dim", "most_nodes"))]
        cards.append(card("Graphs", table(["", "Count", "Features", "Most nodes"], [counts])))
    if gaps := sorted(_gaps(found), key=lambda row: -row[1] - row[2]):
        cards.append(card("Columns with gaps", table(["Column", "Missing", "Unseen category"], gaps)))
    return grid(*cards)


def _degrees(counts: dict[str, Any]) -> list[str]:
    return [f"{counts['in_degree'][key]:,.{digits}f}" for key, digits in (("mean", 1), ("median", 0), ("max", 0))]


def _examples(subject: Subject) -> Iterator[list[Any]]:
    yield ["All", *map(subject.graph.split_size, SPLITS)]
    for each in subject.statistics["links"] if len(subject.graph.links) > 1 else ():
        yield [each["name"], *(each[split]["count"] for split in SPLITS)]
    for name, label in _labels(subject) if subject.label_kind == "classes" else ():
        for each in sorted(label.get("classes", []), key=lambda each: -each["train"])[:_MOST_CLASSES]:
            yield [f"{short(name, 24)} = {short(each['class'], 24)}", *(each[split] for split in SPLITS)]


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


def _gaps(found: dict[str, Any]) -> Iterator[list[Any]]:
    owners = [*found["nodes"].items(), *((each["name"], each) for each in found["edges"])]
    for owner, counts in [*owners, ("graphs", found.get("graphs", {}))]:
        missing, unknown = counts.get("missing", {}), counts.get("unknown", {})
        for column in missing | unknown:
            yield [f"{short(owner)}: {short(column)}", missing.get(column, 0), unknown.get(column, 0)]
