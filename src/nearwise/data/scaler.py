"""The scikit-learn transformer for per-feature scaling."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from nearwise.arrays import as_rows
from nearwise.data.encoding import find_indicators
from nearwise.data.scaling import Scaling, fit_scaling


class Scaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Put features on a common scale, learned from the training rows.

    Parameters
    ----------
    kind : {"raw", "zscore", "minmax", "minmax_signed", "robust"}, default="zscore"
        `raw` changes nothing. `zscore` uses the mean and the population deviation. `minmax` maps
        the training range to [0, 1] and `minmax_signed` to [-1, 1]; neither clips. `robust` uses
        the median and the interquartile range, or the deviation where that range is zero.
        A feature that is constant, up to rounding, is moved but not stretched.
    passthrough : "auto", array-like of int or bool, or None, default="auto"
        Columns to leave as they are. "auto" finds the category columns made by `TableEncoder`.
    with_mean : bool, default=True
        If false, only divide by the spread, so that zero stays zero and signs are kept.

    Attributes
    ----------
    center_, spread_, shift_ : ndarray of shape (n_features,)
        A value becomes ``(x - center_) / spread_ + shift_``.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only after fitting on a frame.

    Examples
    --------
    >>> Scaler("minmax").fit_transform([[1, 10], [3, 10], [5, 10]]).tolist()
    [[0.0, 0.0], [0.5, 0.0], [1.0, 0.0]]
    """

    def __init__(
        self,
        kind: str = "zscore",
        *,
        passthrough: ArrayLike | None = "auto",
        with_mean: bool = True,
    ) -> None:
        self.kind = kind
        self.with_mean = with_mean
        self.passthrough = passthrough

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each feature's centre and spread from `X`. `y` is ignored."""
        return self._learn(self._rows(X, reset=True))

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """`fit` and then `transform`, reading `X` once."""
        rows = self._rows(X, reset=True, copy=True)
        return self._learn(rows).scaling_.apply(rows, in_place=True)

    def _learn(self, rows: np.ndarray) -> Self:
        scaling = fit_scaling(rows, self.kind, self._passed_columns(rows))
        self.center_, self.spread_, self.shift_ = scaling.center, scaling.spread, scaling.shift
        if not self.with_mean:
            self.center_[:] = self.shift_[:] = 0.0
        return self

    @property
    def scaling_(self) -> Scaling:
        """The fitted map, for arrays that are already validated."""
        return Scaling(self.center_, self.spread_, self.shift_)

    def transform(self, X: Any) -> np.ndarray:
        """A scaled copy of `X`: float32 if `X` is, otherwise float64."""
        check_is_fitted(self)
        return self.scaling_.apply(self._rows(X, reset=False, copy=True), in_place=True)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Scaled rows in their original units."""
        check_is_fitted(self)
        rows = as_rows(X)
        if rows.shape[1] != len(self.center_):
            raise ValueError(
                f"X has {rows.shape[1]} features, but the scaler has {len(self.center_)}. "
                "Pass rows as transform returned them."
            )
        return self.scaling_.undo(rows)

    def _rows(self, X: Any, *, reset: bool, copy: bool = False) -> np.ndarray:
        rows = as_rows(X, copy=copy)
        named = hasattr(X, "columns")
        validate_data(self, X if named else rows, reset=reset, skip_check_array=True)
        if reset and not len(rows):
            raise ValueError("X has no rows. A scaler needs at least one row to learn from.")
        return rows

    def _passed_columns(self, rows: np.ndarray) -> np.ndarray | None:
        if self.passthrough is None:
            return None
        if isinstance(self.passthrough, str) and self.passthrough == "auto":
            return find_indicators(rows)
        try:
            return np.arange(rows.shape[1])[list(np.ravel(self.passthrough))]
        except IndexError:
            raise ValueError(
                f"passthrough={self.passthrough!r} does not fit {rows.shape[1]} features. "
                "Give 'auto', None, column positions, or one boolean per column."
            ) from None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
