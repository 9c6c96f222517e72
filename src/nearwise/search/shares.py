"""Each feature's share of a distance."""

from typing import Any

import numpy as np

from nearwise.arrays import Floats, as_row, check_same_columns, column_names
from nearwise.metrics import Metric, get_metric
from nearwise.metrics.measure import Measure, skips_gaps


def contributions(
    x: Any,
    y: Any,
    metric: str | Metric = "shasd",
    *,
    feature_weights: Any = None,
    missing: str = "raise",
    **params: Any,
) -> Floats:
    """One share per feature, adding up to the distance between `x` and `y`.

    Under a root or over a denominator, shares are in proportion to the terms. A maximum gives all
    to the first feature that reaches it. What belongs to no one feature comes last, and is named
    by the metric's `extra_shares`. The options are those of `cdist`.

    Parameters
    ----------
    x : array-like of shape (n_features,)
    y : array-like of shape (n_features,) or (n_rows, n_features)

    Returns
    -------
    ndarray of shape (n_shares,) or (n_rows, n_shares)

    Examples
    --------
    >>> contributions([0, 0], [1, 3])
    array([0.5 , 0.75])
    """
    allow_nan, is_table = skips_gaps(missing), np.ndim(y) == 2
    first = as_row(x, "x", allow_nan=allow_nan)
    check_same_columns(y, "y", column_names(x))
    measure = Measure(get_metric(metric, **params), first.shape[1], feature_weights, missing)
    second = measure.checked(y if is_table else as_row(y, "y", allow_nan=allow_nan), "y")
    b = measure.prepare(second, "y").astype(np.float64)
    a = np.repeat(measure.prepare(first, "x").astype(np.float64), len(b), axis=0)
    distances = measure.paired(a, b)
    if np.isnan(distances).any():
        raise measure.not_a_number("x and y")
    with np.errstate(all="ignore"):
        shares = _in_proportion(_terms(measure, a, b), distances[:, None])
    regroup = measure.metric.definition.regroup
    shares = regroup(shares) if regroup else shares
    return shares if is_table else shares[0]


def _terms(measure: Measure, a: Floats, b: Floats) -> Floats:
    terms, weights = measure.terms, measure.weights(a.shape[1])
    if terms.power > 1:  # Only proportions matter, so keep the powers in range.
        gaps, _ = terms.pair_steps.gap(0.0, 0.0, a, b, weights, 1.0)
        values = terms.term(gaps / np.maximum(gaps.max(axis=1, keepdims=True), 5e-324), 0.0)
    else:
        values = terms.term(a, b)
    weighed: Floats = np.array(
        np.broadcast_to(terms.weigh(values, a, b, weights, terms.start), a.shape), float
    )
    if terms.is_max:
        weighed[np.arange(a.shape[1]) != weighed.argmax(axis=1)[:, None]] = 0
    return weighed


def _in_proportion(terms: Floats, distances: Floats) -> Floats:
    totals = terms.sum(axis=1, keepdims=True)
    shares = np.where(terms == 0, 0, terms / totals * distances)
    shares = np.where(totals == 0, distances / terms.shape[1], shares)
    are_shares_already = np.isclose(totals, distances, rtol=1e-14, atol=0)
    return np.where(are_shares_already, terms, shares)
