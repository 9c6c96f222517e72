"""Putting a radius search's finds in order: by query, then distance, then row."""

import math

import numpy as np

from nearwise.arrays import Floats, Integers
from nearwise.jit import bare_kernel, inline
from nearwise.kernels.collectors import NO_ROW, keep, put_in_order
from nearwise.simd.lanes import rolled

MOST_DIGITS = 1 << 11
_LONG_TIE = 16  # finds


@inline
def _sort_few(
    distances: Floats, rows: Integers, at: int, size: int, spare: Floats, spare_rows: Integers
) -> None:
    """By comparisons."""
    for i in range(size):
        rolled()
        spare[i], spare_rows[i] = distances[at + i], rows[at + i]
        distances[at + i], rows[at + i] = math.inf, NO_ROW
    for i in range(size):
        keep(distances, rows, at, size, spare[i], spare_rows[i])
    put_in_order(distances, rows, at, size)


@inline
def _key(distance: float, low: float, per_unit: float, top: float) -> int:
    place = (distance - low) * per_unit
    return int(top if place > top else place if place > 0 else 0.0)


@bare_kernel
def group_finds(
    finds: tuple[Floats, Integers, Integers], places: Integers, distances: Floats, rows: Integers
) -> None:
    """Move each find to its owner's next place. Those of an owner whose place is -1 are dropped."""
    found_distances, found_rows, owners = finds
    for i in range(len(owners)):
        owner = np.uint64(owners[i])
        at = places[owner]
        if at >= 0:
            distances[np.uint64(at)], rows[np.uint64(at)] = found_distances[i], found_rows[i]
            places[owner] = at + 1


@inline
def _end_of_tie(distances: Floats, start: int) -> int:
    stop = start + 1
    while stop < len(distances) and distances[stop] == distances[start]:
        stop += 1
    return stop


@bare_kernel
def _sort(distances: Floats, rows: Integers, room: tuple[Floats, Integers], ends: Integers) -> None:
    """By two digits of each distance's place in their range, which few then share.

    The rows of a long tie may be left in any order.
    """
    size, low, high, bits = len(rows), math.inf, -math.inf, 1
    for distance in distances:
        rolled()
        if abs(distance) < math.inf:
            low, high = (
                distance if distance < low else low,
                distance if distance > high else high,
            )
    while 1 << bits < size and 1 << bits < MOST_DIGITS:
        bits += 1
    digits, top = 1 << bits, float((1 << 2 * bits) - 1)
    per_unit = top / (high - low) if 1e-290 < high - low < 1e300 else 0.0
    source, target = (distances, rows), (room[0][:size], room[1][:size])
    for shift in range(0, 2 * bits if per_unit else 0, bits):
        for digit in range(digits + 1):
            ends[digit] = 0
        for distance in source[0]:
            rolled()
            ends[np.uint64((_key(distance, low, per_unit, top) >> shift & digits - 1) + 1)] += 1
        for digit in range(digits):
            rolled()
            ends[digit + 1] += ends[digit]
        for i in range(size):
            rolled()
            slot = np.uint64(_key(source[0][i], low, per_unit, top) >> shift & digits - 1)
            at = np.uint64(ends[slot])
            target[0][at], target[1][at] = source[0][i], source[1][i]
            ends[slot] += 1
        source, target = target, source
    start, shared = 0, 0
    for i in range(size + 1):
        key = _key(distances[i], low, per_unit, top) if i < size else -1
        if key != shared:
            is_long_tie = i - start >= _LONG_TIE and _end_of_tie(distances, start) == i
            if i - start > 1 and not is_long_tie:
                _sort_few(distances, rows, start, i - start, room[0], room[1])
            start, shared = i, key


@bare_kernel
def order_finds(
    offsets: Integers,
    all_distances: Floats,
    all_rows: Integers,
    room: tuple[Floats, Integers],
    ends: Integers,
) -> None:
    """Sort each query's finds. `room` is for the most that one has; `ends` is for the digits."""
    for q in range(len(offsets) - 1):
        first, last = offsets[q], offsets[q + 1]
        distances, rows = all_distances[first:last], all_rows[first:last]
        _sort(distances, rows, room, ends)
        start = 0
        while start < len(rows):
            tied, stop = distances[start], _end_of_tie(distances, start)
            if stop - start >= _LONG_TIE:  # Its row numbers stand in for its distances.
                for i in range(start, stop):
                    rolled()
                    distances[i] = rows[i]
                _sort(distances[start:stop], rows[start:stop], room, ends)
                for i in range(start, stop):
                    rolled()
                    distances[i] = tied
            start = stop
