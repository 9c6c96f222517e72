"""An index over rows, which answers exact nearest-neighbour and radius queries."""

import math
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from nearwise.arrays import Floats, Integers, as_rows
from nearwise.search.base import BaseIndex, LeaveOut, check_enough_left
from nearwise.search.batches import NOTHING, Search
from nearwise.search.edges import without_own
from nearwise.search.filters import Table
from nearwise.search.planner import Planner
from nearwise.search.ranking import rank_rows, worth_ranking
from nearwise.threads import thread_count

if TYPE_CHECKING:
    from nearwise.search.cuda.planner import CudaPlanner


class Index(BaseIndex):
    """An index of dense rows. `BaseIndex` lists its parameters."""

    def _kept(self, rows: Any, allow_nan: bool, copy: bool, n_jobs: int | None) -> Floats:
        kept = as_rows(rows, allow_nan=allow_nan, copy=copy, n_jobs=n_jobs).view()
        kept.flags.writeable = False
        return kept

    def _set_up(self) -> None:
        self.table = Table(self.measure, self.measure.prepare(self.rows, "X"))
        self.planner: Planner | CudaPlanner
        self._search = Search
        if self.device == "cuda":
            from nearwise.search.cuda import planner

            self.planner, self._search = planner.CudaPlanner(self.table), planner.CudaSearch
        else:
            self.planner = Planner(self.table, self.algorithm)

    def nearest(
        self, queries: Any, k: int, *, n_jobs: int | None = None, leave_out: LeaveOut | None = None
    ) -> tuple[Floats, Integers]:
        """The distances and numbers of each query's `k` nearest rows, earlier rows first in a tie.

        With `queries=None`, each row is a query and leaves itself out. With
        ``leave_out=(keys, low, high)``, query i leaves out the rows with
        ``low[i] <= keys[row] <= high[i]``.
        """
        if not isinstance(k, Integral) or k < 1:
            raise ValueError(
                f"The number of neighbours must be a whole number, 1 or more, not {k!r}."
            )
        available = self.n_rows - (queries is None)
        if k > available:
            rows = f"{available} other rows" if queries is None else f"{available} rows"
            raise ValueError(
                f"k={k} is more than the {rows} that there are to search "
                f"(n_samples = {self.n_rows}). Ask for {available} or fewer, or give more rows."
            )
        if queries is None and leave_out is not None:
            return self._nearest_others(int(k), n_jobs, leave_out)
        prepared = self._prepared(queries)
        if len(prepared) == 0:
            return np.empty((0, k)), np.empty((0, k), np.int64)
        keys, windows = self._windows(len(prepared), queries is None, leave_out)
        n_threads = thread_count(n_jobs)
        if self.device == "cpu" and worth_ranking(self.table, int(k)):
            distances, indices = rank_rows(self.table, prepared, int(k), keys, windows, n_threads)
        else:
            search = self._search(self.table, prepared, int(k), math.inf, keys, windows)
            distances, indices = search.planned_by(self.planner, n_threads).nearest(n_threads)
        if leave_out is not None:
            check_enough_left(indices)
        return distances, indices

    def within(
        self, queries: Any, radius: float, *, n_jobs: int | None = None
    ) -> tuple[Floats, Integers, Integers]:
        """Distances and numbers of the rows within `radius`, and where each query's share starts.

        Query i's rows, nearest first, are those from ``offsets[i]`` to ``offsets[i + 1]``.
        """
        if not isinstance(radius, Real) or not float(radius) >= 0:
            raise ValueError(f"radius must be a number, 0 or more, not {radius!r}.")
        prepared, radius = self._prepared(queries), float(radius)
        if len(prepared) == 0:
            return np.empty(0), np.empty(0, np.int64), np.zeros(1, np.int64)
        keys, windows = self._windows(len(prepared), queries is None, None)
        n_threads = thread_count(n_jobs)
        search = self._search(self.table, prepared, 0, radius, keys, windows)
        return search.planned_by(self.planner, n_threads).within(n_threads)

    def _prepared(self, queries: Any) -> Floats:
        if queries is None:
            return self.table.prepared
        measure = self.measure
        prepared = measure.prepare(measure.checked(queries, "X"), "X")
        measure.check_prepared(prepared, self.table.prepared)
        return prepared

    def _windows(
        self, n_queries: int, own_rows: bool, leave_out: LeaveOut | None
    ) -> tuple[Integers, Integers]:
        """A key for each row, and for each query the least and greatest key that it leaves out."""
        if leave_out is None and not own_rows:
            return NOTHING, NOTHING
        if leave_out is None:
            own = np.arange(n_queries, dtype=np.int64)
            return NOTHING, np.broadcast_to(own[:, None], (len(own), 2))
        keys, low, high = leave_out
        keys, windows = np.array(keys, np.int64), np.empty((n_queries, 2), np.int64)
        if keys.shape != (self.n_rows,):
            raise ValueError(
                f"leave_out needs {self.n_rows} keys, but their shape is {keys.shape}."
            )
        windows[:, 0], windows[:, 1] = low, high
        return keys, windows

    def _nearest_others(
        self, k: int, n_jobs: int | None, leave_out: LeaveOut
    ) -> tuple[Floats, Integers]:
        """A self-search that also leaves windows out. A row inside its own needs nothing more."""
        keys, windows = self._windows(self.n_rows, True, leave_out)
        outside = (keys < windows[:, 0]) | (keys > windows[:, 1])
        distances, indices = np.empty((self.n_rows, k)), np.empty((self.n_rows, k), np.int64)
        for extra, chosen in enumerate(map(np.flatnonzero, (~outside, outside))):
            if len(chosen):
                some = keys, windows[chosen, 0], windows[chosen, 1]
                found = self.nearest(self.rows[chosen], k + extra, n_jobs=n_jobs, leave_out=some)
                distances[chosen], indices[chosen] = without_own(*found, chosen) if extra else found
        return distances, indices
