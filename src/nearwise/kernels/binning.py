"""Replacing each value by the number of its bin."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from nearwise.arrays import Floats, Integers
from nearwise.jit import bare_kernel, inline
from nearwise.kernels.screen import RUN
from nearwise.metrics.pair import Rows
from nearwise.simd.calls import Bytes, call
from nearwise.simd.lanes import Lanes, count_ones, first_lane, gather, load, not_above, prefetch
from nearwise.simd.lookups import code_of

_code_of = inline(code_of)


class Bins(NamedTuple):
    """Each feature's bins. Every array has one entry per feature and bin."""

    edges: Floats  # where the bin starts
    floors: Floats  # Its values are moved into the range from floor to ceiling...
    ceilings: Floats
    lows: Floats  # ...and these are the least and greatest of them, once moved.
    highs: Floats
    shares: Floats  # of the sampled values


@bare_kernel
def choose_bins(sample: Floats, gaps: Floats, usable: int, snap: bool, bins: Bins) -> None:
    """Cut each sorted column of `sample` into at most `usable` bins, skipping its NaNs.

    Bins hold equal sums of √(gap to the next value × the values beside it), which minimises the
    mean distance from a value to its bin's centre. Equal values never waste a bin. With `snap`,
    a bin's values are moved to its median, except those beyond the two outer medians.
    """
    n_features, size = sample.shape
    each = len(bins.edges) // n_features
    for j in range(n_features):
        values, weights, present = sample[j], gaps[j], 0
        while present < size and values[present] == values[present]:
            present += 1
        left, distinct, before, start = 0.0, 1, 0, 0
        for i in range(1, present + 1):  # Weigh the gap before each run of equal values.
            if i == present or values[i] != values[start]:
                if start > 0:
                    weights[start] = math.sqrt(weights[start] * (i - before)) + 1e-300
                    left += weights[start]
                    distinct += 1
                before, start = start, i
        made, start, gathered = 0, 0, 0.0
        for i in range(1, present + 1):
            if i < present:
                if values[i] == values[i - 1] or made == usable - 1:
                    continue
                gathered += weights[i]
                distinct -= 1
                if gathered < left / (usable - made) and distinct >= usable - made:
                    continue
            at = j * each + made
            bins.edges[at], bins.shares[at] = values[start], (i - start) / size
            if snap and start > 0:
                bins.floors[at] = values[(start + i) >> 1]
            if snap and i < present:
                bins.ceilings[at] = values[(start + i) >> 1]
            made, start, left, gathered = made + 1, i, left - gathered, 0.0
        bins.edges[j * each] = -math.inf


@inline
def slot_of(feature: int, parts: int, length: int) -> int:
    """Features are dealt to the parts in turn, so that neighbouring pixels do not fill one byte."""
    return feature % parts * length + feature // parts


@cache
def encoder(number: Any, n_bins: int, width: int, lift: int) -> Any:
    """A kernel that writes the codes of some runs, and how far each row was moved.

    Codes are laid out as [block of `width` rows][slot][row].
    """
    one, item, each = Lanes(number, 1), number.bitwidth // 8, 8 if n_bins == 64 else 4
    groups, group = Lanes.of(types.float64, n_bins // each), Lanes.of(types.float64, each)

    def encode(
        rows: Rows,
        bins: Bins,
        starts: Integers,
        span: tuple[int, int, int, int],
        codes: Bytes,
        residuals: Floats,
        room: tuple[Floats, Integers],
    ) -> None:
        (first, last, parts, length), (moved, pick) = span, room
        edges, floors, ceilings, lows, highs, _ = bins
        data, weights, n = rows.data, rows.weights, len(rows.weights)
        for run in range(first, last):
            start = starts[run]
            count = RUN if start + RUN < rows.n else rows.n - start
            base = run * RUN // width * (parts * length + 1) * width + run * RUN % width
            coming = starts[run + 1 if run + 1 < last else run] * n * item
            for j in range(n):
                for line in range(0, RUN * item, 64):
                    prefetch(data, coming + j * RUN * item + line)
                at = base + slot_of(j, parts, length) * width
                firsts = gather(edges, j * n_bins, 0, n_bins, each, groups)
                for r in range(count):  # One comparison finds a group of bins, and one the bin.
                    x = float(first_lane(load(data, (start + r) * n + j, one)))
                    code = (count_ones(not_above(firsts, x)) - 1) * each
                    code += count_ones(not_above(load(edges, j * n_bins + code, group), x)) - 1
                    codes[np.uint64(at + r)], b = _code_of(code, lift), np.uint64(j * n_bins + code)
                    x = floors[b] if floors[b] > x else x
                    x = ceilings[b] if ceilings[b] < x else x
                    moved[np.uint64(r * n + j)] = x
                    if x < lows[b]:
                        lows[b] = x
                    if x > highs[b]:
                        highs[b] = x
            for r in range(count if len(residuals) else 0):
                pick[0], out = start + r, residuals[run * RUN + r :]
                call(rows.pairs, moved, r * n, data, pick, 1, weights, rows.total_weight, out)

    return bare_kernel(encode, variant=(number, n_bins, width, lift))
