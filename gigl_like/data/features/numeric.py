"""Reads number and vector columns a batch at a time, to fit their scaling and to apply it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like.config.errors import InputError, quote
from gigl_like.data.features.scaling import Extremes, Moments, scaled
from gigl_like.data.store.schema import Numeric
from gigl_like.data.store.shares import WHOLE, Held
from gigl_like.data.store.summaries import LEAST_ROWS, Summaries, Summary
from gigl_like.data.tables import values
from gigl_like.data.tables.columns import MAX_VECTOR, fold
from gigl_like.data.tables.notation import decimal_mark, find_plain, in_groups
from gigl_like.data.tables.table import Table

_BATCH_VALUES = 1 << 21
_SAMPLED_VALUES = 1 << 22  # About the most that are held for one table, unless it is too wide for 256 rows.
_FITTED_ROWS, _SUMMARISED_ROWS = 100_000, 10_000
_NEW_UNIT = 8  # The factor on a deviation, or the shift in deviations, past which a warm start scales a column anew.
_SUMMARISED_PLACES = 64


class NumericColumns:
    def __init__(self, table: Table, names: list[str], fitted: Sequence[Numeric] | None) -> None:
        self._table, self._names = table, names
        table.trained_marks |= {fold(old.name): old.decimal_mark for old in fitted or () if old.decimal_mark}
        self._streamed = [name for name in names if table.is_streamed(name)]
        self._loaded = loaded = [name for name in names if not table.is_streamed(name)]
        self._plain = find_plain(table, loaded)
        self._vectors = values.find_vectors(table, [name for name in loaded if name not in self._plain])
        self._is_fitted = fitted is not None
        self._widths = dict.fromkeys(names, 1) if fitted is None else {old.name: len(old.shift) for old in fitted}
        for name in loaded:
            if name in self._vectors or self._widths[name] != 1:
                self._vectors.add(name)
                self._widths[name] = self._check_width(name, self._parsed_lengths(name))
        for name in self._streamed:  # The first vector's length is taken on trust, and checked as the rest are read.
            self._vectors.add(name)
            if fitted is None:
                first = next((int(sizes[sizes > 0][0]) for sizes in self._streamed_lengths(name) if sizes.any()), 0)
                self._widths[name] = first if first <= MAX_VECTOR else self._check_streamed(name)
        self._width = sum(self._widths.values())
        self.summaries: Summaries = {}  # Of the rows that `apply` wrote.

    def fit(
        self,
        is_training: np.ndarray,
        scaling: str = "none",
        is_seen: np.ndarray | None = None,
        start: Sequence[Numeric] | None = None,
    ) -> list[Numeric]:
        """An input that is the same in all the rows of `is_seen` keeps that value from then on.

        The transforms of a warm start, `start`, stay as they are, except those of columns that were constant then,
        or are now in another unit.
        """
        moments = {name: Moments(width) for name, width in self._widths.items()}
        extremes = {name: Extremes(width) for name, width in self._widths.items()}
        samples = {name: [np.empty((0, width))] for name, width in self._widths.items()}
        is_sampled = self._sample(is_training) if scaling in ("auto", "quantile") and self._names else None
        for name, rows, block in self._blocks():
            moments[name].add(_rows_of(block, is_training[rows]))
            if is_seen is not None:
                extremes[name].add(_rows_of(block, is_seen[rows]))
            if is_sampled is not None and sum(map(len, samples[name])) < 2 * self._sample_size(_FITTED_ROWS):
                samples[name].append(block[is_sampled[rows] & is_training[rows]])
        fitted = []
        for number, name in enumerate(self._names):
            column = moments[name].transform(name, name in self._vectors, scaling, np.concatenate(samples.pop(name)))
            if start and not (start[number].is_constant or _has_new_unit(column, start[number])):
                column = start[number]
            elif start:
                column.flags_missing = start[number].flags_missing
            column = extremes[name].with_constants(column)
            fitted.append(replace(column, decimal_mark=decimal_mark(self._table, name)))
        return fitted

    def apply(
        self, fitted: Sequence[Numeric], position: np.ndarray, out: np.ndarray, held: Held = WHOLE
    ) -> dict[str, int]:
        """Row r of the table is row `position[r]` of the whole array, unless that is -1. `out` has the held ones.

        Returns the rows with gaps, by column.
        """
        starts = np.cumsum([0] + [column.width for column in fitted])
        plan = {column.name: (column, start) for column, start in zip(fitted, starts)}
        missing = dict.fromkeys(self._names, 0)
        samples: dict[str, list[np.ndarray]] = {column.name: [] for column in fitted if not column.is_constant}
        share, random = self._sample_size(_SUMMARISED_ROWS) / max(len(position), 1), np.random.default_rng(0)
        for name, rows, block in self._blocks():
            (column, start), targets = plan[name], position[rows]
            if targets.min() < 0:
                block, targets = block[targets >= 0], targets[targets >= 0]
            inputs, has_gap = scaled(column, block), ~np.isfinite(block).all(axis=1)
            if column.flags_missing:
                inputs = np.column_stack([inputs, has_gap])
            inputs[:, column.constant_places] = column.constants
            if max(inputs.max(initial=0), -inputs.min(initial=0)) > np.finfo(out.dtype).max:
                problem = f"column {quote(name)} has a value that {out.dtype} cannot hold, even once it is scaled"
                raise InputError(f"{self._table.name}: {problem}. Correct it, or change scaling or feature_dtype.")
            missing[name] += int(has_gap.sum())
            own, targets = held.places(targets)
            out[targets, start : start + column.width] = inputs[own]
            if name in samples and len(position) >= LEAST_ROWS:
                if share < 1:
                    block = block[random.integers(len(block), size=random.binomial(len(block), share))]
                samples[name].append(_summarised(column, block))
        for name, parts in samples.items():
            if sum(map(len, parts)) >= LEAST_ROWS:
                self.summaries[name] = [Summary.of(series) for series in np.concatenate(parts).T]
        return {name: count for name, count in missing.items() if count}

    def _sample_size(self, most_rows: int) -> int:
        return min(most_rows, max(_SAMPLED_VALUES // max(self._width, 1), 256))

    def _sample(self, is_training: np.ndarray) -> np.ndarray:
        """By row. A hash of the first columns, which hold the ids, decides, so the order of the rows does not."""
        share = self._sample_size(_FITTED_ROWS) / max(int(np.count_nonzero(is_training)), 1)
        if share >= 1:
            return is_training
        return self._table.numbers(f"hash(*COLUMNS('^c[0-7]$')) % {1 << 32} < {int(share * (1 << 32))}", bool)

    def _parsed_lengths(self, name: str) -> np.ndarray:
        table, vector = self._table, values.vector(self._table, name)
        if table.type_of(name) == "VARCHAR":  # Before it is parsed, which takes many times the memory of the text.
            column = table.column(name)
            commas = f"strlen({column}) - strlen(replace({column}, ',', ''))"
            self._refuse_long(name, f"strlen({column}) > {32 * MAX_VECTOR} OR {commas} >= {MAX_VECTOR}")
        lengths = table.fetch(f"coalesce(len({vector}), -1)").to_numpy()
        remedy = 'Write it as [1.5, 2, 3], with every number and no "...".'
        table.refuse(name, lengths < 0, "is not a list of numbers", remedy)
        return lengths

    def _streamed_lengths(self, name: str) -> Iterator[np.ndarray]:
        return map(_lengths, self._table.stream(name, 256))

    def _check_streamed(self, name: str) -> int:
        return self._check_width(name, np.concatenate(list(self._streamed_lengths(name))))

    def _check_width(self, name: str, lengths: np.ndarray) -> int:
        self._refuse_long(name, lengths > MAX_VECTOR)
        width = self._widths[name] if self._is_fitted else int(np.bincount(lengths[lengths > 0], minlength=1).argmax())
        problem = f"does not have {width} numbers, as {'it had in training' if self._is_fitted else 'most rows do'}"
        self._table.refuse(name, (lengths > 0) & (lengths != width), problem, "Give every vector the same length.")
        return width

    def _refuse_long(self, name: str, is_long: str | np.ndarray) -> None:
        self._table.refuse(name, is_long, f"is longer than the limit of {MAX_VECTOR:,} numbers", "Shorten the vectors.")

    def _read(self, name: str) -> str:
        if name in self._vectors:
            return values.vector(self._table, name)
        if name in self._plain:
            return f"coalesce(try_cast({self._table.column(name)} AS DOUBLE), 'NaN')"
        return values.number(self._table, name)

    def _blocks(self) -> Iterator[tuple[str, slice, np.ndarray]]:
        """Each column of each batch of rows, as float64 [rows, width] with NaN where values are missing."""
        for names in in_groups(self._loaded):
            yield from self._blocks_of(names)
        for name in self._streamed:
            start, width = 0, self._widths[name]
            for lists in self._table.stream(name, _batch_rows(width)):
                if not np.isin(_lengths(lists), (0, width)).all():
                    self._check_streamed(name)
                yield name, slice(start, start := start + len(lists)), _block(lists, width)

    def _blocks_of(self, names: list[str]) -> Iterator[tuple[str, slice, np.ndarray]]:
        table = self._table
        size, start = _batch_rows(sum(self._widths[name] for name in names)), 0
        for batch in table.db.batches(f"SELECT {', '.join(map(self._read, names))} FROM {table.sql}", size):
            rows = slice(start, start := start + len(batch))
            for name, column in zip(names, batch.columns):
                if name in self._vectors:
                    yield name, rows, _block(column, self._widths[name])
                    continue
                if column.null_count:
                    remedy = (
                        "Write a number as 1234.5 and a vector as [1, 2], leave it blank, "
                        "or list the column under categorical."
                    )
                    table.refuse(name, f"{values.number(table, name)} IS NULL", "is not a number", remedy)
                yield name, rows, column.to_numpy()[:, None]


def _rows_of(block: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    return block if is_kept.all() else block[is_kept]


def _has_new_unit(now: Numeric, then: Numeric) -> bool:
    """Whether the saved scaling would clip or flatten today's values."""
    scale, saved_scale = np.array(now.scale), np.array(then.scale)
    shift = np.abs(np.subtract(now.shift, then.shift)) / saved_scale
    return bool(np.median(np.max([scale / saved_scale, saved_scale / scale, shift], axis=0)) > _NEW_UNIT)


def _summarised(column: Numeric, block: np.ndarray) -> np.ndarray:
    """A number itself; or a vector's norm, and then its places if they are few. Constant places count as blank."""
    if block.shape[1] == 1:
        return block.copy()
    varying = np.where(np.isfinite(block), block, np.nan)
    varying[:, [place for place in column.constant_places if place < block.shape[1]]] = np.nan
    norms = np.where(np.isnan(varying).all(axis=1), np.nan, np.sqrt(np.nansum(varying**2, axis=1)))
    return np.column_stack([norms, varying]) if block.shape[1] <= _SUMMARISED_PLACES else norms[:, None]


def _batch_rows(width: int) -> int:
    return max(256, _BATCH_VALUES // max(1, width))


def _lengths(lists: pa.ListArray) -> np.ndarray:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def _block(lists: pa.ListArray, width: int) -> np.ndarray:
    """Each list must have `width` numbers, or none."""
    is_there = _lengths(lists) > 0
    given = lists.flatten().to_numpy(False).reshape(is_there.sum(), width)
    if is_there.all():
        return given.astype(np.float64)
    block = np.full((len(lists), width), np.nan)
    block[is_there] = given
    return block
