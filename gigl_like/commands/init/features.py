"""Makes each column that has no other use a feature, or says why it is left out."""

from collections.abc import Collection
from typing import Any

from gigl_like.commands.init.columns import Column, Holds
from gigl_like.commands.init.giveaways import find_giveaways
from gigl_like.commands.init.labels import find_labels
from gigl_like.commands.init.names import CAPTION_WORDS, CODE_WORDS, neo4j_type
from gigl_like.commands.init.sources import Guess, Source
from gigl_like.commands.init.task import Task
from gigl_like.commands.init.yaml_text import REMARKS, listed
from gigl_like.config.errors import quote
from gigl_like.data.ingest.splits import named_in

_FIELDS = {
    "features": "numbers, booleans or vectors; move any codes to categorical",
    "categorical": "values that repeat, and codes",
    "text": "free text, for model_config.text_encoder",
}
_LEFT_OUT = {
    Holds.TIMES: "times, which are no features",
    Holds.SPLITS: "the names of splits, which this task does not use",
    Holds.SMILES: "molecules, which only a table of graphs can have",
    Holds.NOTHING: "no row has a value",
    Holds.UNREAD: "structures, or lists of numbers that differ in length",
}
_GIVEAWAY = (
    "it alone predicts the label almost perfectly. init could not tell whether it is known before the label is. "
    "If so, add it here and to the task's trusted_features"
)


def feature_fields(
    source: Source, task: Task, used: Collection[Column | None], may_have_text: bool = False, code: Column | None = None
) -> dict[Any, Any]:
    """`code` is a column that is categorical even if it holds numbers."""
    free = [column for column in source.columns if column not in (*used, *task.labels, task.split_column)]
    reasons = {column: _why_left_out(column, task, may_have_text) for column in free}
    if source is task.source:
        inputs = [column for column in free if not reasons[column]]
        reasons |= dict.fromkeys(find_giveaways(source.table, inputs, task.labels), _GIVEAWAY)
    by_use: dict[str, list[Column]] = {}
    for column, reason in reasons.items():
        field = "categorical" if column is code else _field_of(column)
        by_use.setdefault(reason or field, []).append(column)
    separators = {
        column.name: {"separator": column.separator} for column in by_use.get("categorical", []) if column.separator
    }
    fields: dict[Any, Any] = {}
    for field, contents in _FIELDS.items():
        if field in by_use:
            fields[field] = Guess([column.name for column in by_use.pop(field)], contents)
    if separators:
        fields["sets"] = Guess(separators, 'the values seem to be joined; "" reads the whole text as one category')
    fields[REMARKS] = [left_out(columns, reason) for reason, columns in by_use.items()]
    return fields


def left_out(columns: list[Column], reason: str) -> str:
    return f"left out {listed([column.name for column in columns])}: {reason}"


def _field_of(column: Column) -> str:
    if column.holds is Holds.TEXT:
        return "text"
    is_code = (
        (CODE_WORDS | {"label"}).intersection(column.words[-1:])
        and not column.is_named_as_amounts
        and len(column.distinct) > 2
    )
    if column.holds is Holds.INTEGERS and (is_code or column.is_named_as_ids or column.is_named_as_entities):
        return "categorical"
    return "categorical" if column.holds in (Holds.WORDS, Holds.SETS) else "features"


def _why_left_out(column: Column, task: Task, may_have_text: bool) -> str:
    """It is empty for a feature."""
    if neo4j_type(column.name) == "ignore":
        return "its header says so"
    if column.holds is Holds.TIMES and column.times.problem:
        return f"could not tell these times: {column.times.problem}"
    if column.holds in _LEFT_OUT:
        return _LEFT_OUT[column.holds]
    if column.holds is Holds.MIXED and not column.is_named_as_ids:
        return (
            f"could not tell what {quote(column.odd_value)} means among numbers. Blank such values, to use the others"
        )
    if column.holds is Holds.WORDS and len(column.distinct) == 1 and not column.blanks:
        return "every row has the same value"
    if len(column.numbers) == 2 and named_in(column.name) and {"mask", "is", "in"}.intersection(column.words):
        return "could not tell the split from flags. To use it, write train, val or test in one column"
    if task.level == "link" and find_labels([column], []):
        return "it is named as a label, which may not be known when links are predicted"
    if column.holds is Holds.TEXT and not column.is_named_as_ids:
        if not may_have_text:
            return "free text, which only a node table can have"
        return "names; list them under text if their words matter" if CAPTION_WORDS.intersection(column.words) else ""
    if column.is_identifier:
        return "identifiers, which tell rows apart and no more"
    return ""
