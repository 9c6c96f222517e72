"""The map from a model's rows to the space in which one of its members searches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearwise.arrays import LARGEST
from nearwise.data.scaling import Scaling
from nearwise.jit import kernel

HIGHEST_POWER = 3

_VALUES_AT_ONCE = 1 << 17
_COLUMNS_NAMED = 3


@dataclass(frozen=True, eq=False)
class Terms:
    """Functions of one column each.

    Attributes
    ----------
    columns, powers : ndarray of shape (n_terms,)
        With power 0, a term is its column's value x. Otherwise it is that power of x / √(1 + x²),
        which levels off, so that no outlier can dominate.
    """

    columns: np.ndarray
    powers: np.ndarray

    def of(self, rows: np.ndarray) -> np.ndarray:
        values = rows.take(self.columns, axis=1).astype(np.float64, copy=False)
        if self.powers.any():
            softened = values / np.sqrt(1 + values * values)
            np.copyto(values, softened, where=self.powers > 0)
            for power in range(2, HIGHEST_POWER + 1):
                np.multiply(values, softened, out=values, where=self.powers >= power)
        return values


@dataclass(frozen=True, eq=False)
class Mixing:
    """Components, ``terms @ matrix + offset``, where `matrix` is terms by components."""

    terms: Terms
    matrix: np.ndarray
    offset: np.ndarray

    def apply(self, rows: np.ndarray) -> np.ndarray:
        components = np.tile(self.offset, (len(rows), 1))
        matrix, step = np.array(self.matrix, order="C"), _VALUES_AT_ONCE // len(self.matrix) + 1
        for start in range(0, len(rows), step):
            block = slice(start, start + step)
            _add_product(self.terms.of(rows[block]), matrix, components[block])
        return components

    def names(self, owners: Sequence[str]) -> list[str]:
        """A name for each component, with the features that weigh most in it.

        `owners` names the feature that each column of the rows belongs to.
        """
        features, feature_of = np.unique(owners, return_inverse=True)
        loadings = np.zeros((len(features), self.matrix.shape[1]))
        np.add.at(loadings, feature_of[self.terms.columns], self.matrix**2)
        names = []
        for number, column in enumerate(loadings.T, start=1):
            heaviest = np.argsort(-column, kind="stable")[:_COLUMNS_NAMED]
            notable = heaviest[column[heaviest] >= column.max() / 4]
            names.append(f"component {number} ({', '.join(features[notable])})")
        return names


@dataclass(frozen=True, eq=False)
class Projection:
    """A fitted scaler: a scaling of each column, and then perhaps a mixing of them."""

    name: str
    scaling: Scaling
    mixing: Mixing | None = None

    def apply(self, rows: np.ndarray) -> np.ndarray:
        """The projected rows. Under "raw" they are `rows` themselves."""
        if self.name == "raw":
            return rows
        with np.errstate(over="ignore"):
            scaled = _bounded(self.scaling.apply(rows))
        return scaled if self.mixing is None else _bounded(self.mixing.apply(scaled))


def _bounded(values: np.ndarray) -> np.ndarray:
    """Dividing by a tiny spread can carry a valid value past what a search accepts."""
    limit = min(LARGEST, float(np.finfo(values.dtype).max))
    return values.clip(-limit, limit, out=values)


@kernel
def _add_product(terms: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    # BLAS rounds a row differently in a batch of another size, which could change its neighbours.
    n_rows, n_terms = terms.shape
    for first in range(0, n_rows, 16):  # These rows share each fetch of the matrix.
        for t in range(0, n_terms - 3, 4):
            for row in range(first, first + 16 if first + 16 < n_rows else n_rows):
                a, b, c, d = terms[row, t], terms[row, t + 1], terms[row, t + 2], terms[row, t + 3]
                for j in range(matrix.shape[1]):
                    total = out[row, j] + a * matrix[t, j] + b * matrix[t + 1, j]
                    out[row, j] = total + c * matrix[t + 2, j] + d * matrix[t + 3, j]
    for row in range(n_rows):
        for term in range(n_terms & ~3, n_terms):
            value = terms[row, term]
            for component in range(matrix.shape[1]):
                out[row, component] += value * matrix[term, component]
