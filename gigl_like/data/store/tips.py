"""Says what looks wrong in a prepared graph's statistics."""

from collections.abc import Iterator
from typing import Any

from gigl_like.config.errors import quote
from gigl_like.data.store import link_statistics, time_statistics
from gigl_like.data.store.arrays import SPLITS
from gigl_like.data.store.graph import Graph


def tips(graph: Graph, found: dict[str, Any]) -> Iterator[str]:
    for name, each in found["nodes"].items():
        if each["duplicates_dropped"]:
            yield f"{each['duplicates_dropped']:,} {name} rows repeat an id and were dropped, as on_duplicate_id asks."
        if each["isolated"] > 0.05 * each["count"] and "links" not in found:  # Held-out edges leave nodes alone too.
            yield (
                f"{each['isolated']:,} of {each['count']:,} {name} nodes have no edge, so only their own features "
                "describe them. Check that the edge tables are complete."
            )
        if name in graph.schema.supervised and each["isolated"] < each["no_incoming_edges"] == each["count"]:
            yield f"no edge leads into a {name} node, so the model cannot use the graph. Unset is_graph_directed."
        if hubs := [f"{quote(hub['id'])} has {hub['in_degree']:,} edges" for hub in each["hubs"]]:
            yield f"{name} has hubs: {', '.join(hubs)}. If one is a placeholder, such as 0, remove its edges."
        if each["new"]:
            yield (
                f"{each['new']:,} {name} nodes are not in training, and have is_new set."
                + " Their learned vector is zeros." * (not each["feature_dim"])
            )
        if each.get("unlabelled_in_splits"):
            yield f"{each['unlabelled_in_splits']:,} {name} nodes have no label. They get predictions, and no score."
        yield from _column_tips(name, each)
    for each in found["edges"]:
        if each["dropped"]:
            yield f"{each['dropped']:,} edges of {each['name']} have an unknown end and were dropped."
        if not each["count"]:
            yield f"{each['name']} has no edges. Check its table."
        elif each["parallel"] >= 0.45 * each["count"] and "unlabelled_in_splits" not in each:
            yield (
                f"{each['parallel']:,} of {each['count']:,} edges of {each['name']} repeat a pair, and each carries a "
                "message. If the table lists both directions, set is_graph_directed. To merge them, set parallel_edges."
            )
        if each.get("unlabelled_in_splits"):
            yield f"{each['unlabelled_in_splits']:,} edges of {each['name']} have no label, and so no score."
        yield from _column_tips(each["name"], each)
    if graphs := found.get("graphs"):
        yield from _graph_tips(graphs)
    for each in found.get("links", []):
        yield from link_statistics.tips(each)
    if "time" in found:
        yield from time_statistics.tips(found["time"])
    for split, size in found.get("splits", {}).items():
        if not size:
            lost = "The last model is kept, with no early stopping" if split == "val" else "It gets no scores"
            yield f"the {split} split is empty. {lost}. Check dataset_config.split."
    for name, label in found.get("labels", {}).items():
        yield from _label_tips(quote(name), label)


def _graph_tips(graphs: dict[str, Any]) -> Iterator[str]:
    if unparsed := graphs.get("unparsed_smiles"):
        rows = ", ".join(str(each["row"]) for each in unparsed[:12]) + ", ..." * (len(unparsed) > 12)
        yield f"{len(unparsed):,} SMILES do not parse, and were skipped: rows {rows}, from 0. See dataset.json."
    for key, what in (
        ("duplicates_dropped", "rows of graphs repeat an id and were dropped, as on_duplicate_id asks"),
        ("with_no_nodes", "graphs have no nodes. Check that the node tables are complete"),
        ("unlabelled_in_splits", "graphs have no label. They get predictions, and no score"),
    ):
        if graphs.get(key):
            yield f"{graphs[key]:,} {what}."
    yield from _column_tips("graphs", graphs)


def _column_tips(owner: str, counts: dict[str, Any]) -> Iterator[str]:
    for key, what in (("missing", "missing or infinite values"), ("unknown", "categories that training lacks")):
        if columns := [f"{quote(name)} {count:,}" for name, count in counts[key].items()]:
            yield f"{owner} has {what}: {', '.join(columns[:5])}{', ...' * (len(columns) > 5)}."


def _label_tips(name: str, label: dict[str, Any]) -> Iterator[str]:
    counts = [each["train"] for each in label.get("classes", [])]
    if len(counts) > 20 and "train_mean" in label and sum(counts) < 20 * len(counts):
        yield f"{name} has {len(counts):,} whole numbers. Only a regression task uses their order."
    elif counts and max(counts) >= 10 * min(counts):
        yield (
            f"the classes of {name} are imbalanced: from {min(counts):,} to {max(counts):,} training examples. "
            "Judge by macro_f1 or pr_auc rather than acc."
        )
    totals = {split: sum(each[split] for each in label.get("classes", [])) for split in SPLITS}
    for split in (each for each in SPLITS[1:] if min(totals[each], totals["train"]) >= 100 and len(counts) == 2):
        rare = min(label["classes"], key=lambda each: each["train"])
        rates = [rare[each] / totals[each] for each in ("train", split)]
        if max(rates) > 2 * min(rates) and max(rates) * totals[split] >= 20:
            yield f"{name} is {quote(rare['class'])} for {rates[0]:.1%} of train and {rates[1]:.1%} of {split}."
    if unseen := sum(label.get("class_not_in_training", {}).values()):
        yield f"{unseen:,} held-out rows have a value of {name} that training lacks. As classes, they count as wrong."
