"""The vector tile: a few queries against a block of rows, with every total in a register.

Rows are laid out feature by feature, so one vector holds one feature of many rows and nothing is
ever summed across lanes. A chunk is laid out when its turn comes and serves the whole batch of
queries from cache, so the tile keeps no copy of the rows.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numba import types

from nearwise.arrays import Floats
from nearwise.jit import address_of, bare_kernel, routine
from nearwise.kernels.screen import GROUP, RUN, SCREEN, Screen
from nearwise.metrics.pair import NUMBERS, ROWS, Rows
from nearwise.simd.calls import FLOATS, INT
from nearwise.simd.cpu import CPU, Cpu
from nearwise.simd.formula import Formula, variant_of
from nearwise.simd.lanes import (
    Lanes,
    convert,
    gather,
    load,
    prefetch,
    spread,
    store,
    store_groups,
    zeros,
)
from nearwise.simd.lowering import evaluate
from nearwise.simd.tracing import trace

_ADD_SQUARE = trace(lambda total, x: total + x * x, 2)
_TIMES = trace(lambda x, y: x * y, 2)


@dataclass(frozen=True, eq=False)
class TileSteps:
    """The formulas of one kind of tile."""

    number: Any
    store: Formula  # (value, factor, centre) to the value as stored, and a second number about it
    step: Formula  # (total, other, a, b, a's second number, b's, weight) to the next two totals
    fold: Formula | None  # (total, other) to the same, after every eight features
    close: Formula  # (total, other, total weight) to the score
    planes: int  # numbers stored per value
    totals: int  # running totals in use
    norms: bool  # Each row has one more feature: its squared length, times the last constant.
    weighted: bool = False  # Otherwise every weight is 1.
    cpu: Cpu = CPU

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.number.name)

    @cached_property
    def block(self) -> Lanes:
        """As many rows as let the totals fill half of the registers."""
        vectors = self.cpu.registers // (2 * GROUP * max(self.totals, self.planes))
        size = vectors * self.cpu.register_bytes * 8 // self.number.bitwidth
        return Lanes.of(self.number, size, self.cpu)


@cache
def pack_routine(steps: TileSteps, item_bytes: int) -> int:
    """The constants are a factor for each feature, a centre for each, and the norms' factor."""
    return _pack_routine(steps.store, steps.block, steps.planes, steps.norms, NUMBERS[item_bytes])


@cache
def _pack_routine(formula: Formula, block: Lanes, planes: int, norms: bool, source: Any) -> int:
    raw, wide = block.holding(source), block.holding(types.float64)
    width, number, extra, item = block.size, block.dtype, int(norms), source.bitwidth // 8

    def pack(rows: Rows, screen: Screen, first: int, last: int) -> None:
        n, constants, at = len(rows.weights), screen.constants, 0
        for run in range(first, last):  # Short rows are fetched ahead; the CPU does that for long.
            start, following = screen.starts[run], screen.starts[run + 1 if run + 1 < last else run]
            for offset in range(0, RUN, width):
                norm, ahead = zeros(wide), (following + offset) * n * item
                for j in range(n):
                    for line in range(0, width * item if n < 512 else 0, 64):
                        prefetch(rows.data, ahead + j * width * item + line)
                    x = gather(rows.data, j, start + offset, rows.n - 1, n, raw)
                    value, second = evaluate(
                        formula, convert(x, np.float64), constants[j], constants[n + j]
                    )
                    store(screen.values, at + j * planes * width, convert(value, number))
                    if planes == 2:
                        store(screen.values, at + (j * 2 + 1) * width, convert(second, number))
                    norm = evaluate(_ADD_SQUARE, norm, value)
                if norms:
                    norm = evaluate(_TIMES, norm, constants[2 * n])
                    store(screen.values, at + n * width, convert(norm, number))
                at += (n + extra) * planes * width

    variant = variant_of(formula, str(block), planes, norms, source)
    return routine(pack, ROWS, SCREEN, INT, INT, variant=variant)


@cache
def query_packer(steps: TileSteps) -> Any:
    """A kernel that stores queries as rows are stored, but one after another.

    A query with a value that the tile cannot hold gets an infinite offset, and so keeps every row.
    """
    return _query_packer(steps.store, steps.planes, steps.norms, steps.number)


def query_routine(steps: TileSteps) -> int:
    """`query_packer`, for other kernels to call."""
    queries = FLOATS.copy(readonly=True)
    return address_of(query_packer(steps), queries, FLOATS, steps.number[::1], FLOATS)


@cache
def _query_packer(formula: Formula, planes: int, norms: bool, number: Any) -> Any:
    extra, may_stray = int(norms), number == types.float32

    def pack_queries(queries: Floats, constants: Floats, panel: Floats, offsets: Floats) -> None:
        n = len(constants) >> 1
        for q in range(len(offsets)):
            query, stored, strays = queries[q * n :], panel[q * (n + extra) * planes :], False
            for j in range(n):
                value, second = evaluate(formula, query[j], constants[j], constants[n + j])
                stored[j * planes + planes - 1] = second
                stored[j * planes] = value
                strays |= value != value
            offsets[q] = math.inf if may_stray and strays else 0.0

    return bare_kernel(pack_queries, variant=variant_of(formula, planes, norms, number))


@cache
def score_routine(steps: TileSteps) -> int:
    step, close, block, tile = steps.step, steps.close, steps.block, steps.block.times(GROUP)
    fold = steps.fold or trace(lambda total, other: (total, other), 2)
    span = 8 if steps.fold else 1 << 60
    width, planes, extra, weighted = block.size, steps.planes, int(steps.norms), steps.weighted

    def score(rows: Rows, screen: Screen, q: int, first: int, last: int, to: int) -> None:
        n, values, panel = len(rows.weights) + extra, screen.values, screen.panel
        stride, one = n * planes, rows.weights[0]
        for b in range((last - first) * (RUN // width)):
            total = other = zeros(tile)
            start = 0
            while start < n:
                stop = start + span if start + span < n else n
                for j in range(start, stop):
                    at, place = (b * n + j) * planes * width, q * stride + j * planes
                    total, other = evaluate(
                        step,
                        total,
                        other,
                        spread(panel, place, stride, block, tile),
                        load(values, at, block),
                        spread(panel, place + planes - 1, stride, block, tile),
                        load(values, at + (planes - 1) * width, block),
                        rows.weights[np.uint64(j)] if weighted else one,
                    )
                total, other = evaluate(fold, total, other)
                start = stop
            scores = evaluate(close, total, other, rows.total_weight)
            store_groups(screen.scores, to + b * width, screen.chunk * RUN, block, scores)

    variant = variant_of(step, fold, close, str(block), planes, extra, weighted)
    return routine(score, ROWS, SCREEN, INT, INT, INT, INT, variant=variant)
