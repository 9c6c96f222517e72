"""The scikit-learn estimator around a tuned blend."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from nearwise.arrays import as_rows
from nearwise.data.columns import library_of
from nearwise.data.encoder import TableEncoder
from nearwise.data.encoding import code_table
from nearwise.estimators.explanation import Evidence, ExplainMixin
from nearwise.estimators.targets import Labels, read_labels
from nearwise.estimators.tuning.blend import Blend
from nearwise.estimators.tuning.tuner import Tuner, tune
from nearwise.scoring.groups import group_codes
from nearwise.scoring.targets import Target
from nearwise.search.devices import check_device


@dataclass(eq=False, repr=False, kw_only=True)
class KNeighborsClassifierCV(ExplainMixin, ClassifierMixin, BaseEstimator, Tuner):
    """A nearest-neighbour classifier that chooses its own scalers, distances and k.

    It scores each setting's class probabilities on rows that the setting has not seen, and blends
    those that do best together. A data frame may have categories and gaps.

    Parameters
    ----------
    metrics : str, Metric or list of them, optional
        The distances to try. By default: shasd, shasd_nd, manhattan, euclidean, cosine, canberra
        and braycurtis.
    scalers : str or list of str, optional
        The scalers to try: any kind of `Scaler`, and fscore, whitened, linear, curved, quadratic
        and robust_quadratic, which learn from the labels. If neither these nor `metrics` are
        given, each scaler is tried with the distances that suit it.
    k : int, str or list of int, optional
        The numbers of neighbours to try, such as 5, ``range(1, 16)`` or "1-15". By default, eleven
        from 1 to 63, or to 45 on up to 1,500 rows. Those above the number of rows are skipped.
    weights : {"uniform", "distance"}, optional
        How neighbours vote. By default both are tried.
    blend : bool, default=True
        If false, keep the best single setting.
    cv : str, int, splitter or list of splits, default="auto"
        As in `compare`, but "auto" is leave-one-out, unless the rows form a series.
    scoring : str, default="accuracy"
        "balanced_accuracy" gives every class the same weight, in the vote and in the tuning.
        `compare`'s other scores, and "auto", are accepted too.
    random_state : int, RandomState or None, default=0
        Fixes the folds, and the sample of queries in a large table.
    device : str, default="cpu"
        Where distances are computed: "cpu" or "cuda".
    n_jobs : int, optional
        Threads to use. None is every core, within the OpenMP limit.

    Attributes
    ----------
    members_ : tuple of Member
        The chosen settings, heaviest first, each with `scaler`, `metric`, `k`, `weights` and
        its `share` of the vote.
    encoder_ : TableEncoder or None
        What turns a frame into numbers, if `X` was one.
    classes_ : ndarray of shape (n_classes,)
    n_features_in_, n_samples_fit_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if `X` had column names.

    Examples
    --------
    >>> X, y = [[0.0], [1.0], [2.0], [7.0], [8.0], [9.0]], list("aaabbb")
    >>> model = KNeighborsClassifierCV(metrics="manhattan", blend=False).fit(X, y)
    >>> print(model.members_[0])
    manhattan, zscore, k = 1, uniform weights
    >>> model.predict([[6.0]]).tolist()
    ['b']
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the members, and keep a copy of the rows.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups : array-like of shape (n_samples,), optional
            Rows of one group, such as a patient's, never judge each other. By default, a frame's
            identifier column gives the groups if its values repeat.

        Returns
        -------
        self
        """
        check_device(self.device)
        if not isinstance(self.blend, bool | np.bool_):
            raise ValueError(f"blend={self.blend!r:.40} must be True or False.")
        encoder = None if library_of(X) is None else TableEncoder().fit(X)
        rows = _gapless(X, copy=True) if encoder is None else as_rows(encoder.transform(X))
        if len(rows) == 0:
            raise ValueError(f"X has 0 sample(s) (shape={rows.shape}), so nothing to learn from.")
        labels = _labels_for(y, len(rows))
        if groups is not None:
            groups = group_codes(groups, len(rows))
        elif encoder is not None and encoder.left_out_:
            groups = code_table(X).groups
        is_category = np.zeros(rows.shape[1], bool)
        if encoder is not None:
            is_category = encoder.encoding_.is_category

        target = Target(labels.codes[0], labels.classes[0])
        blend = tune(self, rows, is_category, target, groups, check_random_state(self.random_state))
        validate_data(self, rows if encoder is None else X, skip_check_array=True)
        self._set_blend(blend, encoder)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class with the largest share of the vote.

        Parameters
        ----------
        X : array-like or data frame of shape (n_queries, n_features)

        Returns
        -------
        ndarray of shape (n_queries,)
        """
        queries = self._rows(X)
        return np.asarray(self.classes_[self._blend.winners(queries, self.device, self.n_jobs)])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote, averaged over the members by their shares.

        Parameters
        ----------
        X : array-like or data frame of shape (n_queries, n_features)

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
        """
        queries = self._rows(X)
        return self._blend.proba(queries, self.device, self.n_jobs)

    def add_rows(self, X: Any, y: Any) -> Self:
        """Append training rows, without tuning, scaling or encoding anew.

        Parameters
        ----------
        X : array-like or data frame of shape (n_new, n_features)
        y : array-like of shape (n_new,)
            It may hold new classes.

        Returns
        -------
        self
        """
        rows = self._rows(X)
        labels = Labels([self.classes_], self._blend.codes[None])
        labels = labels.followed_by(_labels_for(y, len(rows)))
        rows = np.concatenate([self._blend.rows, rows])
        blend = replace(self._blend, rows=rows, codes=labels.codes[0], classes=labels.classes[0])
        blend.build(self.device)
        self._set_blend(blend, self.encoder_)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_blend")

    def _set_blend(self, blend: Blend, encoder: TableEncoder | None) -> None:
        """With the names and number of the columns, this is the whole fitted state."""
        self.members_, self.classes_, self.encoder_ = blend.members, blend.classes, encoder
        self.n_samples_fit_ = len(blend.rows)
        self._blend = blend

    def _rows(self, X: Any) -> np.ndarray:
        """New rows in the form of the training rows."""
        check_is_fitted(self)
        encoder = self.encoder_
        if encoder is None:
            rows = _gapless(X)
            validate_data(self, X if library_of(X) else rows, reset=False, skip_check_array=True)
            return rows
        if library_of(X) and not encoder.left_out_ and not any(encoder.categories_):
            validate_data(self, X, reset=False, skip_check_array=True)  # as scikit-learn expects
        return as_rows(encoder.transform(X))

    def _evidence(self, X: Any) -> Evidence:
        query = self._rows(X)
        encoding = None if self.encoder_ is None else self.encoder_.encoding_
        return self._blend.evidence(query, X, encoding, self.device, self.n_jobs)


def _gapless(X: Any, copy: bool = False) -> np.ndarray:
    """`as_rows`, but with advice on gaps that suits an estimator without `missing`."""
    rows = as_rows(X, allow_nan=True, copy=copy)
    if np.isnan(rows.min(initial=0)):
        row, column = np.argwhere(np.isnan(rows))[0]
        raise ValueError(
            f"X contains NaN at row {row}, column {column}. Fill the gaps, or fit on a pandas or "
            "Polars data frame: the model then fills them with the training rows' medians."
        )
    return rows


def _labels_for(y: Any, n_rows: int) -> Labels:
    labels = read_labels(y)
    if len(labels.classes) > 1 or len(labels) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples or outputs: X has {n_rows} rows, and y "
            f"has shape {np.shape(y)}. Give one label for each row."
        )
    return labels
