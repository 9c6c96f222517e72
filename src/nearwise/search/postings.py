"""Search among very sparse rows by lists of the rows in each column. See `kernels.postings`."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from nearwise.arrays import Floats, Integers
from nearwise.kernels.collectors import NO_ROW
from nearwise.kernels.postings import LANES, Lists, Room, bounds_routine, search_lists
from nearwise.metrics.measure import Measure
from nearwise.metrics.pair import SAFE_TOTAL
from nearwise.metrics.terms import ROUNDING, Terms
from nearwise.search.base import LeaveOut
from nearwise.search.batches import NOTHING, threads_for
from nearwise.search.edges import Pairs
from nearwise.search.sparse_rows import is_sparse
from nearwise.simd.formula import Formula
from nearwise.simd.tracing import trace
from nearwise.threads import run_tasks, thread_count

_DENSEST = 0.1  # share of values stored, above which dense vectors are quicker
_COMMON = 0.25  # share of rows, above which a column is quicker to read whole
_LARGEST_ROOT = 64  # A larger one could round totals that differ by the margin to one distance.
_PAIRS_PER_TASK = 1 << 22
_VALUES_AT_ONCE = 1 << 16  # so that temporary arrays stay in cache


class Postings:
    """Sparse rows, listed both by row and by column."""

    @staticmethod
    def suits(rows: Any, measure: Measure, weighted: bool) -> bool:
        """Whether the rows are sparse enough, and columns that are zero in both add nothing."""
        metric, terms = measure.metric, measure.terms
        if rows.nnz > _DENSEST * rows.shape[0] * rows.shape[1] or not metric.definition.is_built_in:
            return False
        if measure.skips or terms.is_max or not 1 <= terms.shortcuts.root <= _LARGEST_ROOT:
            return False
        if metric.definition.prepare is None:
            return True
        if metric.learned is not None or weighted:
            return False
        spread = Measure(metric, 5).prepare(np.array([[3.0, 0, 1, 0, 7]]), "X")[0]
        packed = Measure(metric, 3).prepare(np.array([[3.0, 1, 7]]), "X")[0]
        return np.array_equal(spread, np.insert(packed, [1, 2], 0))

    def __init__(self, rows: Any, measure: Measure) -> None:
        self._measure, self._kind, self._n_rows = measure, type(rows), rows.shape[0]
        self._alone, correction = _formulas(measure.terms)
        pair = measure.for_kernels(np.empty((0, rows.shape[1])))
        self._weights, self._total_weight = pair.weights, pair.total_weight
        by_row = self._lists(rows)
        turned = self._kind((by_row.values, rows.indices, rows.indptr), rows.shape).tocsc()
        by_column = Lists(*_common_columns_filled(turned), by_row.totals, by_row.others)
        bounds = bounds_routine(correction, bool(measure.terms.denominator))
        floor = SAFE_TOTAL * max(1.0, float(pair.weights.max()))
        self._table = by_row, by_column, pair, bounds, floor
        self._longest = int(np.diff(by_row.starts).max())

    def nearest(
        self, queries: Any, k: int, n_jobs: int | None, leave_out: LeaveOut | None
    ) -> tuple[Floats, Integers]:
        """Where fewer than `k` rows remain, `NO_ROW` fills the last places."""
        lists, shape = self._lists(queries), (queries.shape[0], k)
        distances, indices = np.full(shape, np.inf), np.full(shape, NO_ROW)
        hidden = tuple(np.array(part, np.int64) for part in leave_out or ([], [], []))
        if leave_out and list(map(len, hidden)) != [self._n_rows, shape[0], shape[0]]:
            raise ValueError("leave_out needs a key for each row, and two for each query.")

        def task(batch: tuple[int, int]) -> None:
            found, room = (NOTHING, indices.ravel(), distances.ravel()), self._room(lists, k)
            search_lists(lists, batch, self._table, (k, 0.0, 0.0), hidden, room, found)

        self._in_batches(task, shape[0], n_jobs)
        return distances, indices

    def within(self, queries: Any, radius: float, n_jobs: int | None) -> list[Pairs]:
        lists, terms = self._lists(queries), self._measure.terms
        with np.errstate(over="ignore"):
            total = (radius / terms.finish(1.0, self._total_weight)) ** terms.shortcuts.root
            wanted = 0, float(radius), float(total * (1 + ROUNDING))

        def task(batch: tuple[int, int]) -> Pairs:
            room, size = self._room(lists, 0), 256 * (batch[1] - batch[0])
            while True:
                found = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
                count = search_lists(lists, batch, self._table, wanted, (NOTHING,) * 3, room, found)
                if count <= size:
                    return found[0][:count].copy(), found[1][:count].copy(), found[2][:count].copy()
                size = count

        return self._in_batches(task, queries.shape[0], n_jobs)

    def _in_batches(
        self, task: Callable[..., Any], n_queries: int, n_jobs: int | None
    ) -> list[Any]:
        n_threads = threads_for(4 * n_queries * self._n_rows, thread_count(n_jobs))
        size = max(1, min(_PAIRS_PER_TASK // self._n_rows, -(-n_queries // n_threads)))
        batches = [(start, min(start + size, n_queries)) for start in range(0, n_queries, size)]
        return run_tasks(task, batches, n_threads)

    def _room(self, queries: Lists, k: int) -> Room:
        held = self._longest + int(np.diff(queries.starts).max())
        first, second, weights = np.zeros((3, min(LANES * held, len(self._weights)) + 1))
        low, high = np.empty((2, self._n_rows))
        counts = np.zeros(k, np.int64), np.empty(LANES, np.int64)
        return Room(low, high, np.empty(k), *counts, first, second, second.view(np.uint8), weights)

    def _lists(self, rows: Any) -> Lists:
        rows = rows if is_sparse(rows) else self._kind(rows)
        starts, places = rows.indptr.astype(np.int64), rows.indices.astype(np.int64)
        values, sums = rows.data.astype(np.float64), np.zeros((2, rows.shape[0]))
        cuts = np.searchsorted(starts, np.arange(0, len(values), _VALUES_AT_ONCE))
        for first, last in pairwise(np.unique([*cuts, rows.shape[0]]).tolist()):
            some, counts = slice(starts[first], starts[last]), np.diff(starts[first : last + 1])
            self._prepare(values[some], counts)
            filled = first + np.flatnonzero(counts)
            parts = self._alone(values[some], self._weights[places[some]])
            for total, part in zip(sums, parts, strict=True):
                terms = np.broadcast_to(part, some.stop - some.start)
                total[filled] = np.add.reduceat(terms, starts[filled] - some.start)
        return Lists(starts, places, values, *sums)

    def _prepare(self, values: Floats, counts: Integers) -> None:
        """Prepare rows' stored values in place. Rows of like length are packed side by side."""
        metric = self._measure.metric
        if metric.definition.prepare is None:
            return
        sizes = np.frexp(counts)[1]
        for size in np.unique(sizes[counts > 0]):
            chosen = sizes == size
            filled = np.arange(counts[chosen].max()) < counts[chosen, None]
            packed, stored = np.zeros(filled.shape), np.repeat(chosen, counts)
            packed[filled] = values[stored]
            values[stored] = Measure(metric, filled.shape[1]).prepare(packed, "X")[filled]


def _common_columns_filled(columns: Any) -> tuple[Integers, Integers, Floats]:
    """The arrays of a CSC matrix, with every zero stored in the columns that many rows hold."""
    starts, places, values = columns.indptr, columns.indices, columns.data
    counts, n_rows = np.diff(starts), columns.shape[0]
    common = counts > _COMMON * n_rows
    place_parts, value_parts, done, every_row = [], [], 0, np.arange(n_rows)
    for column in np.flatnonzero(common):
        start, stop = starts[column : column + 2]
        full = np.zeros(n_rows)
        full[places[start:stop]] = values[start:stop]
        place_parts += [places[done:start], every_row]
        value_parts += [values[done:start], full]
        done = stop
    return (
        np.append(0, np.cumsum(np.where(common, n_rows, counts), dtype=np.int64)),
        np.concatenate([*place_parts, places[done:]], dtype=np.int64),
        np.concatenate([*value_parts, values[done:]]),
    )


@lru_cache(maxsize=64)
def _formulas(terms: Terms) -> tuple[Formula, Formula]:
    """What a value adds to the total and to the denominator alone, and the change if it is met."""

    def both(a: Any, b: Any, weight: Any) -> list[Any]:
        parts = terms.term(a, b), terms.denominator(a, b) if terms.denominator else 0.0
        return [terms.weigh(part, a, b, weight) for part in parts]

    def correction(a: Any, b: Any, weight: Any) -> tuple[Any, ...]:
        parts = zip(both(a, b, weight), both(a, 0.0, weight), both(0.0, b, weight), strict=True)
        return tuple(met - mine - theirs for met, mine, theirs in parts)

    return trace(lambda a, weight: tuple(both(a, 0.0, weight)), 2), trace(correction, 3)
