"""Search among sparse rows, with the answer that the same rows would give if they were dense."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from nearwise.arrays import Floats, Integers, check_columns
from nearwise.kernels.collectors import NO_ROW
from nearwise.search.base import BaseIndex, LeaveOut, check_enough_left
from nearwise.search.edges import Edges, Pairs, owners, sorted_edges, without_own
from nearwise.search.index import Index
from nearwise.search.merging import merge_nearest
from nearwise.search.postings import Postings
from nearwise.search.sparse_rows import (
    as_any_rows,
    as_sparse_rows,
    dense_blocks,
    place_of,
)


class SparseIndex(BaseIndex):
    """`Index` for sparse rows. Queries may be sparse or dense.

    The table is never dense all at once. Very sparse rows are searched by `Postings` if the
    distance allows, and others one dense block at a time.
    """

    def _kept(self, rows: Any, allow_nan: bool, copy: bool, n_jobs: int | None) -> Any:
        return as_sparse_rows(rows, allow_nan=allow_nan, copy=copy)

    def _set_up(self) -> None:
        self._check_domain(self.rows)

    def nearest(
        self, queries: Any, k: int, *, n_jobs: int | None = None, leave_out: LeaveOut | None = None
    ) -> tuple[Floats, Integers]:
        """As `Index.nearest`."""
        own = queries is None
        queries = self.rows if own else self._checked(queries)
        distances, indices = self._nearest(queries, k + own, n_jobs, leave_out)
        if own:
            distances, indices = without_own(distances, indices, np.arange(self.n_rows))
        check_enough_left(indices)
        return distances, indices

    def within(self, queries: Any, radius: float, *, n_jobs: int | None = None) -> Edges:
        """As `Index.within`."""
        own = queries is None
        queries = self.rows if own else self._checked(queries)
        pairs = self._pairs(queries, radius, n_jobs)
        if own:
            pairs = ((q[q != row], row[q != row], found[q != row]) for q, row, found in pairs)
        return sorted_edges(pairs, queries.shape[0])

    def _nearest(
        self, queries: Any, k: int, n_jobs: int | None, leave_out: LeaveOut | None
    ) -> tuple[Floats, Integers]:
        """Where fewer than `k` rows remain, `NO_ROW` fills the last places."""
        if self._postings:
            return self._postings.nearest(queries, k, n_jobs, leave_out)
        shape = queries.shape[0], k
        distances, indices = np.full(shape, np.inf), np.full(shape, NO_ROW)
        for first, index in self._indexes():
            for top, block in dense_blocks(queries):
                which = np.arange(top, top + len(block))
                for some, most, window in _by_room(which, k, first, index.n_rows, leave_out):
                    chosen = block if len(some) == len(block) else block[some - top]
                    near, rows = index.nearest(chosen, most, n_jobs=n_jobs, leave_out=window)
                    parts = (distances[some], indices[some]), (near, rows + first)
                    distances[some], indices[some] = merge_nearest(parts, k)
        return distances, indices

    def _pairs(self, queries: Any, radius: float, n_jobs: int | None) -> Iterator[Pairs]:
        if self._postings:
            yield from self._postings.within(queries, radius, n_jobs)
            return
        for first, index in self._indexes():
            for top, block in dense_blocks(queries):
                distances, rows, offsets = index.within(block, radius, n_jobs=n_jobs)
                yield owners(offsets) + top, rows + first, distances

    @cached_property
    def _postings(self) -> Postings | None:
        weighted = self.feature_weights is not None
        suits = self.device == "cpu" and Postings.suits(self.rows, self.measure, weighted)
        return Postings(self.rows, self.measure) if suits else None

    def _indexes(self) -> Iterator[tuple[int, Index]]:
        for first, block in dense_blocks(self.rows):
            yield first, Index(block, **self._options(), copy=False)

    def _checked(self, queries: Any) -> Any:
        queries = as_any_rows(queries, allow_nan=self.measure.skips)
        check_columns(queries, self.n_features)
        self._check_domain(queries)
        return queries

    def _check_domain(self, rows: Any) -> None:
        if self.metric.definition.domain != "non-negative":
            return
        rows = type(self.rows)(rows)
        if (rows.data < 0).any():
            at = int((rows.data < 0).argmax())
            raise self.measure.negative(rows.data[at], "X", place_of(rows, at))


def _by_room(
    queries: Integers, k: int, first: int, n_rows: int, leave_out: LeaveOut | None
) -> Iterator[tuple[Integers, int, LeaveOut | None]]:
    """Queries, grouped by how many neighbours the block of rows from `first` can give them."""
    if leave_out is None:
        yield queries, min(k, n_rows), None
        return
    keys, low, high = map(np.asarray, leave_out)
    keys, low, high = keys[first : first + n_rows], low[queries], high[queries]
    ordered = np.sort(keys)
    hidden = np.maximum(np.searchsorted(ordered, high, "right") - np.searchsorted(ordered, low), 0)
    room = np.minimum(k, n_rows - hidden)
    for most in np.unique(room[room > 0]).tolist():
        chosen = room == most
        yield queries[chosen], most, (keys, low[chosen], high[chosen])
