"""The settings to try, from what the user has narrowed down."""

from dataclasses import dataclass
from typing import Any

from nearwise.data.scaling import check_scaler
from nearwise.estimators.tuning.blend import WEIGHTS
from nearwise.estimators.tuning.scalers import ALL_SCALERS
from nearwise.metrics import Metric, get_metric
from nearwise.scoring.spelling import parse_k, several

METRICS = ("shasd", "shasd_nd", "manhattan", "euclidean", "cosine", "canberra", "braycurtis")
KS = (1, 2, 3, 5, 7, 11, 15, 23, 31, 45, 63)
_FEW_ROWS = 1500  # Among these, the largest k is much of the work and is seldom needed.

# The distances that suit each scaler. The other pairs cost time and seldom join a blend.
PAIRS = {
    "zscore": ("shasd", "shasd_nd", "manhattan", "euclidean", "cosine"),
    "raw": ("shasd", "euclidean", "canberra"),
    "minmax": ("canberra", "braycurtis"),
    "robust": ("shasd",),
    "fscore": ("manhattan", "euclidean", "cosine"),
    "whitened": ("manhattan", "cosine"),
    "linear": ("euclidean",),
    "curved": ("euclidean",),
    "quadratic": ("euclidean",),
    "robust_quadratic": ("euclidean",),
}


@dataclass(frozen=True)
class Grid:
    """The distances to try under each scaler, each with every k and weighting."""

    pairs: dict[str, list[Metric]]
    ks: list[int]
    weights: list[str]

    @property
    def n_pairs(self) -> int:
        return sum(map(len, self.pairs.values()))

    @property
    def size(self) -> int:
        return self.n_pairs * len(self.ks) * len(self.weights)


def read_grid(metrics: Any, scalers: Any, k: Any, weights: Any, n_rows: int) -> Grid:
    """Check the estimator's parameters of these names. None leaves one open."""
    ks = list(KS if n_rows > _FEW_ROWS else KS[:-1]) if k is None else parse_k(k, n_rows)
    weightings = list(WEIGHTS) if weights is None else several(weights, "weights")
    if any(not isinstance(name, str) or name not in WEIGHTS for name in weightings):
        raise ValueError(f'weights={weights!r:.60} must be "uniform", "distance" or None for both.')
    return Grid(_pairs(metrics, scalers), ks, list(dict.fromkeys(weightings)))


def _pairs(metrics: Any, scalers: Any) -> dict[str, list[Metric]]:
    if metrics is None and scalers is None:
        return {scaler: list(map(get_metric, names)) for scaler, names in PAIRS.items()}
    given = METRICS if metrics is None else several(metrics, "metrics")
    distances = list(dict.fromkeys(map(get_metric, given)))
    if scalers is not None:
        return {check_scaler(name, ALL_SCALERS): distances for name in several(scalers, "scalers")}
    # Every scaler but raw can give a new row negative values.
    signed = [metric for metric in distances if metric.definition.domain != "non-negative"]
    return (dict.fromkeys(PAIRS, signed) if signed else {}) | {"raw": distances}
