"""What was checked for leakage, what was found, and what was not checked."""

import itertools
from collections.abc import Iterator
from typing import Any, Literal

from gigl_like.data.ingest.giveaways import LEAST_ROWS, checked_labels
from gigl_like.data.store.arrays import SPLITS
from gigl_like.report.markup import Html, card, grid, note, short, tag
from gigl_like.report.subject import Subject

_MOST_FINDINGS, _MOST_LINES = 30, 20
_STYLES = {"None found": "good", "Look": "warn", "Note": "plain", "Not checked": "plain"}

Finding = tuple[Literal["None found", "Look", "Note", "Not checked"], str, object]  # A verdict, on what, and the facts.


def section(subject: Subject) -> Html:
    statistics = subject.statistics
    findings = [*_giveaways(subject), *itertools.chain(*map(_links, statistics.get("links", []))), *_times(statistics)]
    findings.sort(key=lambda finding: finding[0] != "Look")
    items = [_item(*finding) for finding in findings[:_MOST_FINDINGS]]
    if len(findings) > _MOST_FINDINGS:
        items.append(_item("Note", f"{len(findings) - _MOST_FINDINGS:,} more checks", "dataset.json has their counts."))
    unchecked = (
        "Neighbours' and their edges' features, vectors, text, and columns in combination; the same thing under two "
        "ids; and whether a value was known at the time that its row gives."
    )
    items.append(_item("Not checked", "Other ways to leak", unchecked))
    cards = [card("Checks", tag("ul", *items, class_="findings"), is_wide=True)]
    if statistics["tips"]:
        cards.append(card("Warnings from preparing the data", _lines(statistics["tips"]), is_wide=True))
    return grid(*cards)


def _item(verdict: str, title: str, facts: object) -> Html:
    badge = tag("span", verdict, class_=f"badge {_STYLES[verdict]}")
    return tag("li", badge, tag("div", tag("b", title), tag("div", facts)))


def _lines(lines: list[str]) -> Html:
    items = [tag("li", short(line, 600)) for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        items.append(note(f"And {len(lines) - _MOST_LINES:,} more."))
    return tag("ul", *items, class_="lines")


def _giveaways(subject: Subject) -> Iterator[Finding]:
    graph, title = subject.graph, "A feature that gives the label away"
    if subject.label_kind == "none" or not graph.labels:
        return
    columns = 0
    for root_type, labels in graph.labels.items():
        if len(labels.splits["train"]) >= LEAST_ROWS:
            features = graph.schema.root_features(root_type)
            columns += len(features.categorical) + sum(len(column.shift) == 1 for column in features.numeric)
    if subject.warnings:
        yield "Look", title, _lines(subject.warnings)
    elif not columns:
        yield "Not checked", title, f"It needs {LEAST_ROWS} training examples with a number or category of their own."
    else:
        count = len(checked_labels(graph))
        which = f"any of the first {count} labels" if count < len(graph.schema.labels) else "a label"
        facts = (
            f"A small tree was fitted to each number or category column of the examples themselves ({columns:,} in "
            f"all). None predicts {which} almost perfectly, on enough training rows to rule out chance."
        )
        yield "None found", title, facts


def _links(statistics: dict[str, Any]) -> Iterator[Finding]:
    name, held_out = short(statistics["name"], 100), [statistics[split] for split in SPLITS[1:]]
    if not (total := sum(counts["count"] for counts in held_out)):
        yield "Not checked", f"Held-out links of {name}", "There are none."
        return
    for other in statistics["test"]["overlap"]:
        count = sum(counts["overlap"][other] for counts in held_out)
        facts = f"{count:,} of the {total:,} held-out links of {name} have their ends joined by such an edge"
        facts += " that their split can see." if statistics["is_split_by_time"] else " in the training graph."
        if count:
            facts += " That is a leak unless the edge is known before the link, as an earlier event is."
        yield "Look" if count else "None found", f"Held-out pairs visible in {short(other, 100)}", facts
    if negatives := sum(counts.get("negatives", 0) for counts in held_out):
        count = statistics.get("eval_negatives_that_are_links", 0)
        facts = f"{count:,} pairs of eval_negatives were links of {name} and were dropped. {negatives:,} remain."
        yield "Note" if count else "None found", "Negatives that are links", facts
    if mirrors := ", ".join(statistics["mirrored_by"]):
        yield "Note", "Tables that repeat the links", f"A link's copies in {short(mirrors, 300)} are hidden with it."
    if moved := statistics["moved_to_a_later_split"]:
        yield "Note", "Pairs in two splits", f"{moved:,} edges were moved to the later split of their reverse or copy."


def _times(statistics: dict[str, Any]) -> Iterator[Finding]:
    title, times = "Training on the future", statistics.get("time")
    if not times:
        yield "Not checked", title, "No table has times."
    elif "test_begins" in times:
        facts = f"The split is by time: val begins at {times['val_begins']}, and test at {times['test_begins']}."
        yield "Note", title, facts
    else:
        yield "Look", title, "The data has times and is not split by them, so training examples may follow test ones."
