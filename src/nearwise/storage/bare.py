"""The two kinds of model that `nearwise fit` writes, without their scikit-learn classes.

Importing scikit-learn takes longer than all the rest of a small prediction. Opened this way, they
take only rows that `read_new_rows` has read, and give the same answers as the loaded estimators.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearwise.arrays import as_rows
from nearwise.data.encoding import Encoding
from nearwise.data.scaling import Scaling
from nearwise.estimators.explanation import Evidence, ExplainMixin
from nearwise.estimators.explanation.origins import before_encoding, before_scaling
from nearwise.estimators.tuning.blend import Blend
from nearwise.estimators.weighting import weigh
from nearwise.search import Index
from nearwise.storage.blends import read_blend, write_blend
from nearwise.storage.kinds import steps_of
from nearwise.storage.record import Record
from nearwise.storage.transformers import read_encoding, read_scaling, write_encoding
from nearwise.storage.values import Fields, columns_fields, read_metric, write_settings

_PLAIN_SETTINGS: dict[str, Any] = {
    "weights": "uniform",
    "feature_weights": None,
    "missing": "raise",
}


def write_bare(settings: Fields, blend: Blend, encoding: Encoding | None) -> Fields:
    """The stored form of a `KNeighborsClassifierCV` whose encoder, if any, uses every column."""
    columns, encoder = columns_fields(blend.rows.shape[1], None), None
    if encoding is not None:
        columns = columns_fields(len(encoding.names), encoding.names)
        encoder = {"kind": "table_encoder", "settings": {}, **columns}
        encoder |= write_encoding(encoding, range(len(encoding.names)), {})
    head = {"kind": "tuned_classifier", "settings": write_settings("The classifier", settings)}
    return head | columns | write_blend(blend, encoder)


def read_bare(record: Record, device: str, n_jobs: int | None) -> "_Bare | None":
    """The stored model, or None if it needs its scikit-learn class."""
    steps = steps_of(record)
    kinds = [step.text("kind") for step in steps]
    if kinds == ["tuned_classifier"]:
        blend, encoding = read_blend(steps[0])
        return BareClassifier(encoding, blend.rows.shape[1], n_jobs, blend, device)
    if kinds not in (["scaler", "k_regressor"], ["table_encoder", "scaler", "k_regressor"]):
        return None
    *encoder, scaler, last = steps
    settings = last.record("settings")
    is_plain = all(np.array_equal(settings.fields.get(n, v), v) for n, v in _PLAIN_SETTINGS.items())
    is_plain &= not last.has("sample_weight") and not scaler.has("feature_names")
    has_one_output = getattr(last.fields.get("targets"), "ndim", None) == 1
    if not (is_plain and has_one_output and last.has("distance")):
        return None
    scaling = read_scaling(scaler)
    rows = last.array("rows", "f", (None, len(scaling.center)))
    return BareRegressor(
        read_encoding(encoder[0]) if encoder else None,
        rows.shape[1],
        n_jobs,
        scaling,
        Index(rows, read_metric(last.record("distance")), device=device, copy=False),
        last.floats("targets", (len(rows),)),
        settings.integer("n_neighbors", 1, len(rows)),
    )


@dataclass(frozen=True, eq=False)
class _Bare(ExplainMixin):
    encoding: Encoding | None
    width: int
    n_jobs: int | None

    def _rows(self, X: Any) -> np.ndarray:
        rows = as_rows(X if self.encoding is None else self.encoding.apply(X))
        if rows.shape[1] != self.width:
            raise ValueError(f"The rows have {rows.shape[1]} features; the model has {self.width}.")
        return rows


@dataclass(frozen=True, eq=False)
class BareClassifier(_Bare):
    """A `KNeighborsClassifierCV`."""

    blend: Blend
    device: str

    @property
    def classes_(self) -> np.ndarray:
        return self.blend.classes

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.blend.proba(self._rows(X), self.device, self.n_jobs)

    def _evidence(self, X: Any) -> Evidence:
        return self.blend.evidence(self._rows(X), X, self.encoding, self.device, self.n_jobs)


@dataclass(frozen=True, eq=False)
class BareRegressor(_Bare):
    """A pipeline of perhaps an encoder, a scaler, and a `KNeighborsRegressor` with equal votes."""

    scaling: Scaling
    index: Index
    targets: np.ndarray
    k: int

    def predict(self, X: Any) -> np.ndarray:
        return self._vote(self.scaling.apply(self._rows(X)))[0]

    def _vote(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ballots = weigh("uniform", *self.index.nearest(queries, self.k, n_jobs=self.n_jobs))
        return ballots.means(self.targets), ballots.indices

    def _evidence(self, X: Any) -> Evidence:
        rows = self._rows(X)
        queries = self.scaling.apply(rows)
        (prediction,), neighbors = self._vote(queries)
        evidence = Evidence(
            index=self.index,
            query=queries[0],
            neighbors=neighbors,
            votes=np.ones(self.k),
            targets=self.targets,
            prediction=prediction,
        )
        evidence = before_scaling(evidence, self.scaling, rows[0], None)
        return evidence if self.encoding is None else before_encoding(evidence, self.encoding, X)
