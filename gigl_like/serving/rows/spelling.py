"""Finds the text that a table's own value would have given a request's category.

A value loses its column's type on the way to a request. A float32 0.1 arrives as 0.10000000149011612, a decimal 1.50
as 1.5, and a timestamp in any notation. Categories are matched by their text, so these would all be unknown.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.data.tables.values import INTEGER

_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?"
_ISO_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:.*)?"


class CategorySpellings:
    """Finds the category of a vocabulary that stands for the same number or instant as a value."""

    def __init__(self, vocabulary: pa.Array) -> None:
        self._by_meaning: dict[Decimal | datetime, list[str]] = {}
        candidates = vocabulary.filter(pc.match_substring_regex(vocabulary, f"^({_NUMBER}|{_ISO_TIME})$"))
        if pc.all(pc.match_substring_regex(candidates, f"^{INTEGER}$")).as_py():  # These match as they are.
            return
        for text in candidates.to_pylist():
            if (meaning := Decimal(text) if re.fullmatch(_NUMBER, text) else _instant(text)) is not None:
                self._by_meaning.setdefault(meaning, []).append(text)

    def spell(self, value: Any) -> Any:
        """A value stays as it is if no category fits, or several do. So does text, unless it is a time."""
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
    if isinstance(value, str):
        instant = _instant(value)
        return [instant] if instant else []
    if isinstance(value, bool) or not isinstance(value, int | float):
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
