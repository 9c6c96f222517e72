"""Byte bounds: a lower bound on a distance from one table lookup per feature.

For a query, a small table per feature holds the least term that each bin could give, in whole
units, and one instruction looks up a whole register of rows. This is the VA-file (Weber, Schek and
Blott 1998) with the in-register tables of PQ Fast Scan (André, Kermarrec and Le Scouarnec 2015).

Where the term obeys the triangle inequality, values are moved to their bin's centre, and each row
pays once for the distance that it moved. That loses half as much as bounding whole bins.

Sums stay in bytes. A part of a few features is added with saturation, four or eight parts are
averaged into a stage, and several stages are added and scaled back down. Every step rounds down,
except the averages, for which the budget allows half a unit at each halving.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import types

from nearwise.arrays import Floats
from nearwise.jit import routine
from nearwise.kernels.binning import slot_of
from nearwise.kernels.screen import GROUP, RUN, SCREEN, Screen, total_at
from nearwise.metrics.pair import ADD, ROWS, SMALLER, Rows
from nearwise.metrics.terms import ROUNDING
from nearwise.simd import lookups
from nearwise.simd.calls import FLOAT, FLOATS, INT
from nearwise.simd.cpu import Cpu
from nearwise.simd.formula import Formula, variant_of
from nearwise.simd.lanes import Lanes, convert, load, spread, store, store_groups, zeros
from nearwise.simd.lookups import add, larger, mean, narrow, subtract, widen
from nearwise.simd.lowering import across, evaluate
from nearwise.simd.symbols import least, where
from nearwise.simd.tracing import trace

SPREAD = 1.2  # of one term, relative to the mean, that a part has room for before it saturates
TYPICAL = 0.5  # which of the residuals' levels the unit allows for, as a share of the way up
_PAIRED = 4  # From this many features in a part, entries stop at 127 and are added in twos.

_LESS = trace(lambda x, y: x - y, 2)
_MOMENTS = trace(lambda m1, m2, x, share: (m1 + share * x, m2 + share * x * x), 4, fused=True)
_IN_UNITS = trace(lambda x, per_unit, top: where(x > 0, least(x * per_unit, top), 0), 3)
_UNITS_ABOVE = trace(lambda x, per_unit: where(x > 0, least(x * per_unit + 1, 255), 0), 2)


def block_of(cpu: Cpu) -> Lanes:
    return Lanes.of(types.uint8, max(RUN, 2 * cpu.register_bytes), cpu)


def shape_of(n_features: int, is_sum: bool, cpu: Cpu) -> tuple[int, int, int]:
    """The number of parts, the features in each, and the parts in a stage.

    Short parts allow a plain sum finer units, which matters more the more features there are, and
    less on a CPU whose large tables leave few survivors. But each stage costs a little, and so does
    each slot that no feature fills. With hundreds of features, bounds only pay where rows differ so
    plainly that few survive in any case.
    """
    gain = min(n_features, 100) / 1500 * (16 / cpu.bins) if is_sum and n_features <= 300 else 0

    def cost(shape: tuple[int, int, int]) -> float:
        parts, length, fan = shape
        slots = parts * length + (0 if parts == fan else 3 + parts // fan * 2)
        return slots * (1 + length * gain)

    stages = [(fan, length) for fan in (4, 8) for length in range(fan // 4, 11)]
    return min(((fan * -(-n_features // (fan * n)), n, fan) for fan, n in stages), key=cost)


# The constants are the bins' lows, highs and shares, then the residuals' levels, then the shape.
# A query has a table for each slot, one for the residual, and one that holds its fraction. The
# tables of a group of queries lie side by side.


@cache
def tune_routine(bound: Formula, n_bins: int, is_max: bool, is_ratio: bool, skips: bool) -> int:
    piece = Lanes.of(types.float64, 16)
    may_pair = n_bins == 16 and not is_max
    retune = 0.9 if is_ratio else 0.55

    def tune(rows: Rows, screen: Screen, queries: Floats, q: int, limit: float) -> None:
        n, constants, room, panel = len(rows.weights), screen.constants, screen.room, screen.panel
        size, parts, length = n * n_bins, int(constants[-3]), int(constants[-2])
        fan = int(constants[-1])
        total = total_at(screen.scale, limit)
        screen.offsets[q], screen.gains[q] = math.inf, 0.0
        screen.retune_below[q] = limit * retune
        if total == math.inf:
            return
        bent, total, own = total, screen.scale.tiny if is_ratio else total, 0.0
        first = second = zeros(piece)
        for j in range(n):
            a, weight, floor = queries[q * n + j], rows.weights[j], 0.0
            for at in range(j * n_bins, j * n_bins + n_bins, 16):
                low, high = load(constants, at, piece), load(constants, size + at, piece)
                terms = evaluate(bound, a, low, high, weight, limit)
                store(room, at, terms)
                if is_ratio:  # Its terms can be negative, so each table is raised to start at 0.
                    floor = evaluate(SMALLER, floor, across(SMALLER, terms))
            if is_ratio:
                total -= floor * (1 + ROUNDING)
                own -= evaluate(bound, a, a, a, weight, 1.0) * (1 - 3 * ROUNDING)
            for at in range(j * n_bins, j * n_bins + n_bins, 16):
                terms = evaluate(_LESS, load(room, at, piece), floor)
                store(room, at, terms)
                shares = load(constants, 2 * size + at, piece)
                first, second = evaluate(_MOMENTS, first, second, terms, shares)
        if not total < 1e300:
            return

        stages = parts // fan
        reach = total + constants[3 * size + int(n_bins * TYPICAL)]
        unit, shrink, fraction = reach / 250, 1.0, 65535
        if not is_max:  # As fine as the whole sum allows, unless a few large terms would saturate.
            level = 255 / (1 + SPREAD / math.sqrt(length))
            finest = reach / (fan * min(48000.0, level * stages))
            roomy = across(ADD, second) / across(ADD, first) * ((1 + length / 2) / 255)
            unit = unit if roomy > unit else roomy if roomy > finest else finest
            shrink = 1 / fan
            if stages > 1:
                wanted = 65536 * 200 / (reach / unit / fan + stages)
                fraction = int(wanted) if wanted < 65535 else 65535
                shrink *= fraction / 65536
        per_unit, slot = 1 / unit, GROUP * n_bins
        top = 127.0 if length >= _PAIRED and may_pair else 255.0
        tables = q // GROUP * (parts * length + 2) * slot + q % GROUP * n_bins
        for j in range(n):
            for b in range(0, n_bins, 16):
                units = evaluate(_IN_UNITS, load(room, j * n_bins + b, piece), per_unit, top)
                at = tables + slot_of(j, parts, length) * slot + b
                store(panel, at, convert(units, np.uint8))
        gain, tables = per_unit * shrink * (1 + ROUNDING), tables + parts * length * slot
        for b in range(0, n_bins, 16):
            units = evaluate(_UNITS_ABOVE, load(constants, 3 * size + b, piece), gain)
            store(panel, tables + b, convert(units, np.uint8))
        panel[tables + slot], panel[tables + slot + 1] = fraction & 255, fraction >> 8
        slack = 0.0 if is_max else (1.0 if fan == 4 else 1.5) * fan * shrink * stages
        screen.offsets[q], screen.gains[q] = slack, gain
        if is_ratio:
            # A row within t of the query has a denominator of at least own / (1 + t), where `own`
            # is the query's with itself. So the budget falls by own · (limit − t) / (1 + t).
            # That fails if the row has gaps, and the budget then stays as it is.
            fall = gain * own * (1 + limit)
            screen.gains[q] = fall if fall < 1e300 and not skips else 0.0
            screen.offsets[q] = slack + total * gain - screen.gains[q] * bent * (1 - ROUNDING)

    variant = variant_of(bound, n_bins, is_max, is_ratio, skips)
    return routine(tune, ROWS, SCREEN, FLOATS, INT, FLOAT, variant=variant)


@cache
def score_routine(cpu: Cpu, is_max: bool, length: int, fan: int, one_stage: bool) -> int:
    block, blend = block_of(cpu), larger if is_max else mean
    together = 2 if length >= _PAIRED and cpu.bins == 16 and not is_max else 1
    part = lookups.lookup(cpu, block, GROUP, length, "umax" if is_max else "uadd.sat", together)
    residual = lookups.lookup(cpu, block, GROUP, 1)
    width, tile, n_bins, slot = block.size, block.times(GROUP), cpu.bins, GROUP * cpu.bins
    wide_block = Lanes(types.uint16, block.width // 2, block.count * 2)
    wide_tile, widens = wide_block.times(GROUP), not (one_stage or is_max)
    dc, dt = length * width, length * slot

    def score(rows: Rows, screen: Screen, q: int, first: int, last: int, to: int) -> None:
        codes, tables, parts = screen.values, screen.panel, int(screen.constants[-3])
        slots = parts * length

        def four(table: int, at: int) -> Any:
            half = blend(part(tables, table, codes, at), part(tables, table + dt, codes, at + dc))
            at, table = at + 2 * dc, table + 2 * dt
            rest = blend(part(tables, table, codes, at), part(tables, table + dt, codes, at + dc))
            return blend(half, rest)

        for b in range((last - first) * RUN // width):
            at, table = (first * RUN // width + b) * (slots + 1) * width, q * (slots + 2) * n_bins
            total, stages = zeros(tile), zeros(wide_tile)
            # Were no stage at all possible, LLVM would not narrow them by one instruction.
            for _ in range(parts // fan if parts > fan else 1):
                mixed = four(table, at)
                if fan == 8:
                    mixed = blend(mixed, four(table + 4 * dt, at + 4 * dc))
                at, table = at + fan * dc, table + fan * dt
                # A lone stage joins the total too. With no loop to carry it, LLVM would finish one
                # register's sum before starting the next, and spill every table.
                total = larger(total, mixed)
                stages = add(stages, widen(mixed))
            if widens:
                place = (table + slot) >> 1
                total = narrow(stages, spread(tables, place, n_bins >> 1, wide_block, wide_tile))
            total = subtract(total, residual(tables, table, codes, at))
            store_groups(screen.scores, to + b * width, screen.chunk * RUN, block, total)

    variant = cpu, is_max, length, fan, one_stage
    return routine(score, ROWS, SCREEN, INT, INT, INT, INT, variant=variant)
