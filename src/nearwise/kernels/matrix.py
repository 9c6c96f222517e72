"""The collector that keeps everything: a matrix of distances, or its upper triangle.

Setting a tile up from Python takes longer than filling a small matrix, so this kernel lays out its
own scratch. It can also check values as it meets them, which saves a pass over a long table.
"""

from typing import Any

import numpy as np

from nearwise.arrays import LARGEST, Floats, Integers
from nearwise.jit import bare_kernel, inline, subroutine
from nearwise.kernels.screen import GROUP, RUN, Scale, Screen, Waiting
from nearwise.metrics.pair import Rows
from nearwise.simd.calls import Bytes, call

REFUSED = -1
_LARGEST_32 = np.finfo(np.float32).max
_LINE = 16  # numbers of either size, in a whole number of cache lines


def origin_of(query: Any, n_rows: int, triangle: bool) -> Any:
    """Where the query's distance to row 0 goes, or in a triangle would go. It also takes arrays."""
    return query * n_rows - triangle * ((query + 1) * (query + 2) >> 1)


_origin_of = inline(origin_of)


def room_needed(n_queries: int, n_features: int, planes: int, chunk: int, item_bytes: int) -> int:
    """The length of `fill_matrix`'s scratch, in numbers of that size."""
    tile = (n_queries + GROUP + chunk * RUN) * n_features * planes + GROUP * chunk * RUN
    wide = chunk * (2 * RUN + 1) + n_queries + 2 * n_features + 1
    return tile + wide * 8 // item_bytes + 2 * _LINE


@subroutine
def _are_accepted(data: Bytes, item: int, start: int, stop: int) -> bool:
    refused = 0
    if item == 8:
        doubles = data[start * 8 : stop * 8].view(np.float64)
        for i in range(len(doubles)):
            refused += not abs(doubles[i]) <= LARGEST
    else:
        singles = data[start * 4 : stop * 4].view(np.float32)
        for i in range(len(singles)):
            refused += not abs(singles[i]) <= _LARGEST_32
    return refused == 0


@bare_kernel
def fill_matrix(
    queries: Floats,
    data: Bytes,
    n_rows: int,
    weights: Floats,
    total_weight: float,
    pairs: int,
    tile: tuple[int, int, int, int],
    span: tuple[int, int, int, int],
    triangle: bool,
    checks: bool,
    room: Floats,
    out: Floats,
    stop: Integers,
) -> int:
    """Write the queries' distances to some rows. Returns how many are NaN, or `REFUSED`.

    After the queries come the fields of `Rows`. `tile` is the addresses that pack queries, pack
    rows and score them, and the planes; or zeros. The pair function supplies whatever a tile leaves
    as NaN. `span` is the first query's number, the first and last row, and the runs in a chunk.
    """
    (pack_queries, pack, score, planes), (first_query, begin, end, chunk) = tile, span
    rows, n = Rows(data, n_rows, weights, total_weight, pairs), len(weights)
    n_queries, item, size = len(queries) // n, len(data) // (n_rows * n), chunk * RUN
    if checks and not _are_accepted(queries.view(np.uint8), 8, 0, len(queries)):
        return REFUSED

    room = room[(-np.int64(room.ctypes.data) & 63) // room.itemsize :]
    scores, room = room[: GROUP * size], room[GROUP * size :]
    values, room = room[: size * n * planes], room[size * n * planes :]
    panel = room[: (n_queries + GROUP - 1) // GROUP * GROUP * n * planes]
    wide = room[len(panel) : len(room) - (len(room) - len(panel) & 1)]
    picks, measured = wide.view(np.int64)[:size], wide.view(np.float64)[size : 2 * size]
    starts = wide.view(np.int64)[2 * size : 2 * size + chunk]
    constants = wide.view(np.float64)[2 * size + chunk :][: 2 * n + 1]
    offsets = wide.view(np.float64)[2 * size + chunk + 2 * n + 1 :][:n_queries]
    screen = Screen(
        pack, 0, score, 0, 0, starts, chunk,
        values.view(np.uint8), panel.view(np.uint8), scores.view(np.uint8), constants,
        scores.view(np.uint8), Scale(1.0, 1.0, 1.0, 0.0, 0.0, 0.0), offsets, offsets, offsets,
        Waiting(0, 0, starts, starts, starts, offsets, offsets),
    )  # fmt: skip
    if score:
        for i in range(len(constants)):
            constants[i] = 0
        for i in range(n_queries * n * planes, len(panel)):
            panel[i] = 0
        call(pack_queries, queries, constants, panel, offsets)

    failures = 0
    for start in range(begin, end, size):
        last = start + size if start + size < end else end
        runs = (last - start + RUN - 1) // RUN
        if score:
            for run in range(runs):
                starts[run] = start + run * RUN
            call(pack, rows, screen, 0, runs)
        for q in range(n_queries):
            first = first_query + q + 1 if triangle and first_query + q >= start else start
            if stop[0] or first >= last:
                break
            target, count = out[_origin_of(first_query + q, n_rows, triangle) + first :], 0
            if score:
                if q % GROUP == 0:
                    call(score, rows, screen, q, 0, runs)
                source = scores[q % GROUP * size + first - start :][: last - first]
                for i in range(len(source)):
                    target[i] = source[i]
                    count += source[i] != source[i]
                if count == 0:
                    continue
                count = 0
                for i in range(len(source)):
                    picks[np.uint64(count)] = first + i
                    count += source[i] != source[i]
            else:
                count = last - first
                for i in range(count):
                    picks[i] = first + i
            call(pairs, queries, q * n, data, picks, count, weights, total_weight, measured)
            for i in range(count):
                target[np.uint64(picks[i] - first)] = measured[i]
                failures += measured[i] != measured[i]
        # Afterwards the rows are in cache, and fetching them has overlapped with the work.
        if checks and not _are_accepted(data, item, start * n, last * n):
            return REFUSED
    return failures
