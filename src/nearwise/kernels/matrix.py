"""The collector that keeps everything: a matrix of distances, or its upper triangle.

Setting a tile up from Python takes longer than filling a small matrix, so this kernel lays out its
own scratch. It can also check values as it meets them, which saves a pass over a long table.
"""

from typing import Any

import numpy as np

from nearwise.arrays import LARGEST, Floats, Integers
from nearwise.jit import bare_kernel, inline
from nearwise.kernels.screen import GROUP, RUN, Scale, Screen, Waiting
from nearwise.metrics.pair import Rows
from nearwise.simd.calls import Bytes, call
from nearwise.simd.lanes import rolled, viewed

REFUSED = -1
_LARGEST_64 = int(np.float64(LARGEST).view(np.int64))
_LARGEST_32 = int(np.finfo(np.float32).max.view(np.int32))
_LINE = 64  # bytes


def origin_of(query: Any, n_rows: int, triangle: bool) -> Any:
    """Where the query's distance to row 0 goes, or in a triangle would go. It also takes arrays."""
    return query * n_rows - triangle * ((query + 1) * (query + 2) >> 1)


_origin_of = inline(origin_of)


def room_needed(n_queries: int, n_features: int, planes: int, chunk: int, item_bytes: int) -> int:
    """The length of `fill_matrix`'s scratch, in numbers of that size."""
    tile = (n_queries + GROUP + chunk * RUN) * n_features * planes + GROUP * chunk * RUN
    wide = chunk * (2 * RUN + 1) + n_queries + 2 * n_features + 1
    return tile + (wide * 8 + _LINE) // item_bytes


@inline
def _are_accepted(data: Any, item: int, start: int, stop: int) -> bool:
    """With its sign cleared, a larger float is a larger integer, and NaN is the largest."""
    doubles = viewed(data, start * item, (stop - start) * (item == 8), np.int64)
    singles = viewed(data, start * item, (stop - start) * (item == 4), np.int32)
    margins = 0
    for i in range(len(doubles)):
        margins |= _LARGEST_64 - (doubles[i] & 0x7FFF_FFFF_FFFF_FFFF)
    for i in range(len(singles)):
        margins |= _LARGEST_32 - (singles[i] & 0x7FFF_FFFF)
    return margins >= 0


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
    if checks and not _are_accepted(queries, 8, 0, len(queries)):
        return REFUSED

    base, width = -np.int64(room.ctypes.data) & _LINE - 1, room.itemsize
    n_scores, n_values = GROUP * size, size * n * planes
    n_panel = (n_queries + GROUP - 1) // GROUP * GROUP * n * planes
    scores = viewed(room, base, n_scores * width, np.uint8)
    values = viewed(room, base + len(scores), n_values * width, np.uint8)
    panel = viewed(room, base + len(scores) + len(values), n_panel * width, np.uint8)
    at = base + (n_scores + n_values + n_panel) * width
    picks, measured = (
        viewed(room, at, size, np.int64),
        viewed(room, at + 8 * size, size, np.float64),
    )
    starts, at = viewed(room, at + 16 * size, chunk, np.int64), at + 16 * size + 8 * chunk
    constants = viewed(room, at, 2 * n + 1, np.float64)
    offsets = viewed(room, at + 8 * len(constants), n_queries, np.float64)
    screen = Screen(
        pack, 0, score, 0, 0, starts, chunk, chunk, values, panel, scores, constants, scores,
        Scale(1.0, 1.0, 1.0, 0.0, 0.0, 0.0), offsets, offsets, offsets,
        Waiting(0, 0, starts, starts, starts, offsets, offsets),
    )  # fmt: skip
    if score:
        for i in range(len(constants)):
            constants[np.uint64(i)] = 0
        for i in range(n_queries * n * planes * width, len(panel)):
            panel[np.uint64(i)] = 0
        call(
            pack_queries,
            queries,
            constants,
            room[(base + len(scores) + len(values)) // width :],
            offsets,
        )

    failures = 0
    for start in range(begin, end, size):
        last = start + size if start + size < end else end
        runs = (last - start + RUN - 1) // RUN
        if score:
            for run in range(runs):
                rolled()
                starts[run] = start + run * RUN
            call(pack, rows, screen, 0, runs)
        for q in range(n_queries):
            first = first_query + q + 1 if triangle and first_query + q >= start else start
            if stop[0] or first >= last:
                break
            target, count = out[_origin_of(first_query + q, n_rows, triangle) + first :], 0
            if score:
                if q % GROUP == 0:
                    call(score, rows, screen, q, 0, runs, 0)
                at = base // width + q % GROUP * size + first - start
                source = room[at : at + last - first]
                for i in range(len(source)):
                    target[i] = source[i]
                    count += source[i] != source[i]
                if count == 0:
                    continue
                count = 0
                for i in range(len(source)):
                    rolled()
                    picks[np.uint64(count)] = first + i
                    count += source[i] != source[i]
            else:
                count = last - first
                for i in range(count):
                    rolled()
                    picks[i] = first + i
            call(pairs, queries, q * n, data, picks, count, weights, total_weight, measured)
            for i in range(count):
                rolled()
                target[np.uint64(picks[i] - first)] = measured[i]
                failures += measured[i] != measured[i]
        # Afterwards the rows are in cache, and fetching them has overlapped with the work.
        if checks and not _are_accepted(data, item, start * n, last * n):
            return REFUSED
    return failures
