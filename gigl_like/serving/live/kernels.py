"""The compiled parts of merging a node's added edges with its stored ones.

A node's header is (start, stop, limit, is_whole): its added edges lie from start to stop in a pool, with room up to
limit. If it is whole, its stored edges have been copied there too, and the store's own list no longer counts.
"""

import numpy as np
from numba import njit

from gigl_like.runtime.jit import kernel

Array = np.ndarray
START, STOP, LIMIT, IS_WHOLE = range(4)


@kernel
def both_spans(indptr: Array, nodes: Array, headers: Array) -> Array:
    """[4, nodes]: where each one's edges start and stop in the store, and then in the pool."""
    spans = np.zeros((4, len(nodes)), np.int64)
    for i, node in enumerate(nodes):
        if node < len(indptr) - 1 and not headers[i, IS_WHOLE]:
            spans[0, i], spans[1, i] = indptr[node], indptr[node + 1]
        spans[2, i], spans[3, i] = headers[i, START], headers[i, STOP]
    return spans


@kernel
def locate(ptr: Array, ranks: Array, spans: Array, stored_after: Array, pooled_position: Array) -> tuple[Array, Array]:
    """Finds edges by their ranks in their nodes' merged spans. Returns each one's slot, and its position.

    A slot is a place in the store, or the complement of one in the pool. `stored_after` has, for each pooled edge, the
    place of the first stored edge that comes after it.
    """
    slots, positions = np.empty(len(ranks), np.int64), np.empty(len(ranks), np.int64)
    for i in range(len(ptr) - 1):
        stored, first, stop = spans[0, i], spans[2, i], spans[3, i]
        for edge in range(ptr[i], ptr[i + 1]):
            low, high = first, stop
            while low < high:
                middle = (low + high) >> 1
                if stored_after[middle] - stored + middle - first < ranks[edge]:
                    low = middle + 1
                else:
                    high = middle
            if low < stop and stored_after[low] - stored + low - first == ranks[edge]:
                slots[edge], positions[edge] = ~low, pooled_position[low]
            else:
                slots[edge] = positions[edge] = stored + ranks[edge] - (low - first)
    return slots, positions


@kernel
def gather_slots(stored: Array, pooled: Array, slots: Array) -> Array:
    values = np.empty(len(slots), pooled.dtype)
    for i, slot in enumerate(slots):
        values[i] = stored[slot] if slot >= 0 else pooled[~slot]
    return values


@njit
def _compare_ids(first: int, second: int, num_stored: int, places: Array, spans: Array, sort_bytes: Array) -> int:
    """Negative if the first node's id comes first, and 0 for one node."""
    first_rank = 2 * np.int64(first) + 1 if first < num_stored else 2 * places[first - num_stored]
    second_rank = 2 * np.int64(second) + 1 if second < num_stored else 2 * places[second - num_stored]
    if first_rank != second_rank or first == second:
        return int(first_rank - second_rank)
    one, other = spans[first - num_stored], spans[second - num_stored]
    for offset in range(min(one[1] - one[0], other[1] - other[0])):
        own_byte, other_byte = sort_bytes[one[0] + offset], sort_bytes[other[0] + offset]
        if own_byte != other_byte:
            return -1 if own_byte < other_byte else 1
    return 0


@kernel
def equal_ranges(
    source: Array,
    time: Array,
    starts: Array,
    stops: Array,
    new_source: Array,
    new_time: Array,
    id_order: tuple[int, Array, Array, Array],
) -> Array:
    """[2, new edges]: within each one's span, where those with its time and source start and stop.

    The times are empty if the edges have none.
    """
    ranges = np.empty((2, len(starts)), np.int64)
    for i in range(len(starts)):
        low = starts[i]
        for side in range(2):
            high = stops[i]
            while low < high:
                middle = (low + high) >> 1
                order = time[middle] - new_time[i] if len(new_time) else 0
                if not order:
                    order = _compare_ids(source[middle], new_source[i], *id_order)
                if order < side:
                    low = middle + 1
                else:
                    high = middle
            ranges[side, i] = low
    return ranges


@kernel
def plan_insertion(dst: Array, headers: Array, before: Array, size: int, leaves_room: bool) -> tuple:
    """For new edges in order, each with its node's header and the pooled edge that it goes before.

    No edge in use is overwritten, so putting the headers back undoes it: a list that gains edges only at its end grows
    into its room, and any other moves to the end of the pool, which has `size` slots.

    Returns the nodes and their new headers, the slots of the new edges, those that old ones move from and to, and the
    pool's new size.
    """
    nodes, new_headers = np.empty(len(dst), np.int32), np.empty((len(dst), 4), np.int64)
    slots, most_moved = np.empty(len(dst), np.int64), 0
    for i in range(len(dst)):
        if not i or dst[i] != dst[i - 1]:
            most_moved += headers[i, STOP] - headers[i, START]
    moves = np.empty((2, most_moved), np.int64)
    count = moved = first = 0
    while first < len(dst):
        last = first + 1
        while last < len(dst) and dst[last] == dst[first]:
            last += 1
        start, stop, limit = headers[first, START], headers[first, STOP], headers[first, LIMIT]
        old, end = stop, stop
        if before[first] < stop or stop + last - first > limit:
            length = stop - start + last - first
            old, start, end = start, size, size
            size = limit = size + length + leaves_room * (length // 2)
        for i in range(first, last + 1):
            while old < (before[i] if i < last else stop):
                moves[0, moved], moves[1, moved] = old, end
                old, end, moved = old + 1, end + 1, moved + 1
            if i < last:
                slots[i], end = end, end + 1
        nodes[count], new_headers[count, IS_WHOLE] = dst[first], headers[first, IS_WHOLE]
        new_headers[count, START], new_headers[count, STOP], new_headers[count, LIMIT] = start, end, limit
        count, first = count + 1, last
    return nodes[:count], new_headers[:count], slots, moves[0, :moved], moves[1, :moved], size
