"""The compiled parts of looking into the past. A node's edges are in order of time, so its past is a run of them."""

import numpy as np
from numba import njit

Array = np.ndarray


@njit(inline="always")
def first_at_least(values: Array, start: int, stop: int, bound: int) -> int:
    """The first place in an ascending run whose value is `bound` or more, or `stop`."""
    size = stop - start
    while size > 0:  # With no branch on the values, which a CPU could not predict.
        half = size >> 1
        is_below = values[start + half] < bound
        start += (half + 1) * is_below
        size = size - half - 1 if is_below else half
    return start


@njit(nogil=True, cache=True)
def narrow(time: Array, starts: Array, stops: Array, times: Array, window: int) -> None:
    """Cuts each span down to the edges strictly before its time, and no more than `window` before."""
    for i in range(len(starts)):
        stops[i] = first_at_least(time, starts[i], stops[i], times[i])
        if starts[i] < stops[i] and time[starts[i]] < times[i] - window:
            starts[i] = first_at_least(time, starts[i], stops[i], times[i] - window)


@njit(nogil=True, cache=True)
def ages(time: Array, ptr: Array, position: Array, times: Array) -> Array:
    """The subtraction is exact. Only its result is float32."""
    found = np.empty(len(position), np.float32)
    for i in range(len(times)):
        for edge in range(ptr[i], ptr[i + 1]):
            found[edge] = times[i] - time[position[edge]]
    return found


@njit(nogil=True, cache=True)
def count_recent(
    time: Array, starts: Array, stops: Array, hidden: Array, times: Array, windows: Array, never: int
) -> Array:
    """For each span: its edges within each window, all its edges, and the latest one's age or `never`."""
    found = np.empty((len(starts), len(windows) + 2), np.float32)
    for i in range(len(starts)):
        start, stop = starts[i], stops[i]
        last_hidden = first_at_least(hidden, 0, len(hidden), stop)
        for column in range(len(windows), -1, -1):  # Each window is within the one before.
            if column < len(windows):
                start = first_at_least(time, start, stop, times[i] - windows[column])
            found[i, column] = stop - start - (last_hidden - first_at_least(hidden, 0, last_hidden, start))
        while last_hidden and hidden[last_hidden - 1] == stop - 1:
            last_hidden, stop = last_hidden - 1, stop - 1
        found[i, -1] = times[i] - time[stop - 1] if stop > starts[i] else never
    return found
