"""Every kind of stored model, and the public class that it loads as."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import nearwise
from nearwise.storage.record import Record
from nearwise.storage.values import Fields, read_settings, write_settings

PIPELINE = "pipeline"


@dataclass(frozen=True)
class Kind:
    """`module` has `write_<form>(estimator)` and `read_<form>(record, estimator)`."""

    public_name: str
    module: str
    form: str

    def function(self, verb: str) -> Any:
        return getattr(import_module(f"{__package__}.{self.module}"), f"{verb}_{self.form}")


# The keys are written in files, so they never change. Nothing is imported by a name from a file.
KINDS = {
    "scaler": Kind("Scaler", "transformers", "scaler"),
    "table_encoder": Kind("TableEncoder", "transformers", "encoder"),
    "nearest_neighbors": Kind("NearestNeighbors", "searches", "search"),
    "k_transformer": Kind("KNeighborsTransformer", "searches", "search"),
    "radius_transformer": Kind("RadiusNeighborsTransformer", "searches", "search"),
    "k_classifier": Kind("KNeighborsClassifier", "searches", "classifier"),
    "radius_classifier": Kind("RadiusNeighborsClassifier", "searches", "classifier"),
    "ensemble_classifier": Kind("EnsembleNeighborsClassifier", "searches", "classifier"),
    "inverted_index_classifier": Kind("InvertedIndexClassifier", "searches", "classifier"),
    "k_regressor": Kind("KNeighborsRegressor", "searches", "regressor"),
    "radius_regressor": Kind("RadiusNeighborsRegressor", "searches", "regressor"),
    "outlier_factor": Kind("LocalOutlierFactor", "searches", "outlier_factor"),
    "k_medoids": Kind("KMedoids", "searches", "medoids"),
    "tuned_classifier": Kind("KNeighborsClassifierCV", "blends", "tuned"),
}
_KIND_OF = {kind.public_name: name for name, kind in KINDS.items()}
_FIT_ONLY = ("cv", "random_state")


def write_model(model: Any, role: str = "") -> Fields:
    """The stored form of a fitted estimator or pipeline. Errors add `role` to its name."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import check_is_fitted

    if type(model) is Pipeline:
        return {"kind": PIPELINE, "steps": [_write_step(*step) for step in model.steps]}
    name = type(model).__name__
    if name not in _KIND_OF or type(model) is not getattr(nearwise, name):
        fix = "Replace it (nearwise has Scaler and TableEncoder)"
        if hasattr(model, "best_estimator_"):
            fix = "Save its best_estimator_"
        raise TypeError(
            f"{type(model).__module__}.{name}{role} cannot be saved: a model file holds only "
            f"nearwise's own estimators, alone or in a Pipeline. {fix}, or use joblib, whose files "
            "run code when they are loaded."
        )
    check_is_fitted(model, msg=f"%(name)s{role.replace('%', '%%')} is not fitted. Call fit first.")
    kind = _KIND_OF[name]
    fields = {
        "kind": kind,
        "settings": write_settings(name, model.get_params(deep=False), _FIT_ONLY),
    }
    # Set by `set_output`, which decides whether the next step of a pipeline sees column names.
    if output := getattr(model, "_sklearn_output_config", {}).get("transform"):
        fields["output"] = output
    return fields | KINDS[kind].function("write")(model)


def _write_step(name: str, step: Any) -> Fields:
    skipped = step is None or isinstance(step, str)
    return {"name": name, "model": None if skipped else write_model(step, f" (step {name!r})")}


def read_model(record: Record, changes: Fields) -> Any:
    """The fitted estimator or pipeline, with `changes` to those settings that it has."""
    name = record.text("kind", [*KINDS, PIPELINE])
    if name == PIPELINE:
        from sklearn.pipeline import Pipeline

        return Pipeline([_read_step(step, changes) for step in record.records("steps")])
    estimator = getattr(nearwise, KINDS[name].public_name)()
    known, settings = estimator.get_params(deep=False), read_settings(record)
    if unknown := settings.keys() - known.keys():
        record.record("settings").refuse(min(unknown), "absent")
    vars(estimator).update(settings | {key: changes[key] for key in changes.keys() & known.keys()})
    KINDS[name].function("read")(record, estimator)
    if record.has("output"):
        estimator.set_output(transform=record.text("output", ["default", "pandas", "polars"]))
    return estimator


def _read_step(step: Record, changes: Fields) -> tuple[str, Any]:
    model = read_model(step.record("model"), changes) if step.has("model") else "passthrough"
    return step.text("name"), model


def steps_of(record: Record) -> list[Record]:
    """The estimators of a stored model in order, with pipelines taken apart."""
    if record.fields.get("kind") != PIPELINE:
        return [record]
    present = [step.record("model") for step in record.records("steps") if step.has("model")]
    if not present:
        record.refuse("steps", "at least one estimator")
    return [estimator for step in present for estimator in steps_of(step)]
