"""Reading a target: classes to tell apart, or a quantity to predict."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearwise.arrays import as_rows, on_host

_MOST_EVIDENT_CLASSES = 20
_SORTED_QUICKLY = 500


@dataclass(frozen=True, eq=False)
class Target:
    """`values` holds class codes, or numbers to predict, in which case `classes` is None."""

    values: np.ndarray
    classes: np.ndarray | None

    @property
    def labels(self) -> np.ndarray | None:
        """The class codes, if there are classes."""
        return None if self.classes is None else self.values


def read_target(y: Any, n_rows: int, task: str = "auto") -> Target:
    """Check `y`. With `task="auto"`, numbers with many different values are a quantity."""
    if task not in ("auto", "classification", "regression"):
        raise ValueError(f"task={task!r} is not one of auto, classification and regression.")
    values = as_column(y, "y", n_rows)
    if task == "regression":
        try:
            numbers = values if values.dtype.kind in "biufcmM" else values.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"A regression predicts numbers, but the target holds text ({error}). "
                "Choose another target, or set task to classification."
            ) from None
        return Target(as_rows(numbers[:, None], "y")[:, 0].astype(np.float64), None)
    classes, codes = distinct_values(values, "y")
    is_categorical = str(getattr(y, "dtype", "")) == "category"
    if task == "auto" and not is_categorical and _is_quantity(classes, np.bincount(codes)):
        return read_target(values, n_rows, "regression")
    if len(classes) < 2:
        raise ValueError(
            f"Every row has the label {str(classes[0])!r}, so there is nothing to tell apart. "
            "Check that the target is the right column."
        )
    if len(classes) == n_rows:
        raise ValueError(
            f"Each of the {n_rows} rows has a label of its own, so none can be predicted from "
            "the others. Check that the target is the right column."
        )
    return Target(codes, classes)


def as_column(column: Any, name: str, n_rows: int) -> np.ndarray:
    """One value per row, with none missing."""
    values = np.asarray(on_host(column))
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape != (n_rows,):
        raise ValueError(
            f"{name} has shape {values.shape}, but X has {n_rows} rows. Give one value per row."
        )
    if isinstance(column, list | tuple) and values.dtype.kind == "U":
        values = np.array(column, dtype=object).reshape(-1)  # NumPy spells a NaN here as "nan".
    if np.ma.isMaskedArray(column):
        gaps = np.ma.getmaskarray(column).reshape(-1) | (values != values)
    elif hasattr(column, "isna"):
        gaps = np.asarray(column.isna()).reshape(-1)
    else:
        gaps = (values != values) | (values.dtype == object and np.equal(values, np.array(None)))
    if gaps.any():
        raise ValueError(
            f"{name} is missing in row {gaps.argmax()} ({gaps.sum()} of {n_rows} rows). "
            "Fill it in, or leave those rows out."
        )
    return np.array(values.tolist()) if values.dtype == object and _all_numbers(values) else values


def distinct_values(values: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The sorted distinct values, and each row's place among them."""
    if values.dtype.kind == "i" and len(values) > _SORTED_QUICKLY:
        low, high = int(values.min()), int(values.max())
        if high - low < len(values):  # Counting is many times quicker than sorting.
            offsets = np.subtract(values, low, dtype=np.int64)
            present = np.bincount(offsets) > 0
            distinct = (np.flatnonzero(present) + low).astype(values.dtype)
            return distinct, offsets if present.all() else (present.cumsum() - 1)[offsets]
    if values.dtype != object:
        return np.unique(values, return_inverse=True)
    try:  # Hashing Python objects is many times quicker than sorting them all.
        objects = sorted(set(values))
    except TypeError as error:
        raise TypeError(f"{name} mixes kinds of value ({error}). Use text or numbers.") from None
    place = {value: code for code, value in enumerate(objects)}
    codes = np.fromiter(map(place.__getitem__, values), np.int64, len(values))
    return np.fromiter(objects, object, len(objects)), codes


def _all_numbers(values: np.ndarray) -> bool:
    return all(isinstance(value, int | float | np.number) for value in values)


def _is_quantity(distinct: np.ndarray, counts: np.ndarray) -> bool:
    if distinct.dtype.kind not in "iuf":
        return False
    if len(distinct) <= _MOST_EVIDENT_CLASSES:
        return bool(counts.mean() < 2 and len(distinct) > 2)
    # Numbered classes run from 0 or 1 without a break, and lack a quantity's thin tails.
    numbered = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    return not (numbered and counts.min() >= max(2, counts.mean() / 5))
