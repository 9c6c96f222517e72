"""Users' rows as checked arrays."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nearwise.threads import run_tasks, thread_count

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]

LARGEST = 1e150  # Its square, summed over any real number of features, fits in a float64.
_PIECE = 1 << 16  # values that stay in cache from their copy to their check
_TASK = 1 << 21
_FEW = 10_000  # values, up to which OpenBLAS starts no threads for a dot product
_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
LIMITS = {_SINGLE: float(np.finfo(_SINGLE).max), _DOUBLE: LARGEST}


def aligned_empty(size: int) -> NDArray[np.uint8]:
    """Bytes, of any value, that start on a cache line, so that no vector spans an extra one."""
    raw = np.empty(size + 64, np.uint8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(raw.data)) % 64
    return raw[start : start + size]


def column_names(X: Any) -> list[str] | None:
    """A frame's column names, if they are all text."""
    if not hasattr(X, "columns"):
        return None
    names = list(X.columns)
    return names if names and all(isinstance(name, str) for name in names) else None


def check_same_columns(X: Any, name: str, expected: list[str] | None) -> None:
    """Refuse a frame whose columns are not the `expected` ones, where both have names."""
    if not expected:
        return
    for position, (found, wanted) in enumerate(zip(column_names(X) or (), expected, strict=False)):
        if found != wanted:
            raise ValueError(
                f"Column {position} of {name} is {found!r}, but in the rows that it is compared "
                f"with it is {wanted!r}. Give both the same columns, in the same order."
            )


def check_columns(rows: Any, n_features: int, name: str = "X") -> None:
    if rows.shape[1] != n_features:
        raise ValueError(
            f"{name} has {rows.shape[1]} features, but the rows that it is compared with have "
            f"{n_features}. Give both the same columns."
        )


def on_host(X: Any) -> Any:
    """A PyTorch tensor or a CuPy array as a NumPy array, and anything else as it is."""
    if hasattr(type(X), "__torch_function__"):
        is_narrow = X.is_floating_point() and X.element_size() < 4  # NumPy has no bfloat16.
        return (X.float() if is_narrow else X).numpy(force=True)
    if hasattr(type(X), "__cuda_array_interface__") and hasattr(X, "get"):
        return X.get()
    return X


def as_rows(
    X: Any, name: str = "X", *, allow_nan: bool = False, copy: bool = False, n_jobs: int | None = 1
) -> Floats:
    """`X` as a C-ordered table of float64, or of float32 if it is that already.

    Without `copy`, the result may be `X` itself. Errors speak of `X` as `name`.
    """
    values = _as_numbers(X, name)
    rows = values if not copy and _is_ready(values) else _room_for(values)
    if rows is values and rows.size <= _FEW and _are_plainly_small(rows):
        return rows
    step = max(1, (_TASK if rows is values else _PIECE) // rows.shape[1])

    def task(starts: range) -> None:
        for start in starts:
            piece = rows[start : start + step]
            if rows is not values:
                piece[...] = values[start : start + step]
            if (at := first_refused(piece.reshape(-1), allow_nan)) is not None:
                row, column = divmod(at, rows.shape[1])
                place = _place(X, start + row, column)
                raise ValueError(describe_refusal(piece[row, column], name, place))

    starts, n_tasks = range(0, len(rows), step), rows.size // _TASK
    if n_tasks < 2:
        task(starts)
    else:
        size = -(-len(starts) // n_tasks)
        tasks = [starts[i : i + size] for i in range(0, len(starts), size)]
        run_tasks(task, tasks, thread_count(n_jobs))
    return rows


def as_unchecked_rows(X: Any, name: str, allow_nan: bool) -> Floats:
    """`as_rows`, but rows that need no conversion are not read: the caller checks their values."""
    is_ready = type(X) is np.ndarray and X.ndim == 2 and X.shape[1] and _is_ready(X)
    return X if is_ready else as_rows(X, name, allow_nan=allow_nan)


def as_row(x: Any, name: str, *, allow_nan: bool = False) -> Floats:
    """One vector, as a table of one row."""
    if type(x) is np.ndarray and x.ndim == 1:
        return as_rows(x[None], name, allow_nan=allow_nan)
    x = on_host(x)
    if np.ndim(x) > 1 and np.shape(x)[0] != 1:
        raise ValueError(f"{name} must be one row, but its shape is {np.shape(x)}. See cdist.")
    table = x if np.ndim(x) > 1 else np.asanyarray(x).reshape(1, -1)
    return as_rows(table, name, allow_nan=allow_nan)


def _is_ready(values: NDArray[Any]) -> bool:
    flags = values.flags
    return values.dtype in LIMITS and flags.c_contiguous and flags.aligned


def _room_for(values: NDArray[Any]) -> Floats:
    dtype = _SINGLE if values.dtype.kind == "f" and values.itemsize == 4 else _DOUBLE
    return np.ndarray(values.shape, dtype, aligned_empty(values.size * dtype.itemsize))


def _are_plainly_small(values: Floats) -> bool:
    """A sum of squares clears most values in one pass. NaN fails it."""
    if values.size <= _FEW:
        squares = np.vdot(values, values)
    else:
        split = values.size - values.size % _FEW
        whole, rest = values[:split].reshape(-1, _FEW), values[split:]
        with np.errstate(over="ignore", invalid="ignore"):
            squares = np.vecdot(whole, whole).sum() + np.vdot(rest, rest)
    return bool(squares < LIMITS[values.dtype])


def first_refused(values: Floats, allow_nan: bool) -> int | None:
    """The position, in a vector, of the first value that is NaN, infinite or too large."""
    limit = LIMITS[values.dtype]
    if _are_plainly_small(values):
        return None
    bad = np.abs(values) > limit if allow_nan else ~(np.abs(values) <= limit)
    return int(bad.argmax()) if bad.any() else None


def _as_numbers(X: Any, name: str) -> NDArray[Any]:
    if type(X) is np.ndarray and X.ndim == 2 and X.shape[1] and X.dtype in LIMITS:
        return X
    X = on_host(X)
    if hasattr(X, "tocsr"):
        raise TypeError(f"{name} is sparse, but dense rows are needed here. Use {name}.toarray().")
    try:
        values = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"The rows of {name} are not all the same length.") from error
    if values.ndim != 2:
        raise ValueError(
            f"Expected 2D array (rows by features) for {name}, but its shape is {values.shape}. "
            "Reshape your data with reshape(1, -1) for one row or reshape(-1, 1) for one feature."
        )
    if values.shape[1] == 0:
        raise ValueError(
            f"{name} has 0 feature(s) (shape={values.shape}) while a minimum of 1 is required."
        )
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} holds complex numbers.")
    if values.dtype.kind in "mMV":
        raise ValueError(f"{name} holds values of type {values.dtype}. Turn them into numbers.")
    if values.dtype.kind not in "biuf":
        values = _from_objects(X, values, name)
    if np.ma.is_masked(X) and isinstance(X, np.ma.MaskedArray):
        values = np.where(np.ma.getmaskarray(X), np.nan, values)
    return values


def _from_objects(X: Any, values: NDArray[Any], name: str) -> Floats:
    if hasattr(X, "isna"):  # pandas's own missing value is not a number to NumPy
        values = np.where(np.asarray(X.isna()), np.nan, values)
    try:
        return values.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        for (row, column), value in np.ndenumerate(values.astype(object)):
            try:
                np.float64(value).item()
            except (TypeError, ValueError, OverflowError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(
                    f"{name} holds {value!r:.40} at {_place(X, row, column)}, which is not a "
                    f"number ({error}). TableEncoder turns categories into numbers."
                ) from None
        raise


def _place(X: Any, row: int, column: int) -> str:
    names = column_names(X)
    return f"row {row}, column {repr(names[column]) if names else column}"


def describe_refusal(value: float, name: str, place: str) -> str:
    if np.isnan(value):
        return (
            f"{name} contains NaN at {place}. Fill the gaps (TableEncoder does), "
            'or, where missing="skip" is an option, have each distance leave them out.'
        )
    if np.isinf(value):
        return f"{name} contains infinity at {place}. Replace it, or drop that row."
    return f"{name} contains {value:g} at {place}, above the limit of {LARGEST:g}. Rescale it."
