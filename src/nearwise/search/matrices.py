"""Filling a matrix of distances, or its upper triangle, on the CPU."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from nearwise.arrays import Floats, Integers
from nearwise.kernels.matrix import REFUSED, fill_matrix, room_needed
from nearwise.kernels.screen import GROUP, RUN
from nearwise.kernels.tile import TileSteps, pack_routine, query_routine, score_routine
from nearwise.metrics.measure import Measure, as_queries
from nearwise.search.batches import batches_of, run_stoppably, threads_for
from nearwise.search.filters import pair_time, runs_in_cache
from nearwise.threads import thread_count

_NO_TILE = 0, 0, 0, 0
_NEVER = np.zeros(1, np.int64)
_INSTANT = 1 << 17  # terms, which need neither threads nor a way to stop them


@lru_cache(maxsize=1024)
def _routines(steps: TileSteps, item_bytes: int) -> tuple[int, int, int, int]:
    return query_routine(steps), pack_routine(steps, item_bytes), score_routine(steps), steps.planes


def fill(
    out: Floats,
    queries: Floats,
    prepared: Floats,
    measure: Measure,
    steps: TileSteps | None = None,
    triangle: bool = False,
    checks: bool = False,
    n_jobs: int | None = 1,
) -> int:
    """How many distances are NaN; or `REFUSED`, if it `checks` values and one is not accepted.

    With no `steps`, every distance is the pair function's own.
    """
    (n_rows, n), rows = prepared.shape, measure.for_kernels(prepared)
    tile = _NO_TILE if steps is None else _routines(steps, prepared.itemsize)
    dtype = out.dtype if steps is None else steps.dtype
    chunk = runs_in_cache(n * (tile[3] or 1) * dtype.itemsize, n_rows)

    def block(part: tuple[Floats, int, int, int], stop: Integers) -> int:
        some, first, begin, end = part
        room = np.empty(room_needed(len(some), n, tile[3], chunk, dtype.itemsize), dtype)
        span = first, begin, end, chunk
        return fill_matrix(as_queries(some), *rows, tile, span, triangle, checks, room, out, stop)

    if len(out) * n <= _INSTANT:
        return block((queries, 0, 0, n_rows), _NEVER)
    n_threads = threads_for((len(out) + 3 * n_rows) * n / 4, thread_count(n_jobs))
    stop = _NEVER.copy()
    if len(queries) < 4 * GROUP * n_threads:
        edges = [n_rows * i // n_threads for i in range(n_threads + 1)]
        spans = [(queries, 0, begin, end) for begin, end in pairwise(edges)]
    else:
        # A triangle's batches are unequal, so threads need several each.
        batches = batches_of(len(queries), n, n_threads * (4 if triangle and n_threads > 1 else 1))
        spans = [(queries[b], b.start, triangle * b.start // RUN * RUN, n_rows) for b in batches]
    worst = len(out) * pair_time(measure.terms, n)
    failures = run_stoppably(lambda span: block(span, stop), spans, n_threads, stop, worst)
    return REFUSED if REFUSED in failures else sum(failures)
