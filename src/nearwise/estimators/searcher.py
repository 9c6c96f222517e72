"""An estimator's training rows, behind whichever index suits them and the distance."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nearwise.arrays import Floats, Integers, check_columns
from nearwise.metrics import Metric
from nearwise.search import Index, cdist
from nearwise.search.callables import CallableIndex, PrecomputedIndex
from nearwise.search.edges import Edges, joined_edges, without_own
from nearwise.search.sparse import SparseIndex
from nearwise.search.sparse_rows import (
    as_any_rows,
    as_dense,
    dense_blocks,
    is_sparse,
    learn_from,
)


@dataclass(frozen=True)
class Recipe:
    """How rows are compared. `metric` is a `Metric`, a plain function or "precomputed"."""

    metric: Any
    params: dict[str, Any] = field(default_factory=dict)  # of a plain function
    algorithm: str = "auto"
    feature_weights: Any = None
    missing: str = "raise"
    device: str = "cpu"

    @property
    def options(self) -> dict[str, Any]:
        """The keywords that `Index` and `cdist` share."""
        return {
            "feature_weights": self.feature_weights,
            "missing": self.missing,
            "device": self.device,
        }

    def checked(self, X: Any) -> Any:
        """`X` as dense or sparse rows."""
        return as_any_rows(X, allow_nan=self.missing == "skip")


class Searcher:
    """Finds the neighbours of dense or sparse queries, or with None those of each training row.

    Rows that are not `usable` keep their positions, but are nobody's neighbour.
    """

    def __init__(
        self,
        rows: Any,
        recipe: Recipe,
        usable: np.ndarray | None = None,
        *,
        copy: bool = True,
        n_jobs: int | None = 1,
    ) -> None:
        metric = recipe.metric
        self.index: Any
        if isinstance(metric, Metric):
            if usable is not None and metric.definition.learn is not None:
                metric = learn_from(metric, recipe.checked(rows)[usable])
            kind = SparseIndex if is_sparse(rows) else Index
            self.index = kind(
                rows, metric, algorithm=recipe.algorithm, copy=copy, n_jobs=n_jobs, **recipe.options
            )
        elif callable(metric):
            self.index = CallableIndex(rows, metric, recipe.params, copy=copy)
        else:
            self.index = PrecomputedIndex(rows, copy=copy)
        learned = self.index.metric
        self.recipe = recipe if learned is recipe.metric else replace(recipe, metric=learned)
        self.usable = usable
        self.n_usable = self.index.n_rows if usable is None else int(usable.sum())
        self._keys = None if usable is None else usable.astype(np.int64)

    def rows_with(self, X: Any) -> Any:
        """The training rows followed by `X`, in a new array."""
        if isinstance(self.index, PrecomputedIndex):
            raise ValueError("Rows cannot be added to precomputed distances. Call fit again.")
        rows, new = self.index.rows, self.recipe.checked(X)
        check_columns(new, rows.shape[1])
        if not is_sparse(rows):
            return np.concatenate([rows, as_dense(new)])
        from scipy.sparse import vstack

        return vstack([rows, type(rows)(new)], format="csr")

    def nearest(self, X: Any, k: int, n_jobs: int | None) -> tuple[Floats, Integers]:
        """The distances and positions of each query's `k` nearest rows."""
        if k > self.n_usable - (X is None):
            raise ValueError(self._too_few(k, own=X is None))
        if not self._needs_blocks(X):
            return self._nearest(X, k, n_jobs)
        parts = [self._nearest(block, k, n_jobs) for block in self._blocks(X)]
        return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])

    def nearest_others(self, rows: Integers, k: int, n_jobs: int | None) -> tuple[Floats, Integers]:
        """`nearest` for some of the training rows, each left out of its own neighbours."""
        if k >= self.n_usable:
            raise ValueError(self._too_few(k, own=True))
        return without_own(*self.nearest(self.index.rows[rows], k + 1, n_jobs), rows)

    def nearest_in_batches(
        self, X: Any, k: int, size: int, n_jobs: int | None
    ) -> Iterator[tuple[Floats, Integers]]:
        """`nearest` for `size` queries at a time, so that a large `k` takes bounded memory."""
        if X is None:
            rows = np.arange(self.index.n_rows)
            for start in range(0, len(rows), size):
                yield self.nearest_others(rows[start : start + size], k, n_jobs)
            return
        if is_sparse(X) and isinstance(self.index, PrecomputedIndex):
            yield self.nearest(X, k, n_jobs)  # A graph already holds as much as its answer will.
            return
        X = self.recipe.checked(X)
        for start in range(0, max(1, X.shape[0]), size):
            yield self.nearest(X[start : start + size], k, n_jobs)

    def within(self, X: Any, radius: float, n_jobs: int | None) -> Edges:
        """The distances and positions of the rows within `radius`, and each query's offset."""
        if self._needs_blocks(X):
            parts = [self.index.within(block, radius, n_jobs=n_jobs) for block in self._blocks(X)]
            distances, indices, offsets = joined_edges(parts)
        else:
            distances, indices, offsets = self.index.within(X, radius, n_jobs=n_jobs)
        if self.usable is None:
            return distances, indices, offsets
        kept = np.flatnonzero(self.usable[indices])
        return distances[kept], indices[kept], np.searchsorted(kept, offsets)

    def distances(self, X: Any, n_jobs: int | None) -> Floats:
        """The whole matrix of queries by training rows."""
        if not isinstance(self.recipe.metric, Metric):
            return self.index.distances(X)

        def between(queries: Any, rows: Any) -> Floats:
            return cdist(queries, rows, self.recipe.metric, n_jobs=n_jobs, **self.recipe.options)

        rows = self.index.rows
        if not (is_sparse(X) or is_sparse(rows)):
            return between(X, rows)
        X = self.recipe.checked(X)
        matrix = np.empty((X.shape[0], rows.shape[0]), np.result_type(X.dtype, rows.dtype))
        for top, queries in dense_blocks(X):
            for left, block in dense_blocks(rows):
                matrix[top : top + len(queries), left : left + len(block)] = between(queries, block)
        return matrix

    def _nearest(self, X: Any, k: int, n_jobs: int | None) -> tuple[Floats, Integers]:
        if self._keys is None:
            return self.index.nearest(X, k, n_jobs=n_jobs)
        if X is not None and len(getattr(X, "shape", ())) != 2:
            X = self.recipe.checked(X)
        zeros = np.zeros(self.index.n_rows if X is None else X.shape[0], np.int64)
        return self.index.nearest(X, k, n_jobs=n_jobs, leave_out=(self._keys, zeros, zeros))

    def _needs_blocks(self, X: Any) -> bool:
        return is_sparse(X) and isinstance(self.index, Index)

    def _blocks(self, X: Any) -> Iterator[Floats]:
        return (block for _, block in dense_blocks(self.recipe.checked(X)))

    def _too_few(self, k: int, own: bool) -> str:
        most = self.n_usable - own
        rows = "rows passed to fit" if self.usable is None else "rows of positive weight"
        have = f"{most} other rows among the {self.n_usable}" if own else f"{most}"
        fix = f"Set n_neighbors to {most} or less, or fit" if most else "Fit"
        return (
            f"n_neighbors={k} is more than the {have} {rows} (n_samples = {self.n_usable}). "
            f"{fix} on more rows."
        )
