"""What every estimator shares: the choice of distance, and the training rows.

The classes are dataclasses only so that each parameter is declared once. As scikit-learn asks,
their constructors store the parameters and do nothing else.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from nearwise.arrays import column_names
from nearwise.estimators.parameters import SHARED_DOCS, check_choice, check_count
from nearwise.estimators.searcher import Recipe, Searcher
from nearwise.metrics import Metric, get_metric
from nearwise.search.planner import ALGORITHMS
from nearwise.threads import check_n_jobs


@dataclass(eq=False, repr=False, kw_only=True)
class DistanceEstimator(BaseEstimator):
    """An estimator that compares queries with rows that it keeps."""

    metric: str | Metric | Callable[..., float] = "shasd"
    p: float | None = None
    metric_params: dict[str, Any] | None = None
    feature_weights: Any = None
    missing: str = "raise"
    device: str = "cpu"
    n_jobs: int | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, text in SHARED_DOCS.items():
            cls.__doc__ = cls.__doc__ and cls.__doc__.replace(f"{{{name}}}", text)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_searcher")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._precomputed
        tags.input_tags.allow_nan = self.missing == "skip"
        return tags

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.metric, str) and self.metric.lower() == "precomputed"

    def _check_parameters(self) -> None:
        check_n_jobs(self.n_jobs)
        if not isinstance(self.metric_params, dict | None):
            raise TypeError(f"metric_params={self.metric_params!r:.40} must be a dict or None.")

    def _recipe(self) -> Recipe:
        """How the parameters say that rows are compared, once they have all been checked."""
        self._check_parameters()
        params = dict(self.metric_params or {})
        if self._precomputed or (callable(self.metric) and not isinstance(self.metric, Metric)):
            return self._supplied_recipe(params)

        metric, weights = get_metric(self.metric), self.feature_weights
        if metric.name == "minkowski":
            if "w" in params and weights is None:
                weights = params.pop("w")
            if self.p is not None and params.setdefault("p", self.p) != self.p:
                raise ValueError(f"p={self.p}, but metric_params has p={params['p']}. Give one.")
        elif self.p is not None:
            raise ValueError(self._stray_p())
        return Recipe(
            get_metric(self.metric, **params) if params else metric,
            feature_weights=None if weights is None else np.array(weights),
            missing=self.missing,
            device=self.device,
        )

    def _recipe_for(self, X: Any) -> Recipe:
        self._check_weight_order(column_names(X))
        return self._recipe()

    def _check_weight_order(self, columns: list[str] | None) -> None:
        """Refuse weights that carry names, if they would fall on other columns."""
        weights = self.feature_weights
        if isinstance(weights, dict):
            raise TypeError(
                "feature_weights is a dict. Give a list, with a weight for each column in order."
            )
        if hasattr(weights, "keys") and columns:
            for name, column in zip(weights.keys(), columns, strict=False):
                if name != column and name in columns:
                    raise ValueError(
                        f"feature_weights has the weight of {name!r} where X has {column!r}. "
                        "Put them in the order of the columns: feature_weights[X.columns]."
                    )

    def _supplied_recipe(self, params: dict[str, Any]) -> Recipe:
        if self.p is not None:
            raise ValueError(self._stray_p())
        for name, changed in {
            "feature_weights": self.feature_weights is not None,
            "missing": self.missing != "raise",
            "device": self.device != "cpu",
            "metric_params": self._precomputed and params,
        }.items():
            if changed:
                kind = "precomputed distances" if self._precomputed else "a function of two rows"
                raise ValueError(
                    f"{name} has no meaning with {kind}. Leave it out, or use a named distance: "
                    "nearwise.summed makes one of your own."
                )
        return Recipe("precomputed" if self._precomputed else self.metric, params)

    def _stray_p(self) -> str:
        return (
            f'p={self.p} belongs to metric="minkowski", but the metric is {self.metric!r}. '
            'Pass metric="minkowski" too, or leave p out.'
        )

    def _set_searcher(self, searcher: Searcher) -> None:
        """Take on ready rows. With the targets, if any, this is the whole fitted state."""
        metric = searcher.recipe.metric
        named = isinstance(metric, Metric)
        self.effective_metric_ = str(metric) if named else metric
        self.effective_metric_params_ = dict(metric.params if named else searcher.recipe.params)
        self.n_features_in_ = searcher.index.n_features
        self._searcher = searcher

    def _learn_names(self, X: Any) -> None:
        if hasattr(X, "columns"):
            validate_data(self, X, skip_check_array=True)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _check_columns(self, X: Any) -> None:
        """Refuse queries whose columns are not the training data's. Values are not read here."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        if X is not None:
            names = getattr(self, "feature_names_in_", None)
            shape: Any = getattr(X, "shape", ())
            same_names = column_names(X) == (None if names is None else names.tolist())
            if not same_names or (len(shape) == 2 and shape[1] != self.n_features_in_):
                validate_data(self, X, reset=False, skip_check_array=True)  # for its messages

    def _searcher_for(self, X: Any) -> Searcher:
        self._check_columns(X)
        return self._searcher


@dataclass(eq=False, repr=False, kw_only=True)
class NeighborsBase(DistanceEstimator):
    """An estimator that searches all its training rows."""

    algorithm: str = "auto"
    leaf_size: int = 30

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("leaf_size", self.leaf_size)
        check_choice("algorithm", self.algorithm, ALGORITHMS)

    def _recipe(self) -> Recipe:
        recipe = super()._recipe()
        if self.algorithm in ("auto", "ball_tree"):
            return recipe
        if self.algorithm != "brute" and not isinstance(recipe.metric, Metric):
            raise ValueError(
                f"algorithm={self.algorithm!r} needs a named distance, not {self.metric!r}. "
                'Use algorithm="auto".'
            )
        return replace(recipe, algorithm=self.algorithm)

    def _set_searcher(self, searcher: Searcher) -> None:
        super()._set_searcher(searcher)
        self.n_samples_fit_ = searcher.index.n_rows


class UnsupervisedBase(NeighborsBase):
    """An estimator whose training rows have no targets."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep a copy of the training rows.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
        y : ignored

        Returns
        -------
        self
        """
        self._learn(Searcher(X, self._recipe_for(X), n_jobs=self.n_jobs))
        self._learn_names(X)
        return self

    def add_rows(self, X: Any) -> Self:
        """Append training rows. What the distance learned from the first ones stays as it is.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_new, n_features)

        Returns
        -------
        self
        """
        searcher = self._searcher_for(X)
        self._learn(Searcher(searcher.rows_with(X), searcher.recipe, copy=False))
        return self

    def _learn(self, searcher: Searcher) -> None:
        self._set_searcher(searcher)
