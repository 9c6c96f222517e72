"""A distance applied to one table: its weights, its rule for gaps, and its prepared rows."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from nearwise.arrays import LARGEST, Floats, as_rows, check_columns
from nearwise.jit import kernel
from nearwise.metrics.definition import Function, parameters_of, wanted_by
from nearwise.metrics.metric import Metric
from nearwise.metrics.pair import Rows, pairs_routine, row_by_row
from nearwise.metrics.terms import terms_of
from nearwise.simd.calls import flat


def skips_gaps(missing: str) -> bool:
    if missing not in ("raise", "skip"):
        raise ValueError(f'missing must be "raise" or "skip", not {missing!r}.')
    return missing == "skip"


class Measure:
    """Everything that fixes the distance between two rows of `n_features` values."""

    def __init__(
        self, metric: Metric, n_features: int, feature_weights: Any = None, missing: str = "raise"
    ) -> None:
        definition = metric.definition.frozen
        self.metric, self.n_features, self.skips = metric, n_features, skips_gaps(missing)
        weights = None if feature_weights is None else _checked(feature_weights, n_features)
        if definition.learn is not None and metric.learned is None:
            raise ValueError(
                f"{metric} learns from training rows, and two rows are too few. "
                "Use get_metric(...).learn(rows), or pass SciPy's V or VI."
            )
        named = parameters_of(definition.prepare) if definition.prepare else {}
        mixes = definition.prepare is not None and not definition.prepares_each_value
        if mixes and (self.skips or (weights is not None and "weights" not in named)):
            option = 'missing="skip"' if self.skips else "feature_weights"
            raise ValueError(
                f"{option} has no meaning for {metric}, which mixes a row's features before it "
                "compares them. Use a distance with a term per feature, such as shasd."
            )
        self._offered = {**metric.params, "learned": metric.learned}
        if "weights" in named:
            self._offered["weights"] = np.ones(n_features) if weights is None else weights
            weights = None
        if metric.learned is not None and "learned" not in named:
            if metric.learned.shape != (n_features,) or not (metric.learned >= 0).all():
                raise ValueError(f"{metric} needs one positive value for each of {n_features}.")
            with np.errstate(over="ignore"):
                weights = metric.learned if weights is None else weights * metric.learned
            if not np.isfinite(weights).all():
                raise ValueError(f"feature_weights are too large for {metric} on these rows.")
        self._weights = weights
        self._total_weight = None if weights is None else float(weights.sum())
        self.terms = terms_of(metric, weights is not None, self.skips)

    def weights(self, n_prepared: int) -> Floats:
        return _ones(n_prepared) if self._weights is None else self._weights

    def checked(self, X: Any, name: str) -> Floats:
        """Users' rows as an array with the right number of features."""
        rows = as_rows(X, name, allow_nan=self.skips)
        check_columns(rows, self.n_features, name)
        return rows

    def prepare(self, rows: Floats, name: str) -> Floats:
        """Checked rows as the terms compare them."""
        definition = self.metric.definition.frozen
        if definition.domain == "non-negative" and (rows < 0).any():
            row, column = np.argwhere(rows < 0)[0]
            raise self.negative(rows[row, column], name, f"row {row}, column {column}")
        if definition.prepare is None:
            return rows
        if len(rows) == 0:
            return self.prepare(np.ones((1, self.n_features)), name)[:0]
        extras = wanted_by(definition.prepare, self._offered)
        if hasattr(definition.prepare, "py_func"):
            prepare_all = _compiled(definition.prepare, definition.is_built_in)
            prepared = prepare_all(flat(rows, rows.dtype), self.n_features, tuple(extras.values()))
        else:
            prepared = [definition.prepare(row, **extras) for row in rows.astype(np.float64)]
        if definition.is_built_in and self.metric.learned is None:
            return np.asarray(prepared)
        prepared = as_rows(prepared, f"{name}, once prepared,", allow_nan=self.skips)
        if definition.prepares_each_value and prepared.shape != rows.shape:
            raise ValueError(f"{self.metric} prepares each value, so rows must keep their length.")
        return prepared

    def for_kernels(self, prepared: Floats) -> Rows:
        n_rows, n = prepared.shape
        address = pairs_routine(self.terms.pair_steps, prepared.itemsize)
        total = self._total_weight or float(n)
        return Rows(flat(prepared, np.uint8), n_rows, self.weights(n), total, address)

    def check_prepared(self, first: Floats, second: Floats) -> None:
        """A user's `prepare` may give two tables different lengths, and kernels trust them."""
        if first.shape[1] != second.shape[1]:
            raise ValueError(f"{self.metric} prepared rows of different lengths.")

    def paired(self, first: Floats, second: Floats) -> Floats:
        """The distance from each prepared row of `first` to the same row of `second`."""
        self.check_prepared(first, second)
        out = np.empty(len(first))
        row_by_row(as_queries(first), *self.for_kernels(second), np.empty(1, np.int64), out)
        return out

    def one_distance(self, x: Floats, y: Floats) -> float:
        """Between two checked tables of one row each."""
        check_columns(y, x.shape[1], "y")
        distance = self.paired(self.prepare(x, "x"), self.prepare(y, "y")).item()
        if distance != distance:
            raise self.not_a_number("x and y")
        return distance

    def negative(self, value: float, name: str, place: str) -> ValueError:
        return ValueError(
            f"{self.metric} needs values of 0 or more, but {name} has {value:g} at {place}. "
            "Shift the values, or choose another distance."
        )

    def not_a_number(self, rows: str) -> ValueError:
        return ValueError(
            f"The distance {self.metric} is NaN between {rows}. "
            "Look in its formula for 0/0, or for the root or logarithm of a negative number."
        )


def measure_of(metric: Metric, n_features: int, feature_weights: Any, missing: str) -> Measure:
    """A `Measure`, which without options is made only once."""
    if feature_weights is None and missing == "raise":
        return metric.plain_measure(n_features)
    return Measure(metric, n_features, feature_weights, missing)


@lru_cache(maxsize=16)
def _ones(n: int) -> Floats:
    return np.ones(n)


def as_queries(prepared: Floats) -> Floats:
    """Queries as kernels take them: always float64."""
    return flat(prepared if prepared.itemsize == 8 else prepared.astype(np.float64), np.float64)


def _checked(feature_weights: Any, n_features: int) -> Floats:
    weights = np.array(feature_weights, np.float64)
    if weights.shape != (n_features,):
        raise ValueError(
            f"feature_weights has shape {weights.shape}, but the rows have {n_features} features."
        )
    bad = ~((weights >= 0) & (weights <= LARGEST))
    if bad.any():
        place = int(bad.argmax())
        raise ValueError(f"feature_weights[{place}] is {weights[place]:g}; use 0 to {LARGEST:g}.")
    if not weights.any():
        raise ValueError("feature_weights are all zero, which leaves nothing to compare.")
    return weights


@cache
def _compiled(prepare: Function, is_built_in: bool) -> Any:
    def prepare_all(values: Floats, n: int, extras: tuple[Any, ...]) -> Floats:
        row, out = np.empty(n), np.empty((0, 0))
        for i in range(len(values) // n):
            for j in range(n):
                row[j] = values[i * n + j]
            prepared = prepare(row, *extras)
            if i == 0:
                out = np.empty((len(values) // n, len(prepared)))
            if len(prepared) != out.shape[1]:
                raise ValueError("prepare must give every row the same length.")
            for j in range(len(prepared)):
                out[i, j] = prepared[j]
        return out

    return kernel(prepare_all, variant=prepare.__name__ if is_built_in else None)
