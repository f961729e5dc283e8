"""Reads label columns. Classes and scales come from the training rows alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like._config.config import Config
from gigl_like._config.errors import InputError, quote, suggest
from gigl_like._config.graph_types import label_task, task_path
from gigl_like._ingest import values
from gigl_like._ingest.table import Table
from gigl_like._store.arrays import NO_SPLIT, SPLITS, TRAIN, create_array, save_array
from gigl_like._store.schema import Label

_MAX_CLASSES = 100_000
_MAX_FRACTIONAL_CLASSES = 100  # Half stars can be classes; measurements cannot.


@dataclass
class LabelledTable:
    table: Table
    rows: np.ndarray  # By example.
    split: np.ndarray
    folder: Path


def write_labels(
    config: Config, names: list[str], tables: Sequence[LabelledTable], fitted: list[Label] | None
) -> tuple[list[Label], list[int]]:
    """Returns the fitted labels, and for each table how many examples of its splits have no label."""
    classes = [create_array(each.folder, "classes", np.int32, len(each.split), len(names)) for each in tables]
    numbers = [create_array(each.folder, "numbers", np.float32, len(each.split), len(names)) for each in tables]
    ends = np.cumsum([len(each.split) for each in tables])[:-1]
    is_training = np.concatenate([each.split == TRAIN for each in tables])
    has_label, labels = np.full(len(is_training), not names), []
    for column, name in enumerate(names):
        text, amounts, not_numbers = _read(tables, name)
        if fitted and not_numbers and not fitted[column].not_numbers and fitted[column].is_fractional:
            raise InputError(not_numbers)
        label = (
            fitted[column]
            if fitted
            else _fit(tables[0].table, name, text, amounts, not_numbers, is_training, len(names) > 1)
        )
        found = pc.fill_null(pc.index_in(text, pa.array(label.words, text.type)), len(label.words))
        codes = pc.if_else(pc.is_valid(text), found, -1).to_numpy()
        if not fitted:
            label.counts = np.bincount(codes[is_training & (codes >= 0)], minlength=len(label.words))[
                : len(label.words)
            ].tolist()
        labels.append(label)
        has_label |= codes >= 0
        for arrays, read in ((classes, codes), (numbers, amounts)):
            for array, part in zip(arrays, np.split(read, ends)):
                array[:, column] = part
    unlabelled = []
    for each, is_labelled in zip(tables, np.split(has_label, ends)):
        unlabelled.append(int(((each.split != NO_SPLIT) & ~is_labelled).sum()))
        save_array(each.folder, "split", each.split)
        for code, split in enumerate(SPLITS):
            save_array(each.folder, split, np.flatnonzero((each.split == code) & is_labelled).astype(np.int32))
    _choose_positive(config, labels)
    return labels, unlabelled


def _read(tables: Sequence[LabelledTable], name: str) -> tuple[pa.Array, np.ndarray, str | None]:
    """A column of every table, by example: as text, as numbers, and why it is not numbers if it is not."""
    texts, amounts, not_numbers = [], [], None
    for each in tables:
        table, number = each.table, values.number(each.table, name)
        texts.append(table.fetch(values.category(table, name)).take(each.rows).combine_chunks())
        amounts.append(table.fetch(number).to_numpy()[each.rows])
        values.refuse_mixed_separators(table, name)
        try:
            table.refuse(name, f"{number} IS NULL", "is not a number", "Correct it, or leave it blank.")
        except InputError as error:
            not_numbers = not_numbers or str(error)
        else:
            table.refuse(name, f"abs({number}) > 3e38 AND NOT isnan({number})", "is infinite", "Leave it blank.")
    text, amount = pa.concat_arrays(texts), np.concatenate(amounts)
    if not_numbers is None:  # Among numbers, NA is a gap. Among words it is one of them, as `none` is beside `yes`.
        words = pc.utf8_lower(text)
        is_gap = pa.array(np.isnan(amount))
        if pc.any(pc.is_in(words, pa.array(["yes", "no"]))).as_py():
            is_gap = pc.and_(is_gap, pc.invert(pc.is_in(words, pa.array(["none"]))))
        text = pc.if_else(is_gap, None, text)
    return text, amount, not_numbers


def _fit(
    table: Table,
    name: str,
    text: pa.Array,
    amounts: np.ndarray,
    not_numbers: str | None,
    is_training: np.ndarray,
    is_one_of_many: bool,
) -> Label:
    is_there = pc.is_valid(text).to_numpy(zero_copy_only=False)
    if not (is_there & is_training).any():
        raise InputError(
            f"{table.name}: no row of the training split has a value of {quote(name)}. "
            "Check the column, and dataset_config.split."
        )
    # Amounts with a few bad cells are still amounts, so that the cells are reported and do not become classes.
    seen = amounts[is_there & is_training & np.isfinite(amounts)]
    if len(seen) < 0.8 * (is_there & is_training).sum():
        seen = np.zeros(1)
    is_fractional = bool((seen != np.floor(seen)).any())
    distinct = pc.unique(text.filter(pa.array(is_training))).drop_null()
    words = (
        distinct.to_pylist() if len(distinct) <= (_MAX_FRACTIONAL_CLASSES if is_fractional else _MAX_CLASSES) else []
    )
    for pair in (["0", "1"], ["false", "true"]):  # One rare tag among many may never be set in training.
        if is_one_of_many and len(words) == 1 and words[0] in pair:
            words = pair
    ranked = sorted(zip(_own_values(table, name, words), words))
    classes, words = [value for value, _ in ranked], [word for _, word in ranked]
    return Label(name, classes, words, [], 1, float(seen.mean()), float(seen.std()), is_fractional, not_numbers)


def _own_values(table: Table, name: str, words: list[str]) -> list[Any]:
    """Classes as the type that the user gave them: the column's, or in a text file the one that all are written as."""
    kind = table.type_of(name)
    if not table.is_text and kind == "VARCHAR":
        # Reading made `True` and `1.0` canonical. Give them back as they were written.
        pairs = f"SELECT {values.category(table, name)}, min({table.column(name)}) FROM {table.sql} GROUP BY 1"
        written = dict(table.db.connection.execute(pairs).fetchall())
        return [written.get(word, word) for word in words]
    if set(words) <= {"true", "false"}:
        return [word == "true" for word in words]
    if kind not in ("FLOAT", "DOUBLE") and all(re.fullmatch(values.INTEGER, word) and len(word) < 19 for word in words):
        return [int(word) for word in words]
    if all(re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?", word) and len(word) < 17 for word in words):
        return [float(word) for word in words]
    return words


def _choose_positive(config: Config, labels: list[Label]) -> None:
    task, path = label_task(config.pb), f"{task_path(config.pb)}.positive_class"
    for label in labels if task.HasField("positive_class") else []:
        names = [str(value) for value in label.classes]
        if len(names) != 2:
            raise config.error(path, f"{quote(label.name)} has {len(names)} classes, not two. Remove positive_class.")
        spellings = [{name.lower(), name.lower().removesuffix(".0")} for name in names]
        matches = [index for index, each in enumerate(spellings) if task.positive_class.lower() in each]
        if not matches:
            wanted = task.positive_class
            raise config.error(path, f"{quote(label.name)} has no class {quote(wanted)}. {suggest(wanted, names)}")
        label.positive = matches[0]
