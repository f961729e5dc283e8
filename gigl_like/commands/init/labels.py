"""Finds the columns to predict, and tells classes from amounts."""

import fnmatch

from gigl_like.data.guessing.columns import FEW_CLASSES, Column, Holds
from gigl_like.data.guessing.names import neo4j_type
from gigl_like.data.ingest.check_labels import placeholders
from gigl_like.data.tables.columns import fold

_LABEL_NAMES = (["label"], ["labels"], ["class"], ["target"], ["y"])


def find_labels(columns: list[Column], names: list[str]) -> list[Column]:
    """The columns that `names` stand for, if all are here. With no names, one that is named and filled as a label."""
    if names:
        matches = [matching(columns, name) for name in names]
        return list(dict.fromkeys(column for some in matches for column in some)) if all(matches) else []
    names_here = [column.words for column in columns]
    for column in columns:
        is_end = column.words == ["target"] and (["source"] in names_here or ["src"] in names_here)
        is_place = column.words == ["y"] and ["x"] in names_here and not has_classes(column)
        is_named = column.words in _LABEL_NAMES and (column.name.strip().isalpha() or neo4j_type(column.name))
        if is_named and may_be_label(column) and not is_end and not is_place:
            return [column]
    return []


def matching(columns: list[Column], name: str) -> list[Column]:
    return (
        [column for column in columns if column.name == name]
        or [column for column in columns if fold(column.name) == fold(name)]
        or [column for column in columns if fnmatch.fnmatchcase(fold(column.name), fold(name))]
    )


def may_be_label(column: Column) -> bool:
    """A caption, which differs in nearly every row, is no class."""
    if column.holds is Holds.WORDS:
        return len(column.distinct) > 1 and not column.is_identifier
    return column.holds in (Holds.INTEGERS, Holds.NUMBERS, Holds.MIXED) and len(column.distinct) > 1


def has_classes(column: Column) -> bool:
    """Whether it has a few values, each in several rows."""
    count = len(column.distinct)
    is_fractional = bool((column.numbers % 1).any())
    is_few = count <= min(FEW_CLASSES, (column.rows - column.blanks) / 2)
    return may_be_label(column) and is_few and not is_fractional and not column.is_named_as_amounts


def missing_values(column: Column) -> list[str]:
    """The values that seem to mean that a row has no label."""
    is_signed = {"sign", "vote", "sentiment", "polarity", "stance", "direction"}.intersection(column.words)
    return [value for value in placeholders(column.distinct) if not (is_signed and value == "-1")]
