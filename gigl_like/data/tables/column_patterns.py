"""Matches one column against a setting's names and globs, where no table is open."""

import fnmatch
from collections.abc import Sequence

from gigl_like.data.tables.columns import expand_runs, fold


def matches_any(column: str, patterns: Sequence[str]) -> bool:
    names = map(fold, expand_runs(patterns, "the config"))
    return any(name == fold(column) or fnmatch.fnmatchcase(fold(column), name) for name in names)
