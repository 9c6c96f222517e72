"""Per-feature scaling in plain NumPy, learned from training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nearwise.data.wording import suggestion

SCALERS = ("raw", "zscore", "minmax", "minmax_signed", "robust")

# Work on this many values at a time, so that temporary arrays stay in the cache.
_BLOCK = 2**16
_LONG_ROW = 1024
_ROUNDING_STEPS = 4


@dataclass(frozen=True)
class Scaling:
    """The map ``(x - center) / spread + shift``, with one value of each per feature."""

    center: np.ndarray
    spread: np.ndarray
    shift: np.ndarray

    def apply(self, rows: np.ndarray, *, in_place: bool = False) -> np.ndarray:
        """The scaled rows: float32 if they are, otherwise float64."""
        dtype = np.float32 if rows.dtype == np.float32 else np.float64
        scaled, shifted = rows if in_place else np.empty(rows.shape, dtype), self.shift.any()
        for source, target in zip(_in_long_rows(rows), _in_long_rows(scaled), strict=True):
            center, spread, shift = (
                np.tile(part, times) if (times := source.shape[1] // len(part)) > 1 else part
                for part in (self.center, self.spread, self.shift)
            )
            for block in _blocks(*source.shape):
                out = target[block]
                part = np.subtract(source[block], center, out=None if dtype == np.float32 else out)
                np.divide(part, spread, out=out)
                if shifted:
                    out += shift
        return scaled

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        """Scaled rows in their original units."""
        return ((scaled - self.shift) * self.spread + self.center).astype(scaled.dtype, copy=False)


def check_scaler(kind: object, known: Sequence[str] = SCALERS) -> str:
    """The canonical spelling of a scaler's name."""
    name = str(kind).strip().lower()
    if name not in known:
        raise ValueError(
            f"Unknown scaler {kind!r:.60}.{suggestion(name, known)} Use one of {', '.join(known)}."
        )
    return name


def fit_scaling(rows: np.ndarray, kind: str, passthrough: ArrayLike | None = None) -> Scaling:
    """Learn a scaling from finite, two-dimensional float `rows`.

    `passthrough` is a mask, or the positions, of columns to leave as they are.
    """
    kind = check_scaler(kind)
    width = rows.shape[1]
    center, spread, shift = np.zeros(width), np.ones(width), np.zeros(width)
    if kind == "raw":
        return Scaling(center, spread, shift)

    parts = _in_long_rows(rows)
    low, high = (
        end.reduce(np.hstack([end.reduce(p) for p in parts]).reshape(-1, width)).astype(float)
        for end in (np.minimum, np.maximum)
    )
    magnitude = np.maximum(-low, high)
    rounding = _ROUNDING_STEPS * float(np.finfo(rows.dtype).eps)
    if kind == "zscore":
        center, spread = _mean_and_deviation(rows, magnitude)
    elif kind == "robust":
        lower, center, upper = _quartiles(rows)
        spread = upper - lower
        flat = (spread <= rounding * np.abs(center)) & (high > low)
        if flat.any():
            spread[flat] = _mean_and_deviation(rows[:, flat], magnitude[flat])[1]
    else:
        center, spread = low, high - low

    # A mean of equal values is rarely exactly that value, and its deviation rarely exactly zero.
    constant = (high - low <= rounding * magnitude) | (spread < np.finfo(float).tiny)
    center = np.where(constant, low, center)
    spread = np.where(constant, np.where(high > low, np.maximum(magnitude, 1.0), 1.0), spread)
    if kind == "minmax_signed":
        spread, shift = spread / 2, shift - 1
    if passthrough is not None and (kept := np.asarray(passthrough)).size:
        center[kept], spread[kept], shift[kept] = 0.0, 1.0, 0.0
    return Scaling(center, spread, shift)


def _in_long_rows(rows: np.ndarray) -> list[np.ndarray]:
    """Narrow rows side by side, and then any left over. NumPy is slow along a short row."""
    width = rows.shape[1]
    together = _LONG_ROW // width
    if together < 2 or len(rows) < 16 * together:
        return [rows]
    whole = len(rows) - len(rows) % together
    return [
        part for part in (rows[:whole].reshape(-1, together * width), rows[whole:]) if len(part)
    ]


def _blocks(count: int, size: int) -> list[slice]:
    step = max(1, _BLOCK // max(size, 1))
    return [slice(start, start + step) for start in range(0, count, step)]


def _mean_and_deviation(rows: np.ndarray, magnitude: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = column_sums(rows) / len(rows)
    # Dividing by a power of two is exact, and keeps the squares of tiny values from vanishing.
    unit = np.ldexp(1.0, np.frexp(magnitude)[1].clip(-1000, 1000) * -1)
    squares = np.zeros_like(mean)
    centring = Scaling(mean, 1 / unit, np.zeros_like(mean))
    for block in _blocks(*rows.shape):
        part = centring.apply(rows[block].astype(float, copy=False))
        part *= part
        # Carrying the total into the first row keeps NumPy's own order of summation.
        part[0] += squares
        squares = column_sums(part)
    return mean, np.sqrt(squares / len(rows)) / unit


def column_sums(rows: np.ndarray) -> np.ndarray:
    """As `sum`, to the last bit, but with less to do for each row."""
    if rows.shape[1] == 1:
        return rows.sum(axis=0, dtype=float)
    return np.einsum("ij->j", rows, dtype=float)


def _quartiles(rows: np.ndarray) -> np.ndarray:
    """As `np.percentile`, but by NumPy's vectorised sort, which is several times faster."""
    count, width = rows.shape
    below, weight = np.divmod(np.array([1, 2, 3]) * (count - 1), 4)
    above = np.minimum(below + 1, count - 1)
    quartiles = np.empty((width, 3))
    for block in _blocks(width, count // 16):
        ordered = rows[:, block].T.copy()
        ordered.sort()
        first, second = ordered[:, below].astype(float), ordered[:, above].astype(float)
        quartiles[block] = first + (second - first) * (weight / 4)
    return quartiles.T.copy()
