"""Comparing methods over several datasets, as Demšar (2006) recommends."""

from dataclasses import dataclass

import numpy as np
import scipy  # Its submodules load on first use, and one study alone needs none.
from numpy.typing import ArrayLike

LEVEL = 0.05  # A p value below this counts as significant.
# The exact distribution takes pairs³ steps, and by this size the normal curve matches it.
_MOST_EXACT_PAIRS = 1000


@dataclass(frozen=True)
class Paired:
    """The result of `paired`. Differences are `a - b`, and `low` to `high` is a 95% t interval."""

    mean_difference: float
    low: float
    high: float
    wins: int
    losses: int
    p_value: float
    rank_biserial: float


@dataclass(frozen=True, eq=False)
class Ranks:
    """The result of `ranks`. Rank 1 is the highest score."""

    mean_ranks: np.ndarray
    statistic: float
    p_value: float
    critical_difference: float


def paired(a: ArrayLike, b: ArrayLike) -> Paired:
    """Compare two methods' scores on the same datasets by Wilcoxon's signed-rank test.

    The test is two-sided, and exact with ties too, up to 1,000 pairs. Zero differences are
    dropped, and differences that are equal but for floating-point rounding count as ties.

    Parameters
    ----------
    a, b : array-like of shape (datasets,)

    Returns
    -------
    Paired

    Examples
    --------
    >>> paired([0.9, 0.8, 0.7], [0.8, 0.6, 0.4]).p_value
    0.25
    """
    first, second = _finite(a, "a", 1), _finite(b, "b", 1)
    if len(first) != len(second) or len(first) < 2:
        raise ValueError(
            f"a has {len(first)} scores and b has {len(second)}. "
            "Give each one score per dataset, for at least two datasets."
        )
    differences = first - second
    mean = float(differences.mean())
    margin = float(scipy.stats.t.ppf(0.975, len(first) - 1) * scipy.stats.sem(differences))

    signed = _rounded(differences, max(abs(first).max(), abs(second).max()))
    signed = signed[signed != 0]
    wins, losses = int((signed > 0).sum()), int((signed < 0).sum())
    if not len(signed):
        return Paired(0.0, 0.0, 0.0, 0, 0, 1.0, 0.0)
    order = scipy.stats.rankdata(abs(signed))
    above, below = order[signed > 0].sum(), order[signed < 0].sum()
    if len(signed) <= _MOST_EXACT_PAIRS:
        p_value = _exact_p_value(order, min(above, below))
    else:
        p_value = float(scipy.stats.wilcoxon(signed).pvalue)
    effect = float((above - below) / (above + below))
    return Paired(mean, mean - margin, mean + margin, wins, losses, p_value, effect)


def holm(p_values: ArrayLike) -> np.ndarray:
    """Correct p-values for the number of tests by Holm's step-down method, keeping their order.

    Examples
    --------
    >>> holm([0.04, 0.01, 0.5])
    array([0.08, 0.03, 0.5 ])
    """
    values = _finite(p_values, "p_values", 1)
    if len(outside := values[(values < 0) | (values > 1)]):
        raise ValueError(f"A p-value lies between 0 and 1, but p_values holds {outside[0]}.")
    order = np.argsort(values)
    corrected = np.empty_like(values)
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(corrected, 1)


def ranks(table: ArrayLike) -> Ranks:
    """Rank methods within each dataset, with Friedman's test and Nemenyi's critical difference.

    Parameters
    ----------
    table : array-like of shape (datasets, methods)
        Scores, where higher is better.

    Returns
    -------
    Ranks
        The statistic is corrected for ties, and the critical difference is at the 5% level.
    """
    scores = _finite(table, "table", 2)
    n_datasets, n_methods = scores.shape
    if n_datasets < 1 or n_methods < 2:
        raise ValueError(
            f"table has {n_datasets} rows and {n_methods} columns. "
            "Give a row per dataset and a column for each of at least two methods."
        )
    order = scipy.stats.rankdata(-_rounded(scores, abs(scores).max(axis=1, keepdims=True)), axis=1)
    # SciPy's friedmanchisquare refuses two methods, and gives NaN when all of them tie.
    centred = order - (n_methods + 1) / 2
    spread = (centred**2).sum()
    statistic = (n_methods - 1) * (centred.sum(axis=0) ** 2).sum() / spread if spread else 0.0
    quantile = scipy.stats.studentized_range.ppf(0.95, n_methods, np.inf)
    return Ranks(
        mean_ranks=order.mean(axis=0),
        statistic=float(statistic),
        p_value=float(scipy.special.chdtrc(n_methods - 1, statistic)),
        critical_difference=float(
            quantile * np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))
        ),
    )


def _exact_p_value(order: np.ndarray, smaller_sum: float) -> float:
    """Twice the chance of so small a rank sum. SciPy's exact method ignores tied ranks."""
    # Tied ranks are whole or half numbers, so twice a rank sum is a valid index.
    chance = np.zeros(round(2 * smaller_sum) + 1)
    chance[0] = 1.0
    for step in np.rint(2 * order).astype(int):
        chance[step:] += chance[:-step]
        chance /= 2
    return min(1.0, 2 * float(chance.sum()))


def _rounded(values: np.ndarray, size: float | np.ndarray) -> np.ndarray:
    """Values to ten digits of `size`, in decimal units so that decimal scores stay whole."""
    unit = 10.0 ** np.ceil(np.log10(np.where(size > 0, size, 1)))
    return np.round(values / unit, 10)


def _finite(values: ArrayLike, name: str, dimensions: int) -> np.ndarray:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim != dimensions:
        raise ValueError(
            f"{name} must have {dimensions} dimension(s), but has shape {array.shape}."
        )
    if len(bad := np.argwhere(~np.isfinite(array))):
        raise ValueError(
            f"{name}{bad[0].tolist()} is {array[tuple(bad[0])]}. Give only finite numbers."
        )
    return array
