"""The compiled parts of sampling. They release the GIL, so a prefetch thread runs beside the model.

A node's draw is a function of the seed and its own key alone: no generator state is carried from node to node.
"""

import math

import numpy as np
from numba import njit

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@njit(inline="always")
def _mix(z: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@njit(inline="always")
def _uniform(state: np.uint64, draw: int) -> float:
    """The stream's `draw`-th number, in [0, 1)."""
    return np.int64(_mix(state + np.uint64(draw + 1) * _GOLDEN) >> np.uint64(11)) * 2.0**-53


@njit(nogil=True, cache=True)
def draw_uniform(
    indptr: np.ndarray, key: np.ndarray, nodes: np.ndarray, fanout: int, seed: np.uint64
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `fanout` edges into each node, without replacement: offsets by node, and the edges' places in the store."""
    # The loads that miss the cache have a loop of their own, in which they overlap.
    starts, degrees = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.int64)
    keys, ptr = np.empty(len(nodes), np.uint64), np.zeros(len(nodes) + 1, np.int64)
    for i in range(len(nodes)):
        starts[i] = indptr[nodes[i]]
        degrees[i] = indptr[nodes[i] + 1] - starts[i]
        keys[i] = key[nodes[i]]
        ptr[i + 1] = ptr[i] + (degrees[i] if fanout < 0 else min(degrees[i], fanout))
    position = np.empty(ptr[-1], np.int64)
    for i in range(len(nodes)):
        start, degree, at, count = starts[i], degrees[i], ptr[i], ptr[i + 1] - ptr[i]
        state = _mix(seed ^ keys[i])
        if count == degree:
            for j in range(count):
                position[at + j] = start + j
        elif count <= 64 or count * count <= 16 * degree:  # Floyd's algorithm, in count² steps.
            for j in range(count):
                last = degree - count + j
                pick = start + np.int64(_uniform(state, j) * (last + 1))
                is_taken = False
                for earlier in range(j):
                    is_taken |= position[at + earlier] == pick
                position[at + j] = start + last if is_taken else pick
        else:  # Selection sampling, in degree steps.
            taken = 0
            for j in range(degree):
                if _uniform(state, j) * (degree - j) < count - taken:
                    position[at + taken] = start + j
                    taken += 1
    return ptr, position


@njit(nogil=True, cache=True)
def draw_weighted(
    indptr: np.ndarray, weight: np.ndarray, key: np.ndarray, nodes: np.ndarray, fanout: int, seed: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `draw_uniform`, in proportion to weight, and never an edge of weight 0.

    Each edge gets an exponential clock of rate `weight`, and the earliest are taken. The third result is each taken
    edge's weight over its chance of beating the first clock that was not, so that weighted sums stay unbiased.
    """
    room = widest = 0
    for node in nodes:
        degree = indptr[node + 1] - indptr[node]
        room += degree if fanout < 0 else min(degree, fanout)
        widest = max(widest, degree)
    ptr, position, corrected = np.zeros(len(nodes) + 1, np.int64), np.empty(room, np.int64), np.empty(room, np.float32)
    clocks, earliest = np.empty(widest), np.empty(min(max(fanout, 0), widest) + 1)
    at = 0
    for i in range(len(nodes)):
        start, state = indptr[nodes[i]], _mix(seed ^ key[nodes[i]])
        degree = indptr[nodes[i] + 1] - start
        is_drawn = 0 <= fanout < degree
        for j in range(fanout + 1 if is_drawn else 0):
            earliest[j] = np.inf
        for j in range(degree):
            rate = weight[start + j]
            clocks[j] = np.inf if rate <= 0 else -math.log1p(-_uniform(state, j)) / rate if is_drawn else 0.0
            if is_drawn and clocks[j] < earliest[fanout]:  # Insertion keeps the fanout + 1 earliest in order.
                place = fanout
                while place and earliest[place - 1] > clocks[j]:
                    earliest[place] = earliest[place - 1]
                    place -= 1
                earliest[place] = clocks[j]
        cutoff = earliest[fanout] if is_drawn else np.inf
        for j in range(degree):
            if clocks[j] < cutoff:
                rate = weight[start + j]
                position[at], corrected[at] = start + j, rate / -math.expm1(-rate * cutoff)
                at += 1
        ptr[i + 1] = at
    return ptr, position[:at], corrected[:at]


@njit(nogil=True, cache=True)
def gather(values: np.ndarray, position: np.ndarray) -> np.ndarray:
    found = np.empty(len(position), values.dtype)
    for i in range(len(position)):
        found[i] = values[position[i]]
    return found


@njit(nogil=True, cache=True)
def number(known: np.ndarray, reached: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct `known` followed by the new values of `reached`, and each reached value's place among them."""
    bits = 4
    while 1 << bits < 3 * (len(known) + len(reached)) // 2:
        bits += 1
    slots = np.full(1 << bits, -1, np.int32)
    values, places = np.empty(len(known) + len(reached), np.int64), np.empty(len(reached), np.int32)
    count = 0
    for i in range(len(values)):
        value = known[i] if i < len(known) else reached[i - len(known)]
        slot = np.int64((np.uint64(value) * _GOLDEN) >> np.uint64(64 - bits))
        while slots[slot] >= 0 and values[slots[slot]] != value:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot] < 0:
            slots[slot], values[count] = count, value
            count += 1
        if i >= len(known):
            places[i - len(known)] = slots[slot]
    return values[:count], places


@njit(nogil=True, cache=True)
def mark_sources(indptr: np.ndarray, source: np.ndarray, nodes: np.ndarray, is_marked: np.ndarray) -> None:
    for node in nodes:
        for edge in range(indptr[node], indptr[node + 1]):
            is_marked[source[edge]] = True
