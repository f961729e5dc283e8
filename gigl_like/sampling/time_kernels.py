"""The compiled parts of looking into the past. A node's edges are in order of time, so its past is a run of them."""

import numpy as np
from numba import njit

from gigl_like.runtime.intrinsics import prefetch
from gigl_like.runtime.jit import kernel

Array = np.ndarray
_TOGETHER = 64
_AHEAD = 8


@njit(inline="always")
def first_at_least(values: Array, start: int, stop: int, bound: int) -> int:
    """The first place in an ascending run whose value is `bound` or more, or `stop`."""
    size = stop - start
    while size > 0:
        half = size >> 1
        is_below = values[start + half] < bound
        start += (half + 1) * is_below
        size = size - half - 1 if is_below else half
    return start


@njit(inline="always")
def _search_many(values: Array, starts: Array, sizes: Array, bounds: Array) -> None:
    """`first_at_least` for several runs in step, into `starts`. Their loads overlap, where one search's cannot."""
    longest = sizes.max()
    while longest > 0:
        for i in range(len(starts)):
            half = sizes[i] >> 1
            is_below = np.int64(values[min(starts[i] + half, len(values) - 1)] < bounds[i]) & np.int64(sizes[i] > 0)
            starts[i] += (half + 1) & -is_below
            sizes[i] = half - (is_below & ~sizes[i])
        longest >>= 1


@kernel
def narrow(time: Array, starts: Array, stops: Array, times: Array, window: int) -> None:
    """Cuts each span down to the edges strictly before its time, and no more than `window` before, unless that is 0."""
    for at in range(0, len(starts), _TOGETHER):
        first, last, bounds = starts[at : at + _TOGETHER], stops[at : at + _TOGETHER], times[at : at + _TOGETHER]
        sizes = last - first
        last[:] = first
        _search_many(time, last, sizes, bounds)
        if window:
            _search_many(time, first, last - first, bounds - window)


@kernel
def ages(time: Array, ptr: Array, position: Array, times: Array) -> Array:
    """The subtraction is exact. Only its result is float32."""
    elapsed = np.empty(len(position), np.float32)
    for i in range(len(times)):
        for edge in range(ptr[i], ptr[i + 1]):
            elapsed[edge] = times[i] - time[position[edge]]
    return elapsed


@kernel
def count_recent(
    time: Array, starts: Array, stops: Array, gaps: Array, hidden: Array, times: Array, windows: Array, never: int
) -> Array:
    """For each span: its edges within each window, all its edges, and the latest one's age or `never`."""
    counts = np.empty((len(starts), len(windows) + 2), np.float32)
    for i in range(len(starts)):
        if i + _AHEAD < len(starts):
            for back in (1, 9, 17):
                prefetch(time, stops[i + _AHEAD] - back)
        start, stop, first = starts[i], stops[i], stops[i]
        gap, last_gap = np.int64(gaps[i, 0]), np.int64(gaps[i, 1])
        for column in range(len(windows)):  # Backwards, since most windows hold few edges, in growing strides.
            bound, stride = times[i] - windows[column], 8
            while first - stride >= start and time[first - stride] >= bound:
                first, stride = first - stride, 2 * stride
            if stride > 8:
                first = first_at_least(time, max(first - stride, start), first, bound)
            while first > start and time[first - 1] >= bound:
                first -= 1
            counts[i, column] = stop - first - (last_gap - first_at_least(hidden, gap, last_gap, first))
        counts[i, -2] = stop - start - (last_gap - gap)
        while last_gap > gap and hidden[last_gap - 1] == stop - 1:
            last_gap, stop = last_gap - 1, stop - 1
        counts[i, -1] = times[i] - time[stop - 1] if stop > start else never
    return counts
