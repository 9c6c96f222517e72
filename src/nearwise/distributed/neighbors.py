"""The nearest rows among those that a cluster holds."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np

from nearwise.arrays import as_rows
from nearwise.distributed.index import ShardedIndex
from nearwise.distributed.placement import current_client
from nearwise.distributed.shards import Answer, Question, distances_and_rows, rows_only
from nearwise.distributed.sources import Source, is_remote, open_source
from nearwise.estimators.base import NeighborsBase
from nearwise.estimators.parameters import check_count
from nearwise.metrics import Metric
from nearwise.metrics.measure import Measure, skips_gaps

_HOW_TO_GIVE = {
    "seuclidean": 'metric_params={"V": X.var(axis=0, ddof=1).compute()}',
    "mahalanobis": 'metric_params={"VI": numpy.linalg.inv(dask.array.cov(X.T).compute())}',
}


@dataclass(eq=False, repr=False)
class ShardedEstimator(NeighborsBase):
    """An estimator whose training rows stay on a cluster's workers."""

    n_neighbors: int = 5
    _: KW_ONLY
    shard_rows: int | None = None

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Find each query's nearest training rows. Of rows at one distance, the earlier is first.

        Parameters
        ----------
        X : array-like, Dask array, Dask frame or path, of shape (n_queries, n_features), optional
            Without it, each training row is a query and is left out of its own neighbours.
        n_neighbors : int, optional
            By default, the estimator's own.
        return_distance : bool, default=True

        Returns
        -------
        distances : array of shape (n_queries, n_neighbors)
            Only if `return_distance`.
        indices : array of shape (n_queries, n_neighbors)
            Both are NumPy arrays for queries in memory, and otherwise lazy Dask arrays.
        """
        k = self._checked_k(X, self.n_neighbors if n_neighbors is None else n_neighbors)
        outputs = [(np.float64, (k,)), (np.int64, (k,))]
        if return_distance:
            return tuple(self._search(X, k, Answer(distances_and_rows, list(outputs))))
        return self._search(X, k, Answer(rows_only, [outputs[1]]))[0]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_index")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("n_neighbors", self.n_neighbors)
        if self.shard_rows is not None:
            check_count("shard_rows", self.shard_rows)

    def _index_options(self) -> dict[str, Any]:
        """The keywords of every shard's `Index`, once the parameters have been checked."""
        recipe = self._recipe()
        metric = recipe.metric
        if not isinstance(metric, Metric):
            raise ValueError(
                f"A cluster needs a named distance, not {self.metric!r}. "
                "nearwise.summed makes one of your own."
            )
        if metric.definition.learn is not None and metric.learned is None:
            # Sums taken shard by shard round differently, which would reorder tied neighbours.
            other = _HOW_TO_GIVE.get(metric.name)
            raise ValueError(
                f"{metric} learns from all the training rows at once, and no worker holds them "
                f"all. Pass metric=get_metric({str(metric)!r}).learn(sample) with a sample of "
                f"the rows{f', or {other}' if other else ''}."
            )
        return {"metric": metric, "algorithm": recipe.algorithm, **recipe.options}

    def _load(self, X: Any, y: Any, columns: Sequence[str] | None) -> None:
        options, client = self._index_options(), current_client()
        source = open_source(client, X, y, columns)
        metric = options["metric"]
        self._check_weight_order(source.names)
        # A mistaken parameter is refused here, before any worker reads a row.
        Measure(metric, source.n_features, options["feature_weights"], options["missing"])
        index = ShardedIndex(client, source, self.shard_rows, options)
        self._learn_labels(index, source)
        self._index, self._allows_gaps = index, skips_gaps(options["missing"])
        self.effective_metric_, self.effective_metric_params_ = str(metric), dict(metric.params)
        self.n_samples_fit_, self.n_features_in_ = index.n_rows, index.n_features
        self.shard_sizes_ = index.sizes
        if source.names is not None:
            self.feature_names_in_ = np.array(source.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _learn_labels(self, index: ShardedIndex, source: Source) -> None:
        """Give `index` the class of each row, if the estimator has classes."""

    def _checked_k(self, X: Any, n_neighbors: int) -> int:
        self._check_columns(None)
        k, most = check_count("n_neighbors", n_neighbors), self.n_samples_fit_ - (X is None)
        if k > most:
            raise ValueError(
                f"n_neighbors={k} is more than the {most} {'other ' * (X is None)}rows passed to "
                f"fit. Set n_neighbors to {most} or less, or fit on more rows."
            )
        return k

    def _search(self, X: Any, k: int, answer: Answer) -> Sequence[Any]:
        index = self._index
        # Dask already runs one task on each of a worker's threads.
        question = Question(k, X is None, index.n_classes, self.n_jobs or 1, index.names)
        if X is None:
            return index.search_later(index.own_rows(), question, answer)
        if not is_remote(X):
            if hasattr(X, "columns") and index.names is not None:
                self._check_columns(X)
            rows = as_rows(X, allow_nan=self._allows_gaps)
            self._check_width(rows.shape[1])
            return index.search_now(rows, question, answer)
        has_names = not hasattr(X, "chunks")
        source = open_source(index.client, X, columns=index.names if has_names else None)
        self._check_width(source.n_features)
        return index.search_later(source, question, answer)

    def _check_width(self, n_features: int) -> None:
        if n_features != self.n_features_in_:
            raise ValueError(
                f"X has {n_features} features, but the model has {self.n_features_in_}. "
                "Give it the columns that it was fitted on."
            )


@dataclass(eq=False, repr=False)
class NearestNeighbors(ShardedEstimator):
    """Exact search for the nearest rows among those that a Dask cluster holds.

    Parameters
    ----------
    n_neighbors : int, default=5
    shard_rows : int, optional
        The most rows in a shard. By default it follows from the workers' threads and memory.
    metric : str or Metric, default="shasd"
        One that learns from rows, such as "seuclidean", must have learned already.
    n_jobs : int, optional
        Threads for each task. None is one, as Dask runs a task on each of a worker's threads.
    p, metric_params, feature_weights, missing, device, algorithm, leaf_size
        As in `nearwise.NearestNeighbors`.

    Attributes
    ----------
    shard_sizes_ : tuple of int
        The number of rows in each shard.
    {fitted_attributes}
    """

    def fit(self, X: Any, y: Any = None, *, columns: Sequence[str] | None = None) -> Self:
        """Have the current client's workers load, check and keep the training rows.

        Parameters
        ----------
        X : Dask array, Dask frame or path, of shape (n_samples, n_features)
            A path names a Parquet file or a folder of them, which every worker can read.
        y : ignored
        columns : list of str, optional
            The features of a frame or of Parquet files. By default, every column.

        Returns
        -------
        self
        """
        self._load(X, None, columns)
        return self
