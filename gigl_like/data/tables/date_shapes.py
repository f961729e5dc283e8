"""Tells dates from other values by how they are written: for reading them, for the checks, and for `init`."""

import re
from collections.abc import Sequence

import numpy as np

from gigl_like.config.dates import MONTHS, ORDERS, PARTS, read_day
from gigl_like.config.times import COMPACT_DATE

MOST = 0.9  # The other values may be mistakes, or stand for a time that is not known.
SPREADSHEET_DAY = r"(3[3-9]|4\d)\d{3}([.,]\d+)?"  # From 1990 to 2036.
_YEAR, _MONTH, _DAY = r"(19|20)\d\d", "(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_SHORT_MONTH, _LONG_MONTH = (f"(?i:{'|'.join(name[:size] for name in MONTHS)})" for size in (3, None))
# Formats that a column shows by its values alone. DuckDB reads these patterns too.
EVIDENT_FORMATS = {
    "%Y%m%d": COMPACT_DATE,
    "%Y%m%d%H%M": rf"{COMPACT_DATE}[0-2]\d[0-5]\d",
    "%Y%m%d%H%M%S": rf"{COMPACT_DATE}[0-2]\d[0-5]\d[0-5]\d",
    "%Y%m%dT%H%M": rf"{COMPACT_DATE}T\d{{4}}",
    "%Y%m%dT%H%MZ": rf"{COMPACT_DATE}T\d{{4}}Z",
    "%Y%m%dT%H%M%S": rf"{COMPACT_DATE}T\d{{6}}",
    "%Y%m%dT%H%M%SZ": rf"{COMPACT_DATE}T\d{{6}}Z",
    "%Y-%m-%dT%H": rf"{_YEAR}-{_MONTH}-{_DAY}T[0-2]\d",
    "%Y-%m": f"{_YEAR}-{_MONTH}",
    "%Y/%m": f"{_YEAR}/{_MONTH}",
    "%m/%Y": f"({_MONTH}|[1-9])/{_YEAR}",
    "%m-%Y": f"{_MONTH}-{_YEAR}",
    "%b %Y": f"{_SHORT_MONTH} {_YEAR}",
    "%b-%Y": f"{_SHORT_MONTH}-{_YEAR}",
    "%B %Y": f"{_LONG_MONTH} {_YEAR}",
}
_DIGIT_FORMATS = {
    "%Y%m%d": COMPACT_DATE,
    "%d%m%Y": _DAY + _MONTH + _YEAR,
    "%m%d%Y": _MONTH + _DAY + _YEAR,
    "%y%m%d": r"\d\d" + _MONTH + _DAY,
    "%d%m%y": _DAY + _MONTH + r"\d\d",
    "%m%d%y": _MONTH + _DAY + r"\d\d",
    "%Y%m": _YEAR + _MONTH,
    "%Y%m%d%H%M": EVIDENT_FORMATS["%Y%m%d%H%M"],
    "%Y%m%d%H%M%S": EVIDENT_FORMATS["%Y%m%d%H%M%S"],
}
_SAMPLE = 300


def are_dates(texts: Sequence[str]) -> bool:
    """Whether a column's distinct values are dates, under any name."""
    return sum(_is_date(text.strip().upper()) for text in texts) >= MOST * len(texts) > 0


def mostly(texts: Sequence[str], pattern: str) -> bool:
    return sum(bool(re.fullmatch(pattern, text)) for text in texts) >= MOST * len(texts) > 0


def digit_formats(numbers: np.ndarray) -> list[str]:
    """The formats, such as `%y%m%d`, that read most of these distinct numbers. Leading zeros may be lost."""
    texts = [f"{number:.15g}" for number in numbers[:: len(numbers) // _SAMPLE + 1].tolist()]
    largest = np.quantile(numbers, MOST, method="lower")
    width = next((width for width in (6, 8) if 10 ** (width - 2) <= largest < 10**width), 0)
    padded = [text.zfill(width) for text in texts]
    return [time_format for time_format, pattern in _DIGIT_FORMATS.items() if mostly(padded, pattern)]


def telling_digit_formats(numbers: np.ndarray) -> list[str]:
    """As `digit_formats`, where no name speaks for a date. Steps that are few or close together fit by chance."""
    fewest = 3 if numbers.max() >= 100_000 else 20  # A third of all numbers of five digits fit.
    if len(numbers) < fewest or np.ptp(numbers) < 2 * len(numbers):
        return []
    by_chance = ("%d%m%y", "%m%d%y") if np.ptp(numbers) < 10_000 else ()  # Such as all from 110100 to 111299.
    return [time_format for time_format in digit_formats(numbers) if time_format not in by_chance]


def latest_reading(text: str) -> int | None:
    """The day that upper-case text names, in whichever order of day and month makes it latest."""
    if len(text) > 100 or not (parts := re.match(PARTS, text)):
        return None
    day, _, year = parts.groups("")
    if re.fullmatch(r"\d+\.\d+\.\d+", day) and not re.fullmatch(r"\d\d\.\d\d\.\d\d|.*\d{4}.*", day):
        return None  # A version, such as 1.2.10.
    if re.fullmatch(COMPACT_DATE, day):
        day = f"{day[:4]}-{day[4:6]}-{day[6:]}"
    return max((start for order in ORDERS if (start := read_day(day + year, order)) is not None), default=None)


def _is_date(text: str) -> bool:
    return any(re.fullmatch(pattern, text) for pattern in EVIDENT_FORMATS.values()) or latest_reading(text) is not None
