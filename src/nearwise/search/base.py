"""What the indexes of dense and of sparse rows share: their options, and their refusals."""

from typing import Any

import numpy as np

from nearwise.arrays import Integers
from nearwise.kernels.collectors import NO_ROW
from nearwise.metrics import Metric, get_metric
from nearwise.metrics.measure import measure_of, skips_gaps
from nearwise.search.devices import check_device
from nearwise.search.planner import ALGORITHMS
from nearwise.search.sparse_rows import learn_from

LeaveOut = tuple[Any, Any, Any]


class BaseIndex:
    """Rows, ready to be searched by one distance. One index may serve many threads.

    Parameters
    ----------
    rows : array-like of shape (n_rows, n_features)
    metric : str or Metric, default="shasd"
        If it learns from training rows and has not yet, it learns from these.
    algorithm : {"auto", "brute", "bounds", "kd_tree"}, default="auto"
        The filter to try first. It changes the time, never the answer.
    feature_weights : array-like of shape (n_features,), optional
    missing : {"raise", "skip"}, default="raise"
    device : {"cpu", "cuda"}, default="cpu"
        A GPU gives the same answers. It scans every row, whatever the `algorithm`.
    copy : bool, default=True
        Without it, `rows` must never change afterwards.
    n_jobs : int or None, default=1
        Threads for checking and copying the rows.
    """

    def __init__(
        self,
        rows: Any,
        metric: str | Metric = "shasd",
        *,
        algorithm: str = "auto",
        feature_weights: Any = None,
        missing: str = "raise",
        device: str = "cpu",
        copy: bool = True,
        n_jobs: int | None = 1,
    ) -> None:
        if not isinstance(algorithm, str) or algorithm not in ALGORITHMS:
            raise ValueError(
                f"algorithm must be one of {', '.join(ALGORITHMS)}, not {algorithm!r}."
            )
        check_device(device)
        metric = get_metric(metric)
        self.rows = self._kept(rows, skips_gaps(missing), copy, n_jobs)
        self.n_rows, self.n_features = self.rows.shape
        if self.n_rows == 0:
            raise ValueError(f"X has 0 sample(s) (shape={self.rows.shape}), so nothing to search.")
        self.metric = learn_from(metric, self.rows)
        self.algorithm, self.missing, self.device = algorithm, missing, device
        self.measure = measure_of(self.metric, self.n_features, feature_weights, missing)
        self.feature_weights = None if feature_weights is None else np.array(feature_weights, float)
        self._set_up()

    def __getstate__(self) -> dict[str, Any]:
        """Filters hold addresses and one CPU's layout, so they are built anew."""
        return {"rows": self.rows, **self._options()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        BaseIndex.__init__(self, **state, copy=False)

    def _options(self) -> dict[str, Any]:
        names = "metric", "algorithm", "feature_weights", "missing", "device"
        return {name: getattr(self, name) for name in names}

    def _kept(self, rows: Any, allow_nan: bool, copy: bool, n_jobs: int | None) -> Any:
        """The rows, checked."""
        raise NotImplementedError

    def _set_up(self) -> None:
        raise NotImplementedError


def check_enough_left(indices: Integers) -> None:
    """Refuse an answer that has empty places, because a query left too many rows out."""
    if (indices[:, -1] == NO_ROW).any():
        query = int(indices[:, -1].argmax())
        raise ValueError(
            f"k={indices.shape[1]} is more than the {(indices[query] != NO_ROW).sum()} rows that "
            f"query {query} does not leave out. Ask for fewer neighbours."
        )
