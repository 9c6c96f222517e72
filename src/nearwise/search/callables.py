"""Search among distances that the user supplies: a function of two rows, a matrix or a graph.

Each class answers `nearest` and `within` as `Index` does, with ties going to the earlier row.
Nothing is assumed of the distances, so every pair is looked at.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from nearwise.arrays import Floats, Integers, as_rows, check_columns
from nearwise.search.base import LeaveOut
from nearwise.search.edges import Edges, Pairs, owners, sorted_edges
from nearwise.search.sparse_rows import as_any_rows, as_sparse_rows, is_sparse

_BLOCK = 1 << 17  # distances that stay in cache between two passes
_ROUNDING = 1e-12


class _SuppliedIndex:
    """What the indexes share: choosing among the pairs of a block of queries."""

    rows: Any

    @property
    def n_rows(self) -> int:
        return int(self.rows.shape[0])

    @property
    def n_features(self) -> int:
        return int(self.rows.shape[1])

    def nearest(
        self, queries: Any, k: int, *, n_jobs: int | None = None, leave_out: LeaveOut | None = None
    ) -> tuple[Floats, Integers]:
        """The distances and positions of each query's `k` nearest rows."""
        distances, indices, offsets = self._edges(queries, np.inf, k, leave_out)
        counts = np.diff(offsets)
        if (counts < k).any():
            raise ValueError(
                f"{k} neighbors per sample are required, but query {counts.argmin()} has only "
                f"{counts.min()}. Ask for fewer, or give distances to more rows."
            )
        first = offsets[:-1, None] + np.arange(k)
        return distances[first], indices[first]

    def within(self, queries: Any, radius: float, *, n_jobs: int | None = None) -> Edges:
        """The distances and positions of the rows within `radius`, and each query's offset."""
        return self._edges(queries, radius, None, None)

    def _edges(
        self, queries: Any, radius: float, k: int | None, leave_out: LeaveOut | None
    ) -> Edges:
        own = queries is None
        queries = self.rows if own else self._checked(queries)

        def wanted(query: Integers, row: Integers) -> Any:
            keep = query != row if own else True
            if leave_out is not None:
                keys, low, high = leave_out
                keep = keep & ((keys[row] < low[query]) | (keys[row] > high[query]))
            return keep

        return sorted_edges(self._pairs(queries, radius, k, wanted), queries.shape[0])

    def _pairs(
        self, queries: Any, radius: float, k: int | None, wanted: Callable[..., Any]
    ) -> Iterator[Pairs]:
        """Wanted pairs within `radius`. Those beyond a query's `k` nearest may be left out."""
        if is_sparse(queries) and not isinstance(self, CallableIndex):
            query = owners(queries.indptr)
            keep = wanted(query, queries.indices) & (queries.data <= np.float64(radius))
            yield query[keep], queries.indices[keep], queries.data[keep]
            return
        step = max(1, _BLOCK // self.n_rows)
        rows = np.arange(self.n_rows)
        for start in range(0, queries.shape[0], step):
            block = self._distances(queries, start, min(start + step, queries.shape[0]))
            keep = wanted(np.arange(start, start + len(block))[:, None], rows)
            if keep is not True:
                block = np.where(keep, block, np.nan)  # NaN sorts last and passes no comparison.
            limit: Any = np.float64(radius)
            if k is not None and k < self.n_rows:
                limit = np.fmin(np.partition(block, k - 1)[:, k - 1 : k], limit)
            query, row = np.divmod(np.flatnonzero(block <= limit), self.n_rows)
            yield query + start, row, block[query, row]

    def _checked(self, queries: Any) -> Any:
        raise NotImplementedError

    def _distances(self, queries: Any, start: int, stop: int) -> Floats:
        raise NotImplementedError


class PrecomputedIndex(_SuppliedIndex):
    """Rows known only by their distances. A query is its distance to each training row.

    In a sparse graph, only the stored entries are distances, explicit zeros among them.
    """

    metric = "precomputed"

    def __init__(self, distances: Any, *, copy: bool = True) -> None:
        self.rows = _as_distances(distances, copy)
        if not 0 < self.n_rows == self.n_features:
            raise ValueError(
                f"Precomputed matrix must be square, but X is {self.n_rows}x{self.n_features}. "
                "Pass fit the distances among the training rows."
            )

    def distances(self, queries: Any) -> Floats:
        """The whole matrix of queries by rows."""
        return as_distance_matrix(queries, self.n_rows)

    def _checked(self, queries: Any) -> Any:
        queries = _as_distances(queries, copy=False)
        check_columns(queries, self.n_rows)
        return queries

    def _distances(self, queries: Any, start: int, stop: int) -> Floats:
        return queries[start:stop]


class CallableIndex(_SuppliedIndex):
    """Rows compared by `metric(query, row, **params)`, once for each pair.

    The function gets read-only vectors, or sparse matrices of one row where the data is sparse.
    """

    def __init__(
        self,
        rows: Any,
        metric: Callable[..., float],
        params: dict[str, Any],
        *,
        copy: bool = True,
    ) -> None:
        self.rows = as_any_rows(rows, copy=copy)
        self.metric = metric
        self.params = params
        if self.n_rows == 0:
            raise ValueError("X has no rows. At least one is needed.")

    def distances(self, queries: Any) -> Floats:
        """The whole matrix of queries by rows."""
        queries = self._checked(queries)
        return self._distances(queries, 0, queries.shape[0])

    def _checked(self, queries: Any) -> Any:
        queries = as_any_rows(queries)
        check_columns(queries, self.n_features)
        return queries

    def _distances(self, queries: Any, start: int, stop: int) -> Floats:
        metric, params, rows = self.metric, self.params, _one_by_one(self.rows)
        block = np.empty((stop - start, self.n_rows))
        for found, query in zip(block, _one_by_one(queries[start:stop]), strict=True):
            found[:] = [metric(query, row, **params) for row in rows]
        if np.isnan(block).any():
            query, row = np.argwhere(np.isnan(block))[0]
            raise ValueError(
                f"The metric returned NaN or None for query {start + query} and training row "
                f"{row}. Make it return a number for every pair."
            )
        block[(block < 0) & (block > -_ROUNDING)] = 0  # as 1 - cos gives for equal rows
        return block


def as_distance_matrix(X: Any, n_rows: int) -> Floats:
    """`X` as each query's distance to every one of `n_rows` rows."""
    if is_sparse(X):
        raise TypeError("Every distance is needed here, so X must be dense, not sparse.")
    matrix = _as_distances(X, copy=False)
    check_columns(matrix, n_rows)
    return matrix


def _one_by_one(rows: Any) -> list[Any]:
    if is_sparse(rows):
        return [rows[[row]] for row in range(rows.shape[0])]
    locked = rows.view()
    locked.flags.writeable = False
    return list(locked)


def _as_distances(X: Any, copy: bool) -> Any:
    distances: Any
    if not is_sparse(X):
        distances = values = as_rows(X, allow_nan=True, copy=copy)
    elif X.format in ("csr", "csc", "coo", "lil"):
        distances = as_sparse_rows(X, allow_nan=True, copy=copy, sort=False)
        values = distances.data
    else:
        raise TypeError(
            f"A sparse graph in {X.format!r} format cannot tell a distance of zero from a missing "
            "one. Build it in CSR format."
        )
    if values.size and not values.min() >= 0:
        bad = int((~(values >= 0)).argmax())
        row = bad // values.shape[1] if values.ndim == 2 else owners(distances.indptr)[bad]
        fault = "NaN" if np.isnan(values.flat[bad]) else "Negative values"
        raise ValueError(
            f"{fault} in data passed as precomputed distances: row {row} of X holds "
            f"{values.flat[bad]:g}. Distances must be zero or more."
        )
    return distances
