"""Finds out whether a column holds times, and in which format."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.errors import InputError
from gigl_like.data.guessing.names import AMOUNT_WORDS, ENTITY_WORDS, ID_WORDS, TIME_WORDS, neo4j_type, words_of
from gigl_like.data.tables.date_shapes import MOST, are_dates, digit_formats, telling_digit_formats
from gigl_like.data.tables.table import Table
from gigl_like.data.tables.times import find_format, is_typed, read_times

_UNITS = {"seconds": 1, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_STEP_WORDS = {"time", "timestamp", "ts", "t", "step", "timestep"}
_YEAR_1973, _YEAR_1990, _TEN_YEARS = 1e8, 6.3e8, 3.2e8
_SAMPLE = 200


@dataclass(frozen=True)
class Times:
    time_format: str = ""
    problem: str = ""  # Why the column cannot be a table's `time`.
    doubt: str = ""  # What the values leave open.
    are_steps: bool = False  # Small numbers, which no calendar places.


def written_times(table: Table, name: str, texts: pa.Array) -> Times | None:
    """For a column that is not numbers. `texts` are its distinct values."""
    if not is_typed(table, name) and not are_dates(texts[:_SAMPLE].to_pylist()):
        return None
    try:
        time_format = find_format(table, name)
    except InputError:
        return Times(doubt="whether the day or the month comes first. Set time_format to day_first or month_first")
    return _checked(table, name, time_format)


def numeric_times(table: Table, name: str, texts: pa.Array, numbers: np.ndarray) -> Times | None:
    """For a column of numbers, which has these distinct values. With no telling name, the values must show it."""
    words = words_of(name)
    is_named = bool(TIME_WORDS.intersection(words)) or "date" in name.lower() or "time" in neo4j_type(name)
    if not is_named and (len(numbers) < 10 or (ID_WORDS | ENTITY_WORDS | AMOUNT_WORDS).intersection(words)):
        return None
    if times := _digit_dates(table, name, texts, numbers, is_named):
        return times
    for unit, in_second in _UNITS.items():
        seconds = numbers / in_second
        recent = seconds[(seconds > (_YEAR_1973 if is_named else _YEAR_1990)) & (seconds < time.time() + _TEN_YEARS)]
        if len(recent) >= MOST * len(numbers) and (is_named or np.ptp(recent) > 3600):
            if seconds.min() <= 0:
                return Times(problem="some are 0 or less, which may stand for a time that is not known")
            return _checked(table, name, unit)
    if "date" in words and numbers.min() >= 20_000 and numbers.max() < 60_000:
        return _checked(table, name, "spreadsheet_days")
    if words and _STEP_WORDS.issuperset(words) and words != ["t"] and len(numbers) > 2:
        return replace(_checked(table, name, "seconds"), are_steps=True)
    if {"date", "timestamp", "datetime"}.intersection(words[-1:]) and len(numbers) > 2:
        return Times(problem="the numbers are in no format that is known")
    return None


def _digit_dates(table: Table, name: str, texts: pa.Array, numbers: np.ndarray, is_named: bool) -> Times | None:
    """Such as 240131. Of several formats that read them all, the right one nearly always gives the shortest period."""
    fitting = digit_formats(numbers) if is_named else telling_digit_formats(numbers)
    if not fitting:
        return None
    if pc.any(pc.match_substring_regex(texts, r"^(\d{3,5}|\d{7})$")).as_py():
        if is_named and numbers.max() >= 100_000:
            return Times(problem="some have lost a leading zero")
        return None
    periods = {
        time_format: np.ptp(read_times(table, name, time_format))
        for time_format in fitting
        if not _checked(table, name, time_format).problem
    }
    if not periods:
        return _checked(table, name, fitting[0])
    best, *others = sorted(periods, key=periods.__getitem__)
    doubt = f"the format, since {' and '.join(others)} would read every value too" if others else ""
    return Times(best, doubt=doubt)


def _checked(table: Table, name: str, time_format: str) -> Times:
    try:
        read_times(table, name, time_format)
    except InputError as error:
        return Times(time_format, problem=str(error))
    return Times(time_format)
