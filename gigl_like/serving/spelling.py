"""Writes a request's values as text that ingest reads to what the table's own value would give.

A value loses its column's type on the way to a request. A float32 0.1 arrives as 0.10000000149011612, a decimal 1.50
as 1.5, and a timestamp in any notation. Categories are matched by their text, so these would all be unknown.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.data.store.clock import TimeColumn
from gigl_like.data.tables.values import INTEGER

_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?"
_ISO_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:.*)?"


def plain(value: Any) -> Any:
    """In Python's own types, with None for every way in which NumPy and pandas say that a value is missing."""
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")  # Nanoseconds would become an integer.
    if isinstance(value, pa.Scalar):
        value = value.as_py()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, str | int | Mapping):
        return value
    if isinstance(value, float | Decimal | date):
        return value if value == value else None
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if str(value) == "<NA>" else str(value)


def without_decimal_mark(value: Any) -> Any:
    """A number is the same whichever mark the table's text has: 1.234 is written as 1234e-3."""
    if not isinstance(value, float | Decimal) or not (number := Decimal(str(value))).is_finite():
        return value
    is_negative, digits, exponent = number.as_tuple()
    return f"{'-' if is_negative else ''}{''.join(map(str, digits))}e{exponent}"


def time_format_for(times: Sequence[Any], given: str, trained: TimeColumn | None) -> str:
    """A few rows cannot show their format as a whole column does, so they take the one that training used."""
    time_format = given or (trained.time_format if trained else "")
    if all(isinstance(time, date) for time in times):
        return ""
    if not time_format.startswith("%Y-") and all(re.fullmatch(_ISO_TIME, str(time)) for time in times):
        return ""
    if not time_format and trained and trained.is_counted:
        return "seconds"
    return time_format


class CategorySpellings:
    """Finds the category of a vocabulary that stands for the same number or instant as a value."""

    def __init__(self, vocabulary: pa.Array) -> None:
        self._by_meaning: dict[Decimal | datetime, list[str]] = {}
        candidates = vocabulary.filter(pc.match_substring_regex(vocabulary, f"^({_NUMBER}|{_ISO_TIME})$"))
        if pc.all(pc.match_substring_regex(candidates, f"^{INTEGER}$")).as_py():  # Ingest matches these itself.
            return
        for text in candidates.to_pylist():
            if (meaning := Decimal(text) if re.fullmatch(_NUMBER, text) else _instant(text)) is not None:
                self._by_meaning.setdefault(meaning, []).append(text)

    def spell(self, value: Any) -> Any:
        """A value stays as it is if no category fits, or several do. So does text, unless it is a time."""
        if isinstance(value, list):
            return [self.spell(item) for item in value]
        if not self._by_meaning:
            return value
        for meaning in _meanings(value):
            spellings = self._by_meaning.get(meaning, [])
            if str(value) in spellings:
                return str(value)
            if spellings:
                return spellings[0] if len(spellings) == 1 else value
        return value


def _meanings(value: Any) -> list[Decimal | datetime]:
    if isinstance(value, str | date):
        instant = _instant(str(value))
        return [instant] if instant else []
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return []
    with np.errstate(over="ignore"):
        is_float32 = isinstance(value, float) and float(np.float32(value)) == value
    return [Decimal(str(value)), Decimal(str(np.float32(value)))] if is_float32 else [Decimal(str(value))]


def _instant(text: str) -> datetime | None:
    if re.fullmatch(_ISO_TIME, text):
        with suppress(ValueError):
            time = datetime.fromisoformat(text)
            return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None
