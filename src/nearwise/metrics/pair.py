"""The pair function: the one float64 computation that defines a distance.

Features go to eight running totals in turn, the totals are added in pairs, and any features left
over follow one by one. That is NumPy's order for up to 128 features, and it is the same on every
CPU, with true division and no fused operations. Filters only decide which rows come here.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from nearwise.arrays import Floats, Integers
from nearwise.jit import bare_kernel, routine
from nearwise.simd.calls import BYTES, FLOAT, FLOATS, INT, INTEGERS, Bytes, call
from nearwise.simd.formula import Formula, variant_of
from nearwise.simd.lanes import Lanes, convert, first_lane, load, prefetch, rolled, zeros
from nearwise.simd.lowering import across, evaluate
from nearwise.simd.symbols import greatest, least
from nearwise.simd.tracing import trace

NUMBERS = {4: types.float32, 8: types.float64}  # by their size in bytes

ADD = trace(lambda x, y: x + y, 2)
LARGER = trace(lambda x, y: greatest(x, y), 2)
SMALLER = trace(lambda x, y: least(x, y), 2)

# Below this, a total of powers has lost terms to underflow.
SAFE_TOTAL = 1e-290
_BYTES_IN_FLIGHT = 2048


@dataclass(frozen=True, eq=False)
class PairSteps:
    """The formulas of a pair function."""

    step: Formula  # (total, other, a, b, weight, scale) to the next total and other
    combine: Formula  # two totals to one
    finish: Formula  # (total, other, total weight) to the distance
    gap: Formula  # like `step`, for the largest difference that a rescaling must allow for
    power: float  # for a root of a sum of powers, which may need rescaling; otherwise 0
    start: float  # the total of no terms

    def variant(self, *more: Any) -> Any:
        return variant_of(
            self.step, self.combine, self.finish, self.gap, self.power, self.start, *more
        )


class Rows(NamedTuple):
    """Prepared rows as kernels see them, with the address of their `pairs` routine."""

    data: Bytes
    n: int
    weights: Floats  # one per prepared feature
    total_weight: float
    pairs: int


ROWS = types.NamedTuple([BYTES, INT, FLOATS, FLOAT, INT], Rows)


def pair_function(steps: PairSteps, number: Any) -> Any:
    """A function to compile, which measures one query against the picked rows of type `number`."""
    step, combine, finish, gap = steps.step, steps.combine, steps.finish, steps.gap
    eight, one = Lanes.of(types.float64, 8), Lanes(types.float64, 1)
    stored_eight, stored_one = eight.holding(number), one.holding(number)
    empty, item = steps.start, number.bitwidth // 8
    fixed_scale, exact_scale = steps.power == 0, steps.power <= 512

    def pairs(
        queries: Floats,
        at: int,
        data: Bytes,
        picks: Integers,
        count: int,
        weights: Floats,
        total_weight: float,
        out: Floats,
    ) -> None:
        n = len(weights)

        def totals_of(
            step: Formula, combine: Formula, start: int, coming: int, scale: float
        ) -> Any:
            totals, others = evaluate(ADD, zeros(eight), empty), zeros(eight)
            for group in range(n >> 3):
                rolled()
                j = group * 8
                prefetch(data, coming + j * item)
                b = convert(load(data, start + j, stored_eight), np.float64)
                a, w = load(queries, at + j, eight), load(weights, j, eight)
                totals, others = evaluate(step, totals, others, a, b, w, scale)
            total = evaluate(ADD, zeros(one), across(combine, totals))
            other = evaluate(ADD, zeros(one), across(ADD, others))
            for j in range(n & ~7, n):
                rolled()
                x = convert(load(data, start + j, stored_one), np.float64)
                q, v = load(queries, at + j, one), load(weights, j, one)
                total, other = evaluate(step, total, other, q, x, v, scale)
            return total, other

        # Picked rows are scattered, so each is fetched while an earlier one is measured.
        lead = 1 + _BYTES_IN_FLIGHT // (n * item + 64)
        for i in range(lead if lead < count else count):
            for byte in range(0, n * item + 63 if n * item < 1024 else 1024, 64):
                rolled()
                prefetch(data, picks[i] * n * item + byte)
        for i in range(count):
            start, scale = picks[i] * n, 1.0
            coming = picks[np.uint64(i + lead if i + lead < count else i)] * n * item
            prefetch(data, coming + (n & ~7) * item)
            prefetch(data, coming + n * item - 1)
            while True:
                total, other = totals_of(step, combine, start, coming, scale)
                distance = first_lane(evaluate(finish, total, other, total_weight))
                if fixed_scale:
                    break
                if scale != 1 or (first_lane(total) > SAFE_TOTAL and distance < math.inf):
                    break
                top = first_lane(totals_of(gap, LARGER, start, coming, scale)[0])
                if top > 0:
                    top = top if top > 1e-300 else 1e-300
                    scale = math.ldexp(1.0, -math.frexp(top)[1]) if exact_scale else 1 / top
                if scale == 1:
                    break
            out[i] = distance if scale == 1 else distance / scale

    return pairs


@cache
def pairs_routine(steps: PairSteps, item_bytes: int) -> int:
    number = NUMBERS[item_bytes]
    arguments = FLOATS, INT, BYTES, INTEGERS, INT, FLOATS, FLOAT, FLOATS
    return routine(pair_function(steps, number), *arguments, variant=steps.variant(number))


@bare_kernel
def row_by_row(
    queries: Floats,
    data: Bytes,
    n: int,
    weights: Floats,
    total_weight: float,
    pairs: int,
    picks: Integers,
    out: Floats,
) -> None:
    """The distance from each query to the row at its own position. `picks` is room for one.

    `Rows` come as their fields, which Numba takes in a fraction of the time.
    """
    for i in range(n):
        picks[0] = i
        call(pairs, queries, i * len(weights), data, picks, 1, weights, total_weight, out[i:])
