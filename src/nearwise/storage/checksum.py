"""The CRC-32 of a large array, as fast as memory gives it.

A CRC is the remainder of the data, read as a polynomial over the two-element field. Subtracting
multiples of the CRC's polynomial leaves it as it is, and one multiple has only five terms. So
exclusive ors alone can clear all but the last few units of the data, and zlib finishes from there:
the idea of the Chorba algorithm (arXiv 2412.16398). Remainders of pieces can be joined, so threads
share the work.
"""

import zlib
from functools import cache

import numpy as np
from numba import types

from nearwise.jit import bare_kernel
from nearwise.simd.calls import Bytes, aligned_zeros, flat
from nearwise.simd.lanes import Lanes, load, prefetch, store, zeros
from nearwise.simd.lookups import differing
from nearwise.threads import run_tasks, thread_count

PIECE = 1 << 23

# x³⁰⁰ + x¹⁵⁵ + x¹¹⁷ + x⁸⁹ + 1 is that multiple. Squaring doubles each power, so x may be a unit.
_REACH = 300
_TAPS = 300 - 155, 300 - 117, 300 - 89, 300
_UNIT = 32
_RING = 512  # units, the latest of which are kept
_LANES = Lanes.of(types.uint8, _UNIT)

# As in zlib, the highest bit holds the lowest power.
_POLYNOMIAL = 0xEDB88320
_ONE, _INVERTED = 1 << 31, 0xFFFFFFFF


def crc32(data: Bytes, n_jobs: int | None = None) -> int:
    """What `zlib.crc32` gives for these bytes."""
    head = len(data) % PIECE
    register = zlib.crc32(data[:head].data) ^ _INVERTED
    if pieces := list(data[head:].reshape(-1, PIECE)):
        for remainder in run_tasks(_remainder, pieces, thread_count(n_jobs)):
            register = _product(register, _power_of_x(8 * PIECE)) ^ remainder
    return register ^ _INVERTED


def _remainder(piece: Bytes) -> int:
    """The CRC without the inversions that zlib makes at both ends."""
    ring, tail = aligned_zeros(_RING * _UNIT), np.empty(_REACH * _UNIT, np.uint8)
    _shorten(flat(piece, np.uint8), ring, tail)
    return zlib.crc32(tail.data, _INVERTED) ^ _INVERTED


@bare_kernel
def _shorten(data: Bytes, ring: Bytes, tail: Bytes) -> None:
    """Clear each unit by adding it to four later ones, until only the `tail` is left."""
    cleared, blank = len(data) // _UNIT - _REACH, zeros(_LANES)
    for i in range(len(data) // _UNIT):
        prefetch(data, i * _UNIT + 2048)
        unit = load(data, i * _UNIT, _LANES)
        for back in _TAPS:
            unit = differing(unit, load(ring, (i - back & _RING - 1) * _UNIT, _LANES))
        if i >= cleared:
            store(tail, (i - cleared) * _UNIT, unit)
            unit = blank
        store(ring, (i & _RING - 1) * _UNIT, unit)


@cache
def _power_of_x(exponent: int) -> int:
    if exponent < 32:
        return _ONE >> exponent
    return _product(_power_of_x(exponent // 2), _power_of_x(exponent - exponent // 2))


def _product(a: int, b: int) -> int:
    product = 0
    for power in range(32):
        if a & (_ONE >> power):
            product ^= b
        b = (b >> 1) ^ (_POLYNOMIAL if b & 1 else 0)
    return product
