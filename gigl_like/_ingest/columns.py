"""Matches the column names in a config with those in a file."""

import fnmatch
from collections.abc import Sequence

from gigl_like._config.errors import InputError, quote, suggest


def fold(name: str) -> str:
    return name.strip().casefold()


def is_glob(name: str) -> bool:
    return any(mark in name for mark in "*?[")


class Header:
    """The column names of one file. An exact match wins; failing that, case and surrounding spaces are ignored."""

    def __init__(self, names: Sequence[str], place: str) -> None:
        self.names, self.place = list(names), place
        self._exact: dict[str, list[int]] = {}
        self._folded: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            self._exact.setdefault(name, []).append(index)
            self._folded.setdefault(fold(name), []).append(index)

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._folded

    def index(self, name: str) -> int:
        found = self._exact.get(name) or self._folded.get(fold(name), [])
        if not found:
            raise InputError(f"{self.place}: there is no column {quote(name)}. {suggest(name, self.names)}")
        if len(found) > 1:
            raise InputError(f"{self.place}: {len(found)} columns are named {quote(name)}. Rename all but one.")
        return found[0]

    def resolve(self, name: str) -> str:
        return self.names[self.index(name)]

    def glob(self, pattern: str) -> list[str]:
        found = [name for name in self.names if name and fnmatch.fnmatchcase(fold(name), fold(pattern))]
        if not found:
            raise InputError(f"{self.place}: no column matches {quote(pattern)}. {suggest(pattern, self.names)}")
        return found
