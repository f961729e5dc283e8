"""Reads one label column, both as classes and as numbers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.errors import InputError
from gigl_like.data.tables import values
from gigl_like.data.tables.notation import FALSE_WORDS, TRUE_WORDS
from gigl_like.data.tables.table import Table

_TRUE_KEYS, _FALSE_KEYS = (*TRUE_WORDS, "1"), (*FALSE_WORDS, "0")
_WHOLE_TRUTH_WORDS = {"true", "false", "yes", "no"}
_LARGEST_FLOAT32 = 3e38
_LETTERS_OF_AN_ALPHABET = 10  # With so many in both cases, the case is no slip.


@dataclass
class LabelledTable:
    table: Table
    rows: np.ndarray  # By example.
    split: np.ndarray
    folder: Path


def tidy(spellings: pa.Array) -> pa.Array:
    """Removes the padding around each value, and writes `True` and `1.0` as `true` and `1`."""
    trimmed = pc.utf8_trim_whitespace(pc.utf8_rtrim(spellings, "\0"))
    lower = pc.utf8_lower(trimmed)
    plain = pc.replace_substring_regex(trimmed, rf"^{values.INTEGER}\.0+$", r"\1")
    return pc.if_else(pc.is_in(lower, pa.array(["true", "false"])), lower, plain)


def class_keys(spellings: pa.Array | Sequence[str]) -> pa.Array:
    """Spellings of one class have the same key. Case, spaces and a number's plus sign and last zeros do not count.

    Spellings that plainly name different classes, such as `AA` and `Aa`, are their own keys.
    """
    if not isinstance(spellings, pa.Array):
        spellings = pa.array(spellings, pa.large_string())
    spaced = pc.replace_substring_regex(pc.utf8_lower(spellings), r"[\s\pZ]+", " ")
    keys = tidy(pc.replace_substring_regex(spaced, r"^ ?\+([0-9])", r"\1"))
    keys = pc.replace_substring_regex(keys, r"^(-?[0-9]*\.[0-9]*[1-9])0+$|^(-?[0-9]+,[1-9])0$", r"\1\2")
    if not (groups := spellings_by_key(spellings, keys)):
        return keys
    letters = [key for key in groups if len(key) == 1]
    is_alone = pc.count_distinct(keys.filter(pc.not_equal(keys, ""))).as_py() == 1
    apart = [key for key, group in groups.items() if _case_has_meaning(key, group, is_alone)]
    if len(letters) >= _LETTERS_OF_AN_ALPHABET:
        apart += letters
    if tenths := [key for key in groups if key.endswith(".1")]:  # In a numbered list, 1.10 comes after 1.9.
        written = set(tidy(spellings).to_pylist())
        apart += [key for key in tenths if f"{key[:-1]}9" in written and f"{key[:-1]}20" not in written]
    return pc.if_else(pc.is_in(keys, pa.array(apart, keys.type)), tidy(spellings), keys)


def spellings_by_key(spellings: pa.Array, keys: pa.Array) -> dict[str, list[str]]:
    """The keys that have several spellings, with those in order."""
    counts = pc.value_counts(keys)
    is_shared = pc.is_in(keys, counts.field("values").filter(pc.greater(counts.field("counts"), 1)))
    groups: dict[str, set[str]] = {}
    for key, word in zip(keys.filter(is_shared).to_pylist(), tidy(spellings.filter(is_shared)).to_pylist()):
        groups.setdefault(key, set()).add(word)
    return {key: sorted(group) for key, group in groups.items() if len(group) > 1}


def _case_has_meaning(key: str, spellings: list[str], is_only_class: bool) -> bool:
    if not key.isalpha() or truth_of(key) is not None:
        return False
    is_genotype = bool(re.fullmatch(r"(?:(.)\1)+", key)) and not {key, key.upper()}.issuperset(spellings)
    mixed_endings = {word[1:] for word in spellings if word not in (key, key.upper(), key.capitalize())}
    return is_genotype or len(mixed_endings) > 1 or (is_only_class and len(key) <= 2)


def truth_of(key: str) -> bool | None:
    """What a key such as `yes` or `0` says. None if it is neither true nor false."""
    return key in _TRUE_KEYS if key in (*_TRUE_KEYS, *_FALSE_KEYS) else None


def merge_truth_words(keys: pa.Array) -> pa.Array:
    """In a column of truth values, `yes`, `y`, `true` and `1` are one class. Letters alone may be something else."""
    if not pc.all(pc.is_in(keys, pa.array([*_TRUE_KEYS, *_FALSE_KEYS]))).as_py():
        return keys
    words = keys.to_pylist()
    if _WHOLE_TRUTH_WORDS.isdisjoint(words):
        return keys
    return pa.array([str(truth_of(word)).lower() for word in words], keys.type)


class LabelColumn:
    """A column of all the labelled tables, which have their examples end to end.

    Attributes:
        spellings: The distinct values that are labels, as text.
        keys: The class key of each spelling.
        spelling_of: By example, its place in `spellings`, or -1 if it has no label.
        amounts: By example, its label as a number, or NaN.
        is_word: By example, whether it has a label that is not a number.
        split: By example.
    """

    def __init__(self, tables: Sequence[LabelledTable], name: str, missing_labels: list[str] | None) -> None:
        self._tables, self.name = tables, name
        self.split = np.concatenate([labelled.split for labelled in tables])
        text = self._fetch(values.category).cast(pa.large_string()).dictionary_encode()
        numbers = self._fetch(values.number)
        spelling_of = text.indices.fill_null(len(text.dictionary)).to_numpy()
        listed = ["", *(missing_labels or [])]
        every_key = class_keys(pa.concat_arrays([text.dictionary, pa.array(listed, pa.large_string())]))
        keys, listed_keys = every_key[: -len(listed)], every_key[-len(listed) :]

        def examples_with(is_chosen: pa.Array) -> np.ndarray:
            return np.append(is_chosen.to_numpy(zero_copy_only=False), False)[spelling_of]

        is_listed = examples_with(pc.is_in(keys, listed_keys))
        sentinels = [float(word) for word in listed if re.fullmatch(r"-[0-9]+(\.[0-9]+)?", word)]
        is_listed |= np.isin(numbers.to_numpy(zero_copy_only=False), sentinels)  # Such as `-999,00` or `($9.90)`.
        has_label = text.is_valid().to_numpy(zero_copy_only=False) & ~is_listed
        self.amounts = np.where(has_label, numbers.to_numpy(zero_copy_only=False), np.nan)
        self.is_word = has_label & numbers.is_null().to_numpy(zero_copy_only=False)
        if not self.is_word.any():  # Among numbers, NA is a blank. Among words, it is one of them.
            is_blank = np.isnan(self.amounts)
            if examples_with(pc.is_in(keys, pa.array(["yes", "no"]))).any():
                is_blank &= ~examples_with(pc.equal(keys, "none"))
            if missing_labels is None or (has_label & examples_with(pc.match_substring_regex(keys, "[0-9]"))).any():
                has_label &= ~is_blank
            if (is_infinite := np.abs(self.amounts) > _LARGEST_FLOAT32).any():
                raise self.error(is_infinite, "is infinite", "Leave it blank.")

        is_used = np.bincount(spelling_of[has_label], minlength=len(keys) + 1) > 0
        self.spelling_of = np.where(has_label, np.cumsum(is_used, dtype=np.int32)[spelling_of] - 1, -1)
        self.spellings, self.keys = text.dictionary.filter(is_used[:-1]), keys.filter(is_used[:-1])

    def by_example(self, by_spelling: np.ndarray, blank: int | bool) -> np.ndarray:
        """Spreads a value for each spelling over the examples. Those with no label get `blank`."""
        return np.append(by_spelling, np.array(blank, by_spelling.dtype))[self.spelling_of]

    def count_spellings(self, is_counted: np.ndarray) -> np.ndarray:
        return np.bincount(self.spelling_of[is_counted & (self.spelling_of >= 0)], minlength=len(self.spellings))

    def error(self, is_bad: np.ndarray, problem: str, remedy: str) -> InputError:
        """Names the first row of these examples, of which there must be one."""
        ends = np.cumsum([len(labelled.rows) for labelled in self._tables])[:-1]
        labelled, is_own = next(pair for pair in zip(self._tables, np.split(is_bad, ends)) if pair[1].any())
        return labelled.table.error(self.name, int(labelled.rows[is_own].min()), int(is_bad.sum()), problem, remedy)

    def _fetch(self, reading: Callable[[Table, str], str]) -> pa.Array:
        parts = [
            labelled.table.fetch(reading(labelled.table, self.name)).take(labelled.rows).combine_chunks()
            for labelled in self._tables
        ]
        return pa.concat_arrays(parts)
