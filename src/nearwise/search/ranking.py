"""Ranking all rows by one sort. Where most rows are wanted, no filter can save any work."""

import numpy as np

from nearwise.arrays import Floats, Integers
from nearwise.kernels.collectors import NO_ROW
from nearwise.search.batches import threads_for
from nearwise.search.filters import Table
from nearwise.search.matrices import fill
from nearwise.threads import run_tasks

_CELLS = 1 << 16  # distances that stay in cache from one pass to the next


def worth_ranking(table: Table, k: int) -> bool:
    """Whether sorting every row beats a heap, whose steps lengthen as it grows. In nanoseconds."""
    by_heap = k * (80 + 20 * k ** (1 / 3) + 2 * table.pair_time)
    return k > 32 and by_heap > table.n_rows * (20 + table.pair_time)


def rank_rows(
    table: Table, queries: Floats, k: int, keys: Integers, windows: Integers, n_threads: int
) -> tuple[Floats, Integers]:
    """What `Search.nearest` gives."""
    distances, indices = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)
    size = max(1, _CELLS // table.n_rows)
    starts = range(0, len(queries), size)

    def task(start: int) -> None:
        some = slice(start, start + size)
        found, rows = _sorted(
            _measured(table, queries[some], start, max(1, n_threads // len(starts)))
        )
        if len(windows):
            key = keys[rows] if len(keys) else rows
            left_out = (windows[some, :1] <= key) & (key <= windows[some, 1:])
            rows[left_out], first = NO_ROW, left_out.argsort(kind="stable")[:, :k]
            found, rows = np.take_along_axis(found, first, 1), np.take_along_axis(rows, first, 1)
        distances[some], indices[some] = found[:, :k], rows[:, :k]

    cost = len(queries) * table.n_rows * (10 + table.pair_time)
    run_tasks(task, starts, threads_for(cost, n_threads))
    return distances, indices


def _measured(table: Table, queries: Floats, first: int, n_threads: int) -> Floats:
    """The pair function's matrix. The queries are numbered from `first`."""
    matrix = np.empty((len(queries), table.n_rows))
    if fill(matrix.reshape(-1), queries, table.prepared, table.measure, n_jobs=n_threads):
        query, row = np.argwhere(np.isnan(matrix))[0]
        raise table.measure.not_a_number(f"query {first + query} and row {row}")
    return matrix if table.terms.is_trusted else matrix + 0.0  # so that -0 ties with 0


def _sorted(matrix: Floats) -> tuple[Floats, Integers]:
    """A stable sort of each row, several times quicker than NumPy's `argsort`.

    Positive floats are ordered as their bits are, so the row number can ride in the lowest bits of
    one integer. Those bits seldom decide, and where they did, the order is all but right already.
    """
    n_rows = matrix.shape[1]
    mask = (1 << n_rows.bit_length()) - 1
    order = matrix.view(np.int64) & ~mask
    order |= np.arange(n_rows)
    order.sort()
    order &= mask
    distances = matrix.take(order + np.arange(0, matrix.size, n_rows)[:, None])
    for query in np.flatnonzero((distances[:, 1:] < distances[:, :-1]).any(axis=1)):
        repair = distances[query].argsort(kind="stable")
        distances[query], order[query] = distances[query, repair], order[query, repair]
    return distances, order
