"""Turns the number and vector columns of some rows into inputs. They are scaled together, as there may be hundreds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gigl_like.data.features.scaling import scaled
from gigl_like.data.store.schema import Numeric
from gigl_like.serving.rows.given import Rows
from gigl_like.serving.rows.numbers import read_number, read_vector


class NumericInputs:
    """They are the first of a type's dense inputs. `decimal_mark` is the table's."""

    def __init__(self, columns: Sequence[Numeric], decimal_mark: str) -> None:
        self._mark, self.width = decimal_mark, sum(column.width for column in columns)
        starts = np.cumsum([0, *(column.width for column in columns)]).tolist()
        by_clipping: dict[Any, list[tuple[Numeric, int]]] = {}
        for column, start in zip(columns, starts):
            if not column.shift:  # Every vector was empty in training.
                continue
            is_unscaled = all(scale == 1 for scale in column.scale)
            by_clipping.setdefault((column.limit, is_unscaled), []).append((column, start))
        self._groups = [_Group(*zip(*members)) for members in by_clipping.values()]

    def write(self, rows: Rows, dense: np.ndarray) -> None:
        for group in self._groups:
            block = np.concatenate([self._block(rows, column) for column in group.columns], axis=1)
            with np.errstate(over="ignore"):
                inputs = scaled(group.joined, block)
            inputs[:, group.joined.constant_places] = 0
            if (is_large := np.abs(inputs) > np.finfo(dense.dtype).max).any():
                row, place = np.argwhere(is_large)[0].tolist()
                name = group.columns[group.firsts.searchsorted(place, "right") - 1].name
                raise rows.error(
                    name, row, f"is more than {dense.dtype} can hold, even once it is scaled", "Correct it."
                )
            dense[:, group.places] = inputs
            if len(group.flagged):
                has_gap = np.logical_or.reduceat(~np.isfinite(block), group.firsts, axis=1)
                dense[:, group.flag_places] = has_gap[:, group.flagged]
            dense[:, group.constant_places] = group.constants

    def _block(self, rows: Rows, column: Numeric) -> np.ndarray:
        """float64 [rows, width], with NaN where a value is missing."""
        width = len(column.shift)
        with suppress(ValueError):  # The lists differ in length.
            block = np.array(rows.column(column.name))
            if block.dtype.kind in "biuf" and block.size == len(rows) * width and block.ndim <= 2:
                return block.astype(np.float64).reshape(len(rows), width)

        def read_cell(value: Any) -> list[float]:
            is_list = isinstance(value, list) or (isinstance(value, str) and value.startswith(("[", "{", "array(")))
            if width > 1 or is_list:
                return read_vector(value, width)
            return [read_number(value, self._mark, column.decimal_mark)]

        return np.array(rows.read(column.name, read_cell), np.float64)


class _Group:
    """Columns that are clipped alike, as one vector. `starts` are their places among the dense inputs."""

    def __init__(self, columns: Sequence[Numeric], starts: Sequence[int]) -> None:
        self.columns, self.joined = columns, Numeric("", [], [], False, limit=columns[0].limit)
        firsts, places, flags, constants = [], list[int](), {}, dict[int, float]()
        for number, (column, start) in enumerate(zip(columns, starts)):
            first, width = len(self.joined.shift), len(column.shift)
            firsts.append(first)
            self.joined.shift += column.shift
            self.joined.scale += column.scale
            self.joined.quantiles += [replace(own, place=first + own.place) for own in column.quantiles]
            self.joined.constant_places += [first + place for place in column.constant_places if place < width]
            places += list(range(start, start + width))
            constants |= {start + place: value for place, value in zip(column.constant_places, column.constants)}
            if column.flags_missing:
                flags[number] = start + width
        self.firsts, self.places = np.array(firsts), np.array(places, int)
        self.flagged, self.flag_places = np.array(list(flags), int), np.array(list(flags.values()), int)
        self.constant_places, self.constants = np.array(list(constants), int), np.array(list(constants.values()))
