"""A query's conditions, as SQL. Its values go in as parameters."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from gigl_like.config.query.terms import Aggregate, Column, Comparison, Condition, Value
from gigl_like.config.times import read_instant
from gigl_like.data.query.rows import Joined, Rows
from gigl_like.data.query.sources.loaded import Reading
from gigl_like.data.tables.values import INTEGER


class Conditions:
    """Over the rows of one table. As in SQL, a comparison with a blank is neither true nor false.

    Attributes:
        joined: The rows, with the ancestors that the conditions have named so far.
        parameters: By name, for the statement that holds the conditions.
    """

    def __init__(self, rows: Rows, table: str, aggregates: Mapping[Aggregate, str] | None = None) -> None:
        """`aggregates` has SQL for the value of each."""
        self._rows, self._aggregates = rows, aggregates or {}
        self.joined = Joined(rows, table)
        self.parameters: dict[str, Any] = {}

    def holds(self, condition: Condition | None, seen_at: str = "") -> str:
        """With `seen_at`, which is SQL for a time, what was not known by then is blank."""
        if condition is None:
            return "true"
        if isinstance(condition, Comparison):
            return self._compared(condition, seen_at)
        parts = [self.holds(part, seen_at) for part in condition.parts]
        return f"(NOT {parts[0]})" if condition.operator == "NOT" else f"({f' {condition.operator} '.join(parts)})"

    def value(self, column: Column, reading: Reading, seen_at: str = "") -> str:
        value = f"{self._row(column)}.{self._rows.column(column.table, column.name, reading)}"
        if not seen_at:
            return value
        is_known = [f"coalesce({self._row(column)}.time <= {seen_at}, true)"]
        if known_at := self.known_at(column):
            is_known.append(f"{known_at} <= {seen_at}")
        return f"CASE WHEN {' AND '.join(is_known)} THEN {value} END"

    def known_at(self, column: Column) -> str:
        """SQL for when a late value or a date became known. It is empty for other columns."""
        known_at = self._rows.known_at(column.table, column.name)
        return known_at and f"{self._row(column)}.{known_at}"

    def _row(self, column: Column) -> str:
        return self.joined.row(self._rows.bound.path_to(self.joined.table, column))

    def _compared(self, test: Comparison, seen_at: str) -> str:
        reading: Reading = "number"
        if isinstance(test.operand, Aggregate):
            operand = self._aggregates[test.operand]
        else:
            operand = self.value(test.operand, reading := self._rows.bound.reading(test), seen_at)
        if test.operator == "IS NULL":
            return f"({operand} IS NULL)"
        values = ", ".join(self._parameter(value, reading) for value in test.values)
        return f"({operand} {test.operator} ({values}))"

    def _parameter(self, value: Value, reading: Reading) -> str:
        name = f"p{len(self.parameters)}"
        if reading == "time":
            self.parameters[name] = read_instant(str(value))
        elif reading == "number":
            self.parameters[name] = float(value)
        else:
            self.parameters[name] = canonical_text(value, reading)
        return f"${name}"


def canonical_text(value: Value, reading: Reading) -> str:
    """As the column's own text is read."""
    text = re.sub(rf"\A{INTEGER}\.0+\Z", r"\1", str(value))
    if reading == "key":
        return text
    return text.lower() if text.lower() in ("true", "false") else unicodedata.normalize("NFC", text)
