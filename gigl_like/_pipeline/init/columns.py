"""Says what a column seems to hold, from its name and all of its values."""

import re
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from gigl_like._config.errors import InputError
from gigl_like._ingest import splits, values
from gigl_like._ingest.table import Table
from gigl_like._ingest.times import read_times

Kind = Literal[
    "integer", "number", "mixed", "vector", "set", "split", "time", "odd time", "smiles", "text", "word", "other"
]

_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "cid", "idx", "index", "key", "num", "unnamed", "node", "nodeid"}
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "at", "created"}
_NUMBER = r"[-+]?(\d+MARK?\d*|MARK\d+)(e[-+]?\d+)?|[-+]?inf(inity)?"
_DATE = r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2}(\d\d)?)([t ].*)?"
_SMILES = r"(\[[^\] ]+\]|Br|Cl|[BCNOPSFIbcnops*()=#$:/\\.%0-9+@-])+"
_DAY_FORMATS = [
    day.replace("/", mark) + hour
    for day in ("%d/%m/%Y", "%m/%d/%Y")
    for mark in "/.-"
    for hour in ("", " %H:%M", " %H:%M:%S")
]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+", name)]


@dataclass(eq=False)
class Column:
    name: str
    kind: Kind
    rows: int
    blanks: int
    distinct: pa.Array  # As text, with `9.0` as `9`. Of lists, one value stands for all.
    time_format: str = ""

    @property
    def is_unique(self) -> bool:
        return len(self.distinct) == self.rows - self.blanks

    @property
    def may_be_ids(self) -> bool:
        return self.kind in ("integer", "word", "text", "mixed")

    @property
    def is_named_as_ids(self) -> bool:
        words = words_of(self.name)
        is_bare = len(words) == 1 and words[0] in _ID_WORDS
        return self.may_be_ids and (is_bare or words[-1:] in (["id"], ["uuid"]) or words[:1] == ["id"])

    @property
    def is_identifier(self) -> bool:
        """Whether it only tells rows apart. A few whole numbers may all differ by chance, unless they count rows."""
        count = len(self.distinct)
        if self.kind in ("word", "mixed"):
            return self.is_unique or count > max(20, (0.5 if self.is_named_as_ids else 0.9) * self.rows)
        if self.kind != "integer" or count <= 2:
            return False
        if self.is_named_as_ids:
            return count > 0.5 * self.rows
        numbers = self.distinct.cast(pa.float64()).to_numpy()
        return self.is_unique and (count >= 50 or numbers.max() - numbers.min() < count or numbers.min() > 1e7)

    def found_in(self, other: "Column") -> int:
        """How many of the distinct values the other column has too."""
        return int(pc.sum(pc.is_in(self.distinct, other.distinct)).as_py() or 0)


def describe(table: Table, name: str) -> Column:
    stored = table.type_of(name)
    if stored.endswith("]") or stored.startswith(("STRUCT", "MAP", "BLOB")):
        item = stored.removesuffix("[]")
        is_numeric = values.is_integer(item) or values.is_fraction(item) or item == "BOOLEAN"
        kind: Kind = "set" if item == "VARCHAR" else "other"
        if is_numeric:
            widths = f"SELECT count(DISTINCT nullif(len({table.column(name)}), 0)) FROM {table.sql}"
            kind = "vector" if table.db.one(widths)[0] == 1 else "other"
        return Column(name, kind, len(table), 0, pa.array([""]))
    text = table.fetch(f"nullif({table.column(name)}::VARCHAR, '')")
    distinct = pc.unique(pc.replace_substring_regex(pc.unique(text), rf"^{values.INTEGER}\.0+$", r"\1")).drop_null()
    column = Column(name, "other", len(table), text.null_count, distinct)
    column.kind = _kind(table, column)
    return column


def _kind(table: Table, column: Column) -> Kind:
    lower = pc.utf8_lower(column.distinct)
    given = lower.filter(pc.invert(pc.is_in(lower, pa.array(values.MISSING_WORDS, lower.type))))
    words = set(words_of(column.name))
    if not len(given):
        return "other"
    if _share(given, "|".join(splits.SPLIT_WORDS)) == 1 and _share(given, "train(ing)?"):
        return "split"
    if _share(given, _DATE) == 1:
        return _time_kind(table, column, [""], _DAY_FORMATS)
    if _share(given, "|".join(values.TRUE_WORDS + values.FALSE_WORDS)) == 1:
        return "number"
    numbers = _share(given, _NUMBER.replace("MARK", "[.,]" if table.has_decimal_commas else r"\."))
    if numbers == 1:
        if words & _TIME_WORDS and (formats := _units(given)):
            return _time_kind(table, column, formats, [])
        if _share(given, values.INTEGER) == 1:
            return "integer"
        is_code = _share(given, r"\d+") == 1 or words_of(column.name)[-1:] == ["id"]  # Such as 007, or 2301.0042.
        return "word" if is_code else "number"
    if values.find_vectors(table, [column.name]):
        lengths = table.fetch(f"len({values.vector(table, column.name)})")
        if not lengths.null_count:
            return "vector" if len(set(pc.unique(lengths).to_pylist()) - {0}) == 1 else "other"
    if numbers > 0.8:
        return "mixed"
    if "smiles" in words or (
        _share(pc.utf8_trim_whitespace(column.distinct), _SMILES) > 0.95 and _share(given, r".*c.*[(=].*") > 0.3
    ):
        return "smiles"
    if _share(given, r".*\|.*") > 0.3:
        return "set"
    return "text" if _share(given, r"(?s).*\S\s+\S.*") > 0.5 and len(given) > 0.5 * column.rows else "word"


def _units(given: pa.Array) -> list[str]:
    """The time formats in which some numbers could be recent. Small ones are more often durations."""
    least = pc.min(pc.replace_substring(given, ",", ".").cast(pa.float64())).as_py()
    if 19_000_000 < least < 21_000_000:
        return ["%Y%m%d"]
    units = ("", "milliseconds", "microseconds", "nanoseconds")
    return [unit for power, unit in enumerate(units) if 1e8 <= least / 1000**power < 1e10]


def _time_kind(table: Table, column: Column, likely: list[str], others: list[str]) -> Kind:
    """Times are used only if exactly one format reads them all."""
    for formats in (likely, others):
        if len(fitting := [each for each in formats if _reads(table, column.name, each)]) == 1:
            column.time_format = fitting[0]
            return "time"
    return "odd time"


def _reads(table: Table, name: str, time_format: str) -> bool:
    try:
        read_times(table, name, time_format)
    except InputError:
        return False
    return True


def _share(text: pa.Array, pattern: str) -> float:
    return float(pc.mean(pc.match_substring_regex(text, f"^(?:{pattern})$")).as_py())
