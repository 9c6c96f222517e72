"""Distances between two rows, and between all pairs of rows."""

from typing import Any

import numpy as np
from numba import types

from nearwise.arrays import (
    Floats,
    as_row,
    as_rows,
    as_unchecked_rows,
    check_columns,
    check_same_columns,
    column_names,
)
from nearwise.kernels.matrix import REFUSED, origin_of
from nearwise.kernels.screen import GROUP, RUN
from nearwise.kernels.tile import TileSteps
from nearwise.kernels.tile_steps import LARGEST_32, SMALLEST_32, distance_steps
from nearwise.metrics import Metric, get_metric
from nearwise.metrics.measure import Measure, measure_of, skips_gaps
from nearwise.search.devices import check_device
from nearwise.search.filters import Table
from nearwise.search.matrices import fill
from nearwise.search.tiles import Tile32
from nearwise.threads import check_n_jobs

_MOST_FLOAT32_FEATURES = 128  # A longer float32 sum could be off by more than 1e-5.
_WORTH_A_TILE = 6000  # terms


def distance(
    x: Any,
    y: Any,
    metric: str | Metric = "shasd",
    *,
    feature_weights: Any = None,
    missing: str = "raise",
    **params: Any,
) -> float:
    """The distance between two rows, by the pair function that decides every search.

    The options are those of `cdist`.

    Examples
    --------
    >>> distance([-2], [2])
    1.3333333333333333
    """
    allow_nan = skips_gaps(missing)
    first, second = as_row(x, "x", allow_nan=allow_nan), as_row(y, "y", allow_nan=allow_nan)
    check_same_columns(y, "y", column_names(x))
    measure = measure_of(get_metric(metric, **params), first.shape[1], feature_weights, missing)
    return measure.one_distance(first, second)


def cdist(
    X: Any,
    Y: Any,
    metric: str | Metric = "shasd",
    *,
    feature_weights: Any = None,
    missing: str = "raise",
    device: str = "cpu",
    n_jobs: int | None = None,
    **params: Any,
) -> Floats:
    """The distance from each row of `X` to each row of `Y`.

    Parameters
    ----------
    X : array-like of shape (m, n_features)
    Y : array-like of shape (n, n_features)
    metric : str or Metric, default="shasd"
        One that learns from rows, and has not yet, learns from both tables, as in SciPy.
    feature_weights : array-like of shape (n_features,), optional
        Multiplies each feature's term, as SciPy's `w` does.
    missing : {"raise", "skip"}, default="raise"
        With "skip", a feature that is NaN in either row is left out, and a sum is scaled up by the
        share present. Rows with no feature in common are infinitely far apart.
    device : {"cpu", "cuda"}, default="cpu"
    n_jobs : int, optional
        Threads; by default, every core.
    **params
        The distance's parameters.

    Returns
    -------
    ndarray of shape (m, n)
        Within 1e-12 of `distance`. It is float32, and within 1e-5, only if both inputs are.

    Examples
    --------
    >>> cdist([[0, 0]], [[1, 0], [3, 1]])
    array([[0.5 , 1.25]])
    """
    skips = skips_gaps(missing)
    first, second = as_unchecked_rows(X, "X", skips), as_unchecked_rows(Y, "Y", skips)
    check_columns(second, first.shape[1], "Y")
    check_same_columns(Y, "Y", column_names(X))
    options = get_metric(metric, **params), feature_weights, missing, device, n_jobs
    return _matrix({"X": first, "Y": second}, *options)


def pdist(
    X: Any,
    metric: str | Metric = "shasd",
    *,
    feature_weights: Any = None,
    missing: str = "raise",
    device: str = "cpu",
    n_jobs: int | None = None,
    **params: Any,
) -> Floats:
    """The distance between each pair of rows, in SciPy's condensed order. See `cdist`.

    Examples
    --------
    >>> pdist([[0], [1], [3]])
    array([0.5 , 0.75, 0.5 ])
    """
    rows = as_unchecked_rows(X, "X", skips_gaps(missing))
    options = get_metric(metric, **params), feature_weights, missing, device, n_jobs
    return _matrix({"X": rows}, *options)


def _matrix(
    tables: dict[str, Floats],
    metric: Metric,
    feature_weights: Any,
    missing: str,
    device: str,
    n_jobs: int | None,
) -> Floats:
    """Between two tables, or the triangle of one. Their values are not yet checked."""
    check_device(device)
    check_n_jobs(n_jobs)
    queries, triangle, definition = tables["X"], len(tables) == 1, metric.definition
    rows = queries if triangle else tables["Y"]
    dtype = queries.dtype if queries.itemsize > rows.itemsize else rows.dtype
    size = len(rows) * (len(rows) - 1) // 2 if triangle else len(queries) * len(rows)
    # The kernel checks the values that it reads, unless something else must read them first.
    checks = size > 0 and device == "cpu" and missing == "raise" and definition.can_meet_any_value
    if not checks:
        _check_values(tables, missing)
        if definition.learn is not None and metric.learned is None:
            metric = metric.learn(np.concatenate(list(tables.values())))
    measure = measure_of(metric, rows.shape[1], feature_weights, missing)
    if not checks:
        queries = measure.prepare(queries, "X")
        rows = queries if triangle else measure.prepare(rows, "Y")
        measure.check_prepared(queries, rows)
    # The tile takes rows 64 at a time, so a few are better as queries, for a symmetric distance.
    swap = len(rows) < RUN // 2 and len(rows) < len(queries) // 4 and definition.is_built_in
    queries, rows = (rows, queries) if swap else (queries, rows)

    out, failed = np.empty(size, dtype), 0
    if size and device == "cuda":
        from nearwise.search.cuda.matrix import fill_on_gpu

        number = _number_for(measure, queries, rows)
        failed = fill_on_gpu(out, queries, Table(measure, rows), triangle, number)
    elif size:
        steps = _tile_for(measure, queries, rows)
        failed = fill(out, queries, rows, measure, steps, triangle, checks, n_jobs)
    if failed == REFUSED:
        _check_values(tables, missing)
    if failed:
        raise measure.not_a_number(_pair_at(int(np.isnan(out).argmax()), queries, rows, triangle))
    if triangle:
        return out
    matrix = out.reshape(len(queries), len(rows))
    return np.ascontiguousarray(matrix.T) if swap else matrix


def _check_values(tables: dict[str, Floats], missing: str) -> None:
    for name, rows in tables.items():
        as_rows(rows, name, allow_nan=skips_gaps(missing))


def _tile_for(measure: Measure, queries: Floats, rows: Floats) -> TileSteps | None:
    """A user's own terms may cancel, so only the pair function's order of adding them will do."""
    terms = measure.terms
    if len(queries) < GROUP or len(queries) * rows.size < _WORTH_A_TILE or not terms.is_trusted:
        return None
    full = bool(terms.shortcuts.full_denominator) and all(x.any(1).all() for x in (queries, rows))
    return distance_steps(terms, _number_for(measure, queries, rows), full)


def _number_for(measure: Measure, queries: Floats, rows: Floats) -> Any:
    single = (
        queries.itemsize == rows.itemsize == 4
        and rows.shape[1] <= _MOST_FLOAT32_FEATURES
        and measure.terms.shortcuts.root >= 1
        and Tile32.suits(Table(measure, rows))
        and _suits_float32(queries)
        and _suits_float32(rows)
    )
    return types.float32 if single else types.float64


def _suits_float32(rows: Floats) -> bool:
    sizes = np.abs(rows)
    return bool(sizes.max() < LARGEST_32) and not ((sizes < 2 * SMALLEST_32) & (sizes > 0)).any()


def _pair_at(place: int, queries: Floats, rows: Floats, triangle: bool) -> str:
    numbers = np.arange(len(queries))
    origins = origin_of(numbers, len(rows), triangle)
    query = int(np.searchsorted(origins + triangle * (numbers + 1), place, "right")) - 1
    return f"rows {query} and {place - origins[query]}"
