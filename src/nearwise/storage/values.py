"""How labels, distances and estimators' settings are written as JSON and arrays."""

import math
from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from nearwise.metrics import Metric, get_metric
from nearwise.storage.archive import Damaged
from nearwise.storage.record import Record

Fields = dict[str, Any]

_TIME_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns")
_TIME_TYPES = [f"{kind}64[{unit}]" for kind in ("datetime", "timedelta") for unit in _TIME_UNITS]
_MOST_CHARACTERS = 1 << 28  # NumPy pads every text to the length of the longest.
_DEEPEST_SETTING = 8
_LONGEST_RANGE = 10**7


def write_labels(labels: np.ndarray) -> Fields:
    """A one-dimensional array of labels, with its type."""
    if labels.dtype.kind in "biuf":
        return {"type": "numbers", "values": labels}
    if labels.dtype.kind in "mM":
        return {"type": labels.dtype.name, "values": labels.astype(np.int64)}
    if labels.dtype.kind == "S":
        return {"type": "bytes", "values": [label.decode("latin-1") for label in labels.tolist()]}
    values = [label.item() if isinstance(label, np.generic) else label for label in labels.tolist()]
    for label in values:
        if not isinstance(label, str | int | float):
            raise TypeError(
                f"The label {label!r} is a {type(label).__name__}, which a model file cannot hold. "
                "Fit on labels that are text or numbers."
            )
    return {"type": "text" if labels.dtype.kind == "U" else "objects", "values": values}


def read_labels(record: Record) -> np.ndarray:
    kind = record.text("type", ["numbers", "text", "objects", "bytes", *_TIME_TYPES])
    if kind == "numbers":
        return np.array(record.array("values", "biuf", (None,)))
    if kind in _TIME_TYPES:
        return record.array("values", "iu", (None,)).astype(np.int64).view(kind)
    values = record.items("values") if kind == "objects" else record.texts("values")
    if not values or not all(isinstance(value, str | int | float) for value in values):
        record.refuse("values", "a list of labels")
    if kind == "objects":
        return np.array(values, dtype=object)
    if len(values) * max(map(len, values)) > _MOST_CHARACTERS:
        record.refuse("values", "shorter")
    return np.array(values if kind == "text" else [value.encode("latin-1") for value in values])


def write_metric(metric: Metric) -> Fields:
    return {"spelling": str(metric), "learned": metric.learned}


def read_metric(record: Record) -> Metric:
    spelling = record.text("spelling")
    try:
        metric = get_metric(spelling)
    except ValueError as error:
        raise UnknownDistance(f"uses the distance {spelling[:100]!r}. {error}") from error
    if not record.has("learned"):
        return metric
    # A distance checks the lengths, but compiled code for other dimensions would fail to compile.
    like = metric.learn(np.eye(2)).learned if metric.definition.is_built_in else None
    n_sides = getattr(record.fields["learned"] if like is None else like, "ndim", 1)
    return metric.with_learned(record.floats("learned", (None,) * n_sides))


class UnknownDistance(ValueError):
    """A sound model may name a user's own distance that is not defined yet."""


def write_settings(owner: str, params: Mapping[str, Any], fit_only: Collection[str] = ()) -> Fields:
    """The constructor's arguments.

    Those in `fit_only` play no part in predictions, so one that is not data, such as a splitter,
    is written as its description instead of stopping the save.
    """
    settings = {}
    for name, value in params.items():
        try:
            settings[name] = _written(value)
        except TypeError:
            if name not in fit_only:
                raise TypeError(_not_data(owner, name, value)) from None
            settings[name] = " ".join(f"{value!r:.200}".split())
    return settings


def _not_data(owner: str, name: str, value: Any) -> str:
    fix = "Use text, numbers or arrays instead."
    if name.startswith("metric") and callable(value):
        fix = "Define the distance with @nearwise.summed, and it is saved by its name."
    described = getattr(value, "__name__", None) or f"{value!r:.60}"
    return f"{owner} cannot be saved with {name}={described}: a model file holds no code. {fix}"


def _written(value: Any) -> Any:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        number = float(value)
        return number if math.isfinite(number) else {"type": "float", "value": str(number)}
    if isinstance(value, Metric):
        return {"type": "distance", **write_metric(value)}
    if isinstance(value, range) and len(value) <= _LONGEST_RANGE:
        return {"type": "range", "items": [value.start, value.stop, value.step]}
    if isinstance(value, list):
        return [_written(item) for item in value]
    if isinstance(value, tuple):
        return {"type": "tuple", "items": _written(list(value))}
    if isinstance(value, Mapping):
        return {"type": "mapping", "items": [_written(list(pair)) for pair in value.items()]}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return array if array.dtype.kind in "biuf" else _written(array.tolist())
    raise TypeError(value)


def read_settings(record: Record) -> Fields:
    """The constructor's arguments."""
    settings = record.record("settings")
    return {name: _read(v, f"{settings.where}.{name}") for name, v in settings.fields.items()}


def _read(value: Any, where: str, depth: int = 0) -> Any:
    if depth > _DEEPEST_SETTING:
        raise Damaged(f"{where} is nested too deeply")
    if isinstance(value, list):
        return [_read(item, where, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    record = Record(value, where)
    kind = record.text("type", ["float", "distance", "range", "tuple", "mapping"])
    if kind == "float":
        return float(record.text("value", ["inf", "-inf", "nan"]))
    if kind == "distance":
        return read_metric(record)
    items = _read(record.items("items"), where, depth)
    if kind != "range":
        return tuple(items) if kind == "tuple" else dict(items)
    if range(*items)[_LONGEST_RANGE:]:
        record.refuse("items", "a shorter range")
    return range(*items)


def write_columns(estimator: Any) -> Fields:
    """How many columns the estimator takes, and their names if it knows them."""
    names = getattr(estimator, "feature_names_in_", None)
    return columns_fields(estimator.n_features_in_, None if names is None else names.tolist())


def columns_fields(width: int, names: list[str] | None) -> Fields:
    return {"n_features": width, "feature_names": names}


def read_columns(record: Record, estimator: Any, width: int) -> None:
    """Give `estimator` its columns, of which the rest of the model implies `width`."""
    estimator.n_features_in_ = record.integer("n_features", width, width)
    if record.has("feature_names"):
        estimator.feature_names_in_ = np.array(record.texts("feature_names", width), dtype=object)
