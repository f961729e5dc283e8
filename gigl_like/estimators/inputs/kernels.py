"""Statistics over runs of edges. Edge e has the values `table[rows[e]]`, and those that are NaN are passed over."""

import numpy as np

from gigl_like.runtime.jit import kernel

STATISTICS = ("mean", "max", "min", "std", "sum")


@kernel
def statistics(starts: np.ndarray, stops: np.ndarray, rows: np.ndarray, table: np.ndarray) -> np.ndarray:
    """float32 [STATISTICS, runs, columns]. With no values the sum is 0, and the others are NaN."""
    width = table.shape[1]
    out = np.full((len(STATISTICS), len(starts), width), np.nan, np.float32)
    totals, squares, counts = np.empty(width), np.empty(width), np.empty(width)
    highs, lows = np.empty(width, np.float32), np.empty(width, np.float32)
    for run in range(len(starts)):
        for place in range(width):
            totals[place] = squares[place] = counts[place] = 0
            highs[place], lows[place] = -np.inf, np.inf
        for edge in range(starts[run], stops[run]):
            values = table[rows[edge]]
            for place in range(width):
                value = values[place]
                known = np.float64(value) if value == value else 0.0
                totals[place] += known
                squares[place] += known * known
                counts[place] += value == value
                highs[place] = value if value > highs[place] else highs[place]
                lows[place] = value if value < lows[place] else lows[place]
        for place in range(width):
            out[4, run, place] = totals[place]
            if counts[place]:
                mean = totals[place] / counts[place]
                out[0, run, place], out[1, run, place], out[2, run, place] = mean, highs[place], lows[place]
                out[3, run, place] = np.sqrt(max(squares[place] / counts[place] - mean * mean, 0.0))
    return out


@kernel
def count_within(ptr: np.ndarray, ages: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """[limits, runs]: the edges that are no older than each limit, in one pass. Both ages and limits descend."""
    counts = np.empty((len(limits), len(ptr) - 1), np.int64)
    for run in range(len(ptr) - 1):
        first = ptr[run + 1]
        for place in range(len(limits) - 1, -1, -1):
            while first > ptr[run] and ages[first - 1] <= limits[place]:
                first -= 1
            counts[place, run] = ptr[run + 1] - first
    return counts
