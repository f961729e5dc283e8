"""Fits and applies the scaling of number and vector columns. The arithmetic is in float64, a batch at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gigl_like._config.errors import InputError, quote
from gigl_like._ingest import values
from gigl_like._ingest.columns import MAX_VECTOR
from gigl_like._ingest.table import Table
from gigl_like._store.schema import Numeric
from gigl_like._store.shares import WHOLE, Held

_BATCH_VALUES = 1 << 21
_LIMIT = 1e6  # Scaled values are clipped here, so that no later value overflows float32 inside the model.


class NumericColumns:
    def __init__(self, table: Table, names: list[str], fitted: Sequence[Numeric] | None) -> None:
        self._table, self._names = table, names
        self._streamed = [name for name in names if table.is_streamed(name)]
        self._loaded = loaded = [name for name in names if not table.is_streamed(name)]
        self._plain = values.find_plain(table, loaded)
        self._vectors = values.find_vectors(table, [name for name in loaded if name not in self._plain])
        self._is_fitted = fitted is not None
        self._widths = dict.fromkeys(names, 1) if fitted is None else {each.name: len(each.shift) for each in fitted}
        for name in loaded:
            if name in self._vectors or self._widths[name] != 1:
                self._vectors.add(name)
                self._widths[name] = self._check_width(name, self._parsed_lengths(name))
        for name in self._streamed:  # The first vector's length is taken on trust, and checked as the rest are read.
            self._vectors.add(name)
            if fitted is None:
                first = next((int(each[each > 0][0]) for each in self._streamed_lengths(name) if each.any()), 0)
                self._widths[name] = first if first <= MAX_VECTOR else self._check_streamed(name)
        single = [name for name in names if name not in self._vectors]
        if [name for name in single if name not in self._plain and values.refuse_mixed_separators(table, name)]:
            for name in single:
                values.refuse_grouped_thousands(table, name)

    def fit(self, is_training: np.ndarray, should_scale: bool) -> list[Numeric]:
        moments = {name: _Moments(width) for name, width in self._widths.items()}
        for name, rows, block in self._blocks():
            moments[name].add(block if is_training[rows].all() else block[is_training[rows]])
        return [moments[name].transform(name, name in self._vectors, should_scale) for name in self._names]

    def apply(
        self, fitted: Sequence[Numeric], position: np.ndarray, out: np.ndarray, held: Held = WHOLE
    ) -> dict[str, int]:
        """Row r of the table is row `position[r]` of the whole array, unless that is -1. `out` has the held ones.

        Returns the rows with gaps, by column.
        """
        starts = np.cumsum([0] + [each.width for each in fitted])
        plan = {
            each.name: (each, start, np.array(each.shift), np.array(each.scale)) for each, start in zip(fitted, starts)
        }
        missing = dict.fromkeys(self._names, 0)
        for name, rows, block in self._blocks():
            (column, start, shift, scale), targets = plan[name], position[rows]
            if targets.min() < 0:
                block, targets = block[targets >= 0], targets[targets >= 0]
            is_gap = ~np.isfinite(block)
            scaled = block - shift
            scaled /= scale
            if column.scale != [1.0] * len(scale):
                np.clip(scaled, -_LIMIT, _LIMIT, out=scaled)
            scaled[is_gap] = 0
            if max(scaled.max(initial=0), -scaled.min(initial=0)) > np.finfo(out.dtype).max:
                problem = f"column {quote(name)} has a value that {out.dtype} cannot hold, even once it is scaled"
                raise InputError(f"{self._table.name}: {problem}. Correct it, or change scaling or feature_dtype.")
            has_gap = is_gap.any(axis=1)
            missing[name] += int(has_gap.sum())
            own, targets = held.places(targets)
            out[targets, start : start + len(shift)] = scaled[own]
            if column.flags_missing:
                out[targets, start + len(shift)] = has_gap[own]
        return {name: count for name, count in missing.items() if count}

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
        for names in values.in_groups(self._loaded):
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


class _Moments:
    """Running means and squared deviations, merged batch by batch so that large offsets lose no precision."""

    def __init__(self, width: int) -> None:
        self._count, self._mean, self._squares = np.zeros(width), np.zeros(width), np.zeros(width)
        self._nonzero, self._is_binary, self._has_gaps = 0, True, False

    def add(self, block: np.ndarray) -> None:
        is_there = np.isfinite(block)
        count, is_whole = is_there.sum(axis=0), bool(is_there.all())
        block = block if is_whole else np.where(is_there, block, 0)
        self._has_gaps |= not is_whole
        self._nonzero += int(np.count_nonzero(block))
        self._is_binary = self._is_binary and bool(((block == 0) | (block == 1)).all())
        mean = block.sum(axis=0) / np.maximum(count, 1)
        deviations = block - mean if is_whole else (block - mean) * is_there
        share, step = count / np.maximum(self._count + count, 1), mean - self._mean
        self._squares += np.einsum("ij,ij->j", deviations, deviations) + step**2 * self._count * share
        self._mean += step * share
        self._count += count

    def transform(self, name: str, is_vector: bool, should_scale: bool) -> Numeric:
        variance = self._squares / np.maximum(self._count, 1)
        shift, scale = np.zeros_like(variance), np.ones_like(variance)
        if not should_scale or self._is_binary:
            pass
        elif is_vector and self._nonzero < self._count.sum() / 2:
            # Centring would fill a sparse vector, and scaling each place would magnify the rare ones.
            scale *= np.sqrt((variance + self._mean**2).sum() * self._count.max() / self._nonzero)
        else:
            shift = self._mean
            is_constant = np.sqrt(variance) <= 1e-13 * np.abs(shift)
            scale = np.where(is_constant, np.maximum(np.abs(shift), 1), np.sqrt(variance))
        return Numeric(name, shift.tolist(), scale.tolist(), self._has_gaps)
