"""Keeping the nearest k rows, or all within a radius, by distance and then by row number.

That order is total, so the answer does not depend on the order in which rows arrive.
"""

from typing import NamedTuple

import numpy as np

from nearwise.arrays import Floats, Integers
from nearwise.jit import inline, subroutine
from nearwise.metrics.pair import Rows
from nearwise.simd.calls import call

NO_ROW = np.iinfo(np.int64).max
PICKS_AT_ONCE = 128
_LONGEST_LIST = 32  # Up to here a sorted list is quicker than a heap.

# The entries of `Collector.tally`.
FOUND, NAN_QUERY, NAN_ROW = range(3)


class Collector(NamedTuple):
    """What a batch of queries has found so far."""

    k: int  # 0 for a radius search, whose finds go into one list with their `owners`
    limits: Floats  # per query, the distance beyond which no row matters
    distances: Floats
    indices: Integers
    owners: Integers
    tally: Integers
    wasted: Integers  # per query, the rows measured in vain, or -1 once its filter has given up
    keys: Integers  # per row; if empty, the row's own number
    windows: Integers  # per query, the least and greatest key to leave out; if empty, none
    signed: bool  # whether a distance may be below zero
    stop: Integers  # set by another thread, to abandon the search
    picks: Integers  # room for the rows that a filter proposes
    measured: Floats  # room for PICKS_AT_ONCE distances


@inline
def farther(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return (distance > other_distance) | ((distance == other_distance) & (row > other_row))


@inline
def _sink(distances: Floats, rows: Integers, at: int, size: int, distance: float, row: int) -> None:
    """Replace the farthest entry of the heap that starts at `at`."""
    one, base, hole = np.uint64(1), np.uint64(at), np.uint64(0)
    while hole + hole + one < np.uint64(size):
        child = base + hole + hole + one
        if child + one < base + np.uint64(size):
            right = child + one
            child += np.uint64(
                farther(distances[right], rows[right], distances[child], rows[child])
            )
        if not farther(distances[child], rows[child], distance, row):
            break
        distances[base + hole], rows[base + hole] = distances[child], rows[child]
        hole = child - base
    distances[base + hole], rows[base + hole] = distance, row


@inline
def farthest(at: int, size: int) -> np.uint64:
    return np.uint64(at + size - 1 if size <= _LONGEST_LIST else at)


@inline
def keep(distances: Floats, rows: Integers, at: int, size: int, distance: float, row: int) -> None:
    """Put a row among the `size` entries from `at`, in place of the farthest."""
    if size > _LONGEST_LIST:
        _sink(distances, rows, at, size, distance, row)
        return
    one, slot = np.uint64(1), np.uint64(at + size - 1)
    while slot > np.uint64(at) and farther(distances[slot - one], rows[slot - one], distance, row):
        distances[slot], rows[slot] = distances[slot - one], rows[slot - one]
        slot -= one
    distances[slot], rows[slot] = distance, row


@subroutine
def put_in_order(distances: Floats, rows: Integers, at: int, size: int) -> None:
    if size > _LONGEST_LIST:
        for left in range(size - 1, 0, -1):
            distance, row = distances[at + left], rows[at + left]
            distances[at + left], rows[at + left] = distances[at], rows[at]
            _sink(distances, rows, at, left, distance, row)


@subroutine
def consider(
    queries: Floats,
    q: int,
    rows: Rows,
    numbers: Integers,
    picks: Integers,
    found: Collector,
    allowed: float,
) -> None:
    """Measure the picked rows, and keep those that belong. Give up past `allowed` wasted rows.

    `numbers` gives each row's own number, unless it is empty because rows are in their own order.
    """
    k, distances, indices, tally = found.k, found.distances, found.indices, found.tally
    weights, measured, last = rows.weights, found.measured, farthest(q * found.k, found.k)
    at = q * len(weights)
    for start in range(0, len(picks), PICKS_AT_ONCE):
        some, limit = picks[start : start + PICKS_AT_ONCE], found.limits[q]
        count, near = len(some), 0
        # Nothing is nearer than zero, so then only an earlier row can still win.
        if limit == 0 and k > 0 and len(numbers) == 0 and not found.signed:
            count = 0
            for row in some:
                some[np.uint64(count)] = row
                count += row < indices[last]
        call(rows.pairs, queries, at, rows.data, some, count, weights, rows.total_weight, measured)
        for i in range(count):
            if measured[i] > limit:
                continue
            near += 1
            distance, row = measured[i], numbers[some[i]] if len(numbers) else some[i]
            if len(found.windows):
                key = found.keys[row] if len(found.keys) else row
                if found.windows[2 * q] <= key <= found.windows[2 * q + 1]:
                    continue
            if distance != distance:
                tally[NAN_QUERY], tally[NAN_ROW] = q, row
            elif k == 0:
                if tally[FOUND] < len(distances):  # Past that, the count says what room to give.
                    place = tally[FOUND]
                    distances[place], indices[place], found.owners[place] = distance, row, q
                tally[FOUND] += 1
            elif farther(distances[last], indices[last], distance, row):
                keep(distances, indices, q * k, k, distance, row)
                found.limits[q] = distances[last]
        found.wasted[q] += count - near
        if found.wasted[q] > allowed or found.stop[0]:
            found.wasted[q] = -1
            return
