"""Reads the rows of a request through ingest's own code, so that they become what the same rows of a table would."""

import json
import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import fsspec
import numpy as np
import pyarrow as pa

from gigl_like.config.errors import InputError
from gigl_like.data.features.text import TextModel, write_text
from gigl_like.data.features.writer import FeatureColumns, FeatureWriter
from gigl_like.data.ingest.check_links import has_no_dislike
from gigl_like.data.ingest.check_times import check_new_times
from gigl_like.data.ingest.edge_rows import read_weights
from gigl_like.data.store.arrays import map_array, map_table
from gigl_like.data.store.clock import TimeColumn
from gigl_like.data.store.graph import Attributes
from gigl_like.data.store.schema import Category, Features
from gigl_like.data.tables.columns import fold
from gigl_like.data.tables.database import Database
from gigl_like.data.tables.files import File
from gigl_like.data.tables.table import Table
from gigl_like.data.tables.times import read_times
from gigl_like.serving.spelling import CategorySpellings, time_format_for, without_decimal_mark


@dataclass(frozen=True)
class Rows:
    attributes: Attributes
    time: np.ndarray | None
    weight: np.ndarray | None
    is_link: np.ndarray


class RowReader:
    """Call `read` within a `request` block. Nothing of a request outlives its block."""

    def __init__(self, transforms: Path, text_model: Callable[[], TextModel]) -> None:
        self._transforms, self._text_model = transforms, text_model
        self._spellings_by_file: dict[str, CategorySpellings] = {}
        self._lock, reference = threading.Lock(), weakref.ref(self)

        def before_fork() -> None:
            if reader := reference():
                reader._close_database()

        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=before_fork)

    def _close_database(self) -> None:
        """A forked child would crash in closing its parent's database."""
        with self._lock:
            vars(self).pop("_db", None)

    @cached_property
    def _db(self) -> Database:
        """Opening one takes longer than the rest of a request."""
        db = Database(Path(tempfile.gettempdir()))
        db.run("SET threads = 1; SET temp_directory = ''")
        return db

    @contextmanager
    def request(self) -> Iterator[None]:
        with self._lock, tempfile.TemporaryDirectory(prefix="gigl-like-") as scratch:
            self._db.scratch = Path(scratch)
            try:
                yield
            finally:
                self._db.drop_tables()

    def read(
        self,
        title: str,
        rows: Sequence[Mapping[str, Any]],
        spec: Any,
        features: Features,
        trained_times: TimeColumn | None,
        dtype: str = "float32",
        signs: Sequence[str] = (),
    ) -> Rows:
        """`rows` hold `plain` values. `spec` is that of their table, and `title` names them in errors."""
        roles = [name for name in (spec.time, getattr(spec, "weight", "")) if name]
        folder, every = self._db.scratch / self._db.new_name(), np.arange(len(rows))
        columns = FeatureColumns.of(features)
        (file := folder.with_suffix(".jsonl")).write_text(self._lines(title, rows, spec, features), encoding="utf-8")
        as_text = type(spec)(uri=title, encoding="utf-8", sets=spec.sets, decimal_mark=spec.decimal_mark or None)
        table = Table(self._db, [File(fsspec.filesystem("file"), str(file), title)], as_text, [])
        signs = [name for name in signs if name in table.header]
        table.load([*roles, *columns.names, *signs] or table.header.names[:1])
        writer = FeatureWriter(folder, self._transforms, len(rows), dtype)
        writer.write_columns(table, columns, every, np.zeros(len(rows), bool))
        if features.text:
            write_text(self._text_model(), table, features.text, every, folder, writer.rest)
        text = map_table(folder, "text") if features.is_text_tuned else None
        times = None
        if spec.time:
            column = table.header.resolve(spec.time)
            time_format = time_format_for([row.get(column) for row in rows], spec.time_format, trained_times)
            times = read_times(table, spec.time, time_format)
            check_new_times(title, times, trained_times)
        weights = read_weights(table, spec.weight, every >= 0) if getattr(spec, "weight", "") else None
        is_link = has_no_dislike(table, signs) & (weights is None or weights > 0)
        return Rows(replace(_attributes(folder), text=text), times, weights, is_link)

    def identities(self, ids: Sequence[Any], features: Features) -> Attributes:
        """For a type with no features."""
        folder = self._db.scratch / self._db.new_name()
        FeatureWriter(folder, self._transforms, len(ids)).write_identity(pa.array(list(map(str, ids))), None, features)
        return _attributes(folder)

    def _lines(self, title: str, rows: Sequence[Mapping[str, Any]], spec: Any, features: Features) -> str:
        spell = {fold(category.name): self._spellings(category).spell for category in features.categorical}
        if spec.decimal_mark == "comma":
            numeric = [spec.time, getattr(spec, "weight", ""), *(column.name for column in features.numeric)]
            spell |= {fold(name): without_decimal_mark for name in numeric if name}
        spelt = (
            {name: spell[fold(name)](value) if fold(name) in spell else value for name, value in row.items()}
            for row in rows
        )
        try:
            return "".join(json.dumps(row, default=_as_text) + "\n" for row in spelt)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{title}: {error}. Give numbers, text and lists of them.") from None

    def _spellings(self, category: Category) -> CategorySpellings:
        if category.vocabulary not in self._spellings_by_file:
            vocabulary = category.values(self._transforms, pa.large_string())
            self._spellings_by_file[category.vocabulary] = CategorySpellings(vocabulary)
        return self._spellings_by_file[category.vocabulary]


def _attributes(folder: Path) -> Attributes:
    return Attributes(*(np.array(map_array(folder, name)) for name in ("dense", "codes")))


def _as_text(value: Any) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)
