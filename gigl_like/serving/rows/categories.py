"""Reads one cell as a category or a set of them. `data/features/categories.py` reads whole columns, in SQL."""

import bisect
import math
import re
import unicodedata
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.data.store.schema import FIRST_CODE, MISSING, UNKNOWN, Category
from gigl_like.data.tables.values import INTEGER
from gigl_like.serving.rows.given import BadCell
from gigl_like.serving.rows.spelling import CategorySpellings

_ZERO_FRACTION = re.compile(rf"{INTEGER}\.0+")
_LIST = re.compile(r"""\[.*\]|\{[^:]*\}|\(['"].*['"],?\)|\(\)""", re.DOTALL)
_MEMBER = re.compile(r"""\s*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,]+))""", re.DOTALL)
_KEPT_CODES = 4096


class Vocabulary:
    """`separator` joins the members of a set, and `decimal_mark` is the table's."""

    def __init__(self, category: Category, transforms: Path, separator: str = "", decimal_mark: str = "") -> None:
        self.category, self._separator, self._decimal_mark = category, separator or "|", decimal_mark
        self._words = category.values(transforms, pa.large_string())
        self._order = pc.sort_indices(self._words).to_numpy()
        self._known_code = lru_cache(_KEPT_CODES)(self._search)

    def codes(self, value: Any) -> list[int]:
        """One, or for a set one or more."""
        if self.category.is_set:
            texts = (self._text(member).strip(" ") for member in self._members(value) if not _is_blank(member))
            return [self.code(tidied(text)) for text in texts if text] or [MISSING]
        if value is None:
            return [MISSING]
        text = self._text(value)
        return [self.code(tidied(text.lower() if text.lower() in ("true", "false") else text))]

    def code(self, text: str) -> int:
        """As between tables, `9` and `9.0` are one id."""
        if not text:
            return MISSING
        forms = [text]
        if re.fullmatch(INTEGER, plain := without_zero_fraction(text)):
            forms += [plain, f"{plain}.0"]
        for form in forms:
            try:
                return self._known_code(form)
            except KeyError:
                continue
        return UNKNOWN

    def _search(self, text: str) -> int:
        """It raises KeyError, so that the cache holds only words of the vocabulary."""
        place = bisect.bisect_left(self._order, text, key=lambda number: self._words[number].as_py())
        if place == len(self._order) or self._words[self._order[place]].as_py() != text:
            raise KeyError(text)
        return FIRST_CODE + int(self._order[place])

    @cached_property
    def _spellings(self) -> CategorySpellings:
        return CategorySpellings(self._words)

    def _text(self, value: Any) -> str:
        if isinstance(value, list | dict):
            raise BadCell("is not a single value, as a category is", "Give one number or text.")
        if isinstance(value := self._spellings.spell(value), bool):
            return str(value).lower()
        if isinstance(value, float) and self._decimal_mark == "comma" and not value.is_integer():
            return str(value).replace(".", ",")
        return unicodedata.normalize("NFC", str(value))

    def _members(self, value: Any) -> list[Any]:
        if not isinstance(value, str):
            return value if isinstance(value, list) else [value]
        if not _LIST.fullmatch(value):
            return value.split(self._separator)
        members = []
        for single, double, bare in _MEMBER.findall(value[1:-1]):
            if bare.strip().lower() != "null":
                members.append(bare or re.sub(r"\\(.)", r"\1", single or double))
        return members


def without_zero_fraction(text: str) -> str:
    """`9.0`, as spreadsheets and pandas write an integer, becomes `9`."""
    return match[1] if (match := _ZERO_FRACTION.fullmatch(text)) else text


def tidied(text: str) -> str:
    return without_zero_fraction(text).replace("\u00a0", " ").strip(" \t\r\n\0")


def _is_blank(member: Any) -> bool:
    return member is None or (isinstance(member, float) and math.isnan(member))
