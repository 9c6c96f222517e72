"""The stored form of the estimators that keep training rows and search them by one distance.

Loading copies no rows and searches nothing. Filters are rebuilt on first use, for the CPU at hand.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from nearwise.estimators.searcher import Recipe, Searcher
from nearwise.estimators.targets import Labels
from nearwise.metrics import Metric
from nearwise.storage.archive import Damaged
from nearwise.storage.record import Record
from nearwise.storage.values import (
    Fields,
    read_columns,
    read_labels,
    read_metric,
    write_columns,
    write_labels,
    write_metric,
)

_WIDEST_SPARSE = 1 << 27  # Vectors of this length are made, though the file holds none.


def write_search(estimator: Any) -> Fields:
    _check_unchanged(estimator)
    searcher = estimator._searcher
    metric = searcher.recipe.metric
    return {
        **write_columns(estimator),
        "rows": _write_rows(searcher.index.rows),
        "distance": write_metric(metric) if isinstance(metric, Metric) else None,
    }


def read_search(record: Record, estimator: Any) -> None:
    rows = _read_rows(record)
    recipe = _read_recipe(record, estimator)
    estimator._set_searcher(Searcher(rows, recipe, copy=False, n_jobs=estimator.n_jobs))
    read_columns(record, estimator, rows.shape[1])


def write_classifier(estimator: Any) -> Fields:
    labels = estimator._labels
    return write_search(estimator) | {
        "classes": [write_labels(classes) for classes in labels.classes],
        "codes": labels.codes,
        "sample_weight": estimator._sample_weight,
    }


def read_classifier(record: Record, estimator: Any) -> None:
    rows = _read_rows(record)
    classes = [read_labels(output) for output in record.records("classes")]
    codes = record.positions("codes", (len(classes), rows.shape[0]), max(map(len, classes)))
    if (codes.max(axis=1) >= [len(output) for output in classes]).any():
        record.refuse("codes", "positions among the classes")
    _read_supervised(record, estimator, rows, Labels(classes, codes))


def write_regressor(estimator: Any) -> Fields:
    targets = {"targets": estimator._values, "sample_weight": estimator._sample_weight}
    return write_search(estimator) | targets


def read_regressor(record: Record, estimator: Any) -> None:
    rows = _read_rows(record)
    outputs = (None,) if getattr(record.fields.get("targets"), "ndim", 1) == 2 else ()
    _read_supervised(record, estimator, rows, record.floats("targets", (rows.shape[0], *outputs)))


def _read_supervised(record: Record, estimator: Any, rows: Any, targets: Any) -> None:
    weights = None
    if record.has("sample_weight"):
        weights = record.floats("sample_weight", (rows.shape[0],), low=0)
    estimator._learn(rows, _read_recipe(record, estimator), targets, weights, copy=False)
    read_columns(record, estimator, rows.shape[1])


def write_outlier_factor(estimator: Any) -> Fields:
    return write_search(estimator) | {
        "k": estimator.n_neighbors_,
        "k_distances": estimator._k_distances,
        "mean_reach": estimator._reach,
        "scores": estimator.negative_outlier_factor_,
        "offset": estimator.offset_,
    }


def read_outlier_factor(record: Record, estimator: Any) -> None:
    read_search(record, estimator)
    shape = (estimator.n_samples_fit_,)
    estimator.n_neighbors_ = record.integer("k", 1, shape[0] - 1)
    estimator._k_distances = record.array("k_distances", "f", shape)
    if np.isnan(estimator._k_distances).any():
        record.refuse("k_distances", "free of NaN")
    estimator._reach = record.floats("mean_reach", shape)
    scores = record.floats("scores", shape)
    estimator.negative_outlier_factor_ = scores.astype(record.fields["scores"].dtype)
    estimator.offset_ = record.number("offset")


def write_medoids(estimator: Any) -> Fields:
    has_centers = estimator.cluster_centers_ is not None
    return (write_search(estimator) if has_centers else write_columns(estimator)) | {
        "medoids": estimator.medoid_indices_,
        "clusters": estimator.labels_,
        "inertia": float(min(estimator.inertia_, np.finfo(float).max)),
        "passes": estimator.n_iter_,
    }


def read_medoids(record: Record, estimator: Any) -> None:
    recipe = _read_recipe(record, estimator)
    centers = _read_rows(record) if record.has("distance") else None
    n_rows = len(record.array("clusters", "iu", (None,)))
    n_medoids, width = (None, n_rows) if centers is None else centers.shape
    medoids = record.positions("medoids", (n_medoids,), n_rows)
    estimator._set_medoids(medoids, centers, recipe, width)
    estimator.labels_ = record.positions("clusters", (n_rows,), len(medoids))
    estimator.inertia_ = record.number("inertia")
    estimator.n_iter_ = record.integer("passes", 0, 2**62)
    read_columns(record, estimator, width)


def _check_unchanged(estimator: Any) -> None:
    """Refuse settings that would load as another model than the one that was fitted."""
    fitted, now = estimator._searcher.recipe, estimator._recipe()
    same_weights = np.array_equal(fitted.feature_weights, now.feature_weights)
    learned_with = getattr(estimator, "_learned_with", {})
    changed = [name for name, was in learned_with.items() if repr(getattr(estimator, name)) != was]
    if not same_weights or (str(fitted.metric), fitted.missing) != (str(now.metric), now.missing):
        changed.append("distance")
    if changed:
        raise ValueError(
            f"The {changed[0]} of this {type(estimator).__name__} was changed after fit. "
            "Fit it again before saving it."
        )


def _read_recipe(record: Record, estimator: Any) -> Recipe:
    metric = read_metric(record.record("distance")) if record.has("distance") else "precomputed"
    recipe = estimator._recipe()
    if str(recipe.metric) != str(metric):
        raise Damaged(f"{record.where} was fitted with {metric}, but is set to {recipe.metric}")
    return replace(recipe, metric=metric)


def _write_rows(rows: Any) -> Any:
    if isinstance(rows, np.ndarray):
        return rows
    return {
        "width": rows.shape[1],
        "values": rows.data,
        "columns": rows.indices,
        "starts": rows.indptr,
    }


def _read_rows(record: Record) -> Any:
    if not isinstance(record.fields.get("rows"), dict):
        return record.array("rows", "f", (None, None))
    from scipy.sparse import csr_matrix

    sparse = record.record("rows")
    width = sparse.integer("width", 1, _WIDEST_SPARSE)
    starts = sparse.positions("starts", (None,), 2**62)
    if starts[0] != 0 or (np.diff(starts) < 0).any():
        sparse.refuse("starts", "ascending from 0")
    shape = (int(starts[-1]),)
    parts = sparse.array("values", "f", shape), sparse.positions("columns", shape, width), starts
    return csr_matrix(parts, shape=(len(starts) - 1, width), copy=True)
