"""What the classifiers and regressors share: training rows that have targets and weights."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin

from nearwise.arrays import Floats
from nearwise.estimators.base import NeighborsBase
from nearwise.estimators.explanation import Evidence, ExplainMixin
from nearwise.estimators.searcher import Recipe, Searcher
from nearwise.estimators.targets import read_sample_weight
from nearwise.estimators.weighting import Ballots, check_weights
from nearwise.metrics import Metric
from nearwise.search.sparse_rows import as_dense

# Parameters on which a later change has no effect until the next fit.
_READ_BY_FIT = ("class_weight", "outlier_label", "outlier_value")


class SupervisedBase(MultiOutputMixin, NeighborsBase):
    """An estimator that answers from its neighbours' targets."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep a copy of the training rows and their targets.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
        sample_weight : array-like of shape (n_samples,), optional
            Multiplies each row's vote. A row of weight zero is never a neighbour.

        Returns
        -------
        self
        """
        recipe = self._recipe_for(X)
        targets = self._read_targets(y)
        weights = read_sample_weight(sample_weight, len(targets))
        self._learn(X, recipe, targets, weights, copy=True)
        self._learn_names(X)
        return self

    def add_rows(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Append training rows. What the distance learned from the first ones stays as it is.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_new, n_features)
        y : array-like of shape (n_new,) or (n_new, n_outputs)
            For a classifier, it may hold new classes.
        sample_weight : array-like of shape (n_new,), optional
            Rows that were given no weight, now or earlier, have weight 1.

        Returns
        -------
        self
        """
        searcher = self._searcher_for(X)
        rows, new = searcher.rows_with(X), self._read_targets(y)
        _check_lengths(rows.shape[0] - self.n_samples_fit_, len(new))
        weights = None
        if sample_weight is not None or self._sample_weight is not None:
            weights, old = np.ones(rows.shape[0]), self.n_samples_fit_
            if self._sample_weight is not None:
                weights[:old] = self._sample_weight
            if sample_weight is not None:
                weights[old:] = read_sample_weight(sample_weight, len(new))
        self._learn(rows, searcher.recipe, self._targets_with(new), weights, copy=False)
        return self

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_weights(getattr(self, "weights", None))

    def _learn(
        self, rows: Any, recipe: Recipe, targets: Any, sample_weight: Floats | None, *, copy: bool
    ) -> None:
        """Take on rows and checked targets. Nothing changes if they are refused."""
        weights = self._weights_by_output(targets, sample_weight)
        usable = None
        if weights is not None and 0 < (largest := weights.max(initial=0)) < 1:
            weights = np.ldexp(weights, -np.frexp(largest)[1])  # so that products do not underflow
        if weights is not None and not weights.all():
            usable = weights.min(axis=0) > 0
            if not usable.any():
                raise ValueError("Every row has weight zero. At least one weight must be positive.")
            _check_lengths(recipe.checked(rows).shape[0], len(targets))
        searcher = Searcher(rows, recipe, usable, copy=copy, n_jobs=self.n_jobs)
        _check_lengths(searcher.index.n_rows, len(targets))
        self._set_targets(targets, sample_weight)
        self._sample_weight: Floats | None = sample_weight
        self._row_weights = weights
        self._learned_with = {n: repr(getattr(self, n)) for n in _READ_BY_FIT if hasattr(self, n)}
        self._set_searcher(searcher)

    def _weighted(self, ballots: Ballots, output: int) -> Ballots:
        return ballots.times(None if self._row_weights is None else self._row_weights[output])

    def _ballots(self, X: Any) -> Iterator[Ballots]:
        """The neighbours of successive batches of queries, weighted by distance or rank."""
        raise NotImplementedError

    def _read_targets(self, y: Any) -> Any:
        raise NotImplementedError

    def _targets_with(self, new: Any) -> Any:
        raise NotImplementedError

    def _set_targets(self, targets: Any, sample_weight: Floats | None) -> None:
        raise NotImplementedError

    def _weights_by_output(self, targets: Any, sample_weight: Floats | None) -> Floats | None:
        return None if sample_weight is None else sample_weight[None]

    def _verdict(self, ballots: Ballots) -> dict[str, Any]:
        """The part of `Evidence` that differs between classifiers and regressors."""
        raise NotImplementedError


class Explained(ExplainMixin, SupervisedBase):
    """An estimator whose predictions can be explained."""

    def _evidence(self, X: Any) -> Evidence:
        (ballots,) = self._ballots(X)
        searcher = self._searcher
        if not isinstance(searcher.recipe.metric, Metric):
            raise TypeError(
                "explain needs a named distance, so that each distance can be shared among the "
                "features. kneighbors gives the neighbours alone."
            )
        votes = self._weighted(ballots, 0).weights
        return Evidence(
            index=searcher.index,
            query=as_dense(searcher.recipe.checked(X))[0],
            usable=searcher.usable,
            neighbors=ballots.indices,
            votes=np.ones(len(ballots.indices)) if votes is None else votes,
            feature_names=getattr(self, "feature_names_in_", np.array([])).tolist() or None,
            **self._verdict(ballots),
        )


def _check_lengths(n_rows: int, n_targets: int) -> None:
    if n_rows != n_targets:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {n_targets}. "
            "Give one target for each row."
        )
