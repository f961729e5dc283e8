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
