"""From class numbers back to the user's own values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from torch import Tensor


def class_values(numbers: Tensor, classes: Sequence[Sequence[Any]], may_be_unknown: bool = False) -> pa.Array:
    """[rows] becomes a column of values, and [rows, labels] a column of lists. An unknown class is null."""
    if numbers.shape == (1,) and 0 <= (number := int(numbers)) < len(classes[0]):  # One request.
        return pa.array([classes[0][number]])
    values = [value for column in classes for value in column]
    if len({type(value) for value in values}) > 1:  # A list has one type.
        values = [str(value) for value in values]
    codes, sizes = numbers.cpu().long().numpy(), np.array([len(column) for column in classes])
    is_unknown = (codes < 0) | (codes >= sizes)
    if is_unknown.any() and not may_be_unknown:
        raise ValueError("integer predictions must be class numbers. For other integers, override prediction_columns")
    flat = pa.array(values).take(pa.array((codes + (np.cumsum(sizes) - sizes)).ravel(), mask=is_unknown.ravel()))
    if codes.ndim == 1:
        return flat
    return pa.ListArray.from_arrays(np.arange(len(codes) + 1, dtype=np.int32) * codes.shape[1], flat)
