"""The final metrics, beside those of the baselines."""

from typing import Any

from gigl_like.report.estimators import blend_cards
from gigl_like.report.markup import Html, bars, card, grid, join, note, number, short, table, tag
from gigl_like.report.subject import Omitted, Subject

_BASELINES = {
    "majority_class": "always the commonest training class",
    "mean": "always the training mean",
    "no_graph": "a small network on an example's own features",
    "popularity": "destinations by their number of links",
    "recent_popularity": "destinations by their recent links",
    "relation_popularity": "entities by how often they are at that end of the relation",
    "common_neighbors": "pairs by the neighbours that they share",
    "item_knn": "destinations by their likeness to the source's own",
    "ease": "a linear model of each destination on all the others",
}


def section(subject: Subject) -> Html:
    metrics = subject.metrics
    split = "test" if subject.scored("test") else "val"
    if not (names := subject.scored(split)):
        has_rows = metrics["val"]["count"] or metrics["test"]["count"]
        raise Omitted("no metric is defined on val or test" if has_rows else "the val and test splits are empty")
    name, baselines = names[0], metrics["baselines"]
    rivals = {key: own[name] for key, own in baselines.items() if split == "test" and own.get(name) is not None}
    cards = [card("Every metric", _tables(metrics, name), _key(baselines), is_wide=True)]
    if rivals:
        values = bars([metrics[split][name], *rivals.values()], ["c0", *["grey"] * len(rivals)])
        direction = "lower" if subject.is_lower_better(name) else "higher"
        compared = table([], zip(["This model", *rivals], values), "bars")
        title = f"Test {short(name)} against the baselines ({direction} is better)"
        cards.insert(0, card(title, compared, is_wide=True))
    if decision := metrics.get("decision"):
        cards.append(card(f"The decision, with a threshold of {decision['threshold']:.4g}", _decision(decision)))
    return join(_tiles(subject, split, name, rivals), grid(*cards, *blend_cards(subject)))


def _tiles(subject: Subject, split: str, name: str, rivals: dict[str, float]) -> Html:
    metrics, is_error = subject.metrics, subject.is_lower_better(name)
    value, what = metrics[split][name], short(name)
    foot = f"on {metrics[split]['count']:,} examples"
    if name in metrics["intervals"]:
        foot += f"; 95% interval {_span(metrics['intervals'][name])}"
    tiles = [(f"{split.title()} {what}", number(value), foot)]
    if rivals:
        best = (min if is_error else max)(rivals, key=rivals.__getitem__)
        gap = value - rivals[best]
        verdict = "level with"
        if gap:
            verdict = "better than" if (gap < 0) == is_error else "worse than"
        tiles.append(("Best baseline", number(rivals[best]), best))
        tiles.append(("Difference", f"+{number(gap)}" if gap > 0 else number(gap), f"{verdict} the best baseline"))
    if split == "test" and metrics["val"].get(name) is not None:
        tiles.append((f"Val {what}", number(metrics["val"][name]), f"on {metrics['val']['count']:,} examples"))
    parts = (tag("div", tag("span", top), tag("b", figure), tag("span", foot)) for top, figure, foot in tiles)
    return tag("div", *parts, class_="tiles")


def _tables(metrics: dict[str, Any], headline: str) -> Html:
    """Of the metrics with a cut-off, most are folded away."""
    columns = _val_and_test(metrics) | metrics["baselines"]
    names = dict.fromkeys(name for own in columns.values() for name in own if name != "count")
    folded = [name for name in names if "@" in name and not name.endswith("@10") and name != headline]
    first, rest = (
        table(["Metric", *columns], ([name, *(own.get(name) for own in columns.values())] for name in part), "scores")
        for part in ([name for name in [*names, "count"] if name not in folded], folded)
    )
    return join(first, tag("details", tag("summary", "Other cut-offs"), rest)) if folded else first


def _decision(decision: dict[str, Any]) -> Html:
    columns = _val_and_test(decision)
    return table(
        ["", *columns], ([name, *(own.get(name) for own in columns.values())] for name in decision["val"]), "scores"
    )


def _val_and_test(scores: dict[str, Any]) -> dict[str, dict[str, Any]]:
    columns = {"Val": scores["val"], "Test": scores["test"]}
    if scores["intervals"]:
        columns["95% interval of test"] = {name: _span(ends) for name, ends in scores["intervals"].items()}
    return columns


def _span(ends: list[float]) -> str:
    return " to ".join(number(float(end)) for end in ends)


def _key(baselines: dict[str, Any]) -> Html:
    known = "; ".join(f"{name}: {_BASELINES[name]}" for name in baselines if name in _BASELINES)
    text = f"Baselines are scored on test. {known}." if known else "No baseline was scored."
    return note(text, " A dash means undefined, or not scored.")
