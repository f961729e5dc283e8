"""Matches the column names in a config with those in a file."""

import fnmatch
import re
import unicodedata
from collections.abc import Sequence

from gigl_like.config.errors import InputError, quote, suggest

MAX_COLUMNS = 20_000
MAX_VECTOR = 65_536
_RUN = re.compile(r"\{([0-9]{1,9})\.\.([0-9]{1,9})\}")


def fold(name: str) -> str:
    """Without the differences of letter case, spaces, line breaks and the form of accents."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def is_glob(name: str) -> bool:
    return any(mark in name for mark in "*?[") or bool(_RUN.search(name))


def expand_runs(names: Sequence[str], place: str) -> list[str]:
    """`w{1..3}` stands for w1, w2 and w3, and `w{01..10}` keeps its zeros."""
    expanded: list[str] = []
    for name in names:
        if not (run := _RUN.search(name)):
            expanded.append(name)
            continue
        numbers = range(int(run[1]), int(run[2]) + 1)
        if not numbers:
            raise InputError(f"{place}: {quote(name)} counts down. Put the lower number first.")
        _require_few(len(expanded) + len(numbers), place)
        if len(name) > 200:
            raise InputError(f"{place}: {quote(name)} is over 200 characters long. Shorten it.")
        expanded += [f"{name[: run.start()]}{number:0{len(run[1])}}{name[run.end() :]}" for number in numbers]
    return expanded


def _require_few(count: int, place: str) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"{place}: there are more than {MAX_COLUMNS:,} columns, which is the limit. "
            "Keep those that the job needs, or put the numbers in one column of lists."
        )


class Header:
    """The column names of one file. An exact match wins; failing that, case and spacing are ignored."""

    def __init__(self, names: Sequence[str], place: str, hint: str = "") -> None:
        """`hint` ends the message about a missing column."""
        _require_few(len(names), place)
        self.names, self.place, self._hint = list(names), place, hint
        self._exact: dict[str, list[int]] = {}
        self._folded: dict[str, list[int]] = {}
        for index, name in enumerate(names):
            self._exact.setdefault(name, []).append(index)
            self._folded.setdefault(fold(name), []).append(index)

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._folded

    def with_names(self, more: Sequence[str]) -> "Header":
        return Header([*self.names, *more], self.place, self._hint)

    def index(self, name: str) -> int:
        places = self._exact.get(name) or self._folded.get(fold(name), [])
        if not places:
            raise InputError(f"{self.place}: there is no column {quote(name)}. {suggest(name, self.names)}{self._hint}")
        if len(places) > 1:
            raise InputError(f"{self.place}: {len(places)} columns are named {quote(name)}. Rename all but one.")
        return places[0]

    def resolve(self, name: str) -> str:
        return self.names[self.index(name)]

    def glob(self, pattern: str) -> list[str]:
        if _RUN.search(pattern):
            return [self.resolve(name) for name in expand_runs([pattern], self.place)]
        matches = [name for name in self.names if name and fnmatch.fnmatchcase(fold(name), fold(pattern))]
        if not matches:
            raise InputError(f"{self.place}: no column matches {quote(pattern)}. {suggest(pattern, self.names)}")
        return matches
