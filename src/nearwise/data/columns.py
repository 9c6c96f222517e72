"""One form for a column, whether it came from a file, pandas, Polars or an array."""

import numbers
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from typing import Any, Literal, Self

import numpy as np

from nearwise.data.wording import listed, quoted, suggestion

# "number" and "category" are settled: such a column is a feature whatever it is called.
# "whole" (integers) and "text" may yet turn out to be identifiers.
Kind = Literal["number", "whole", "text", "category", "date"]

_ZERO_FRACTION = re.compile(r"^(-?\d+)\.0+$")


@dataclass(frozen=True, eq=False)
class Column:
    """Floats with NaN for gaps. If there are `levels`, the floats are positions in that list."""

    name: str
    kind: Kind
    values: np.ndarray
    levels: list[str] | None = None

    @property
    def present(self) -> np.ndarray:
        """The values that are not gaps."""
        return self.values[~np.isnan(self.values)]

    @property
    def is_empty(self) -> bool:
        """Whether every value is a gap. The first value usually settles it."""
        return bool(np.isnan(self.values[:1]).all() and np.isnan(self.values).all())

    def looked_up(self, by_level: Any, gap: Any = np.nan) -> np.ndarray:
        """For each row, the entry of `by_level` for its level, or `gap`."""
        codes = np.nan_to_num(self.values, nan=-1).astype(np.intp)
        return np.append(by_level, gap)[codes]

    def respelled(self, spellings: Iterable[str]) -> Self:
        """With a new spelling for each level. Equal ones merge, and empty ones become gaps."""
        codes: dict[str, int] = {}
        by_level = [codes.setdefault(text, len(codes)) if text else np.nan for text in spellings]
        return replace(self, values=self.looked_up(by_level), levels=list(codes))

    def as_category(self) -> Self:
        """As a category, in which the number 1 and the texts "1" and "1.0" are the same value."""
        column = self
        if self.levels is None:
            distinct, codes = np.unique(self.values, return_inverse=True)
            column = replace(self, values=codes.astype(float), levels=list(map(_spell, distinct)))
        spellings = (composed(_ZERO_FRACTION.sub(r"\1", text)) for text in column.levels or [])
        return replace(column.respelled(spellings), kind="category")

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows, without the levels that none of them has."""
        column = replace(self, values=self.values[rows])
        if self.levels is None:
            return column
        used = np.bincount(column.present.astype(np.intp), minlength=len(self.levels)) > 0
        if used.all():
            return column
        return column.respelled(t if u else "" for t, u in zip(self.levels, used, strict=True))


@dataclass(frozen=True, eq=False)
class Places:
    """Names a row in a message: by its line if it came from a file, otherwise by its position."""

    source: str | None = None
    lines: np.ndarray | None = None
    unit: str = "line"

    def row(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"{self.unit} {self.lines[row]}"

    def cell(self, row: int, column: Column) -> str:
        return f"{self.source or 'X'}, {self.row(row)}, column {quoted(column.name)}"

    def fix(self, in_file: str, in_frame: str) -> str:
        """Whichever advice applies: a file has options, and a frame can be changed."""
        return in_frame if self.source is None else in_file

    def take(self, rows: np.ndarray) -> Self:
        return self if self.lines is None else replace(self, lines=self.lines[rows])


def library_of(X: Any) -> str | None:
    """'pandas' or 'polars' if `X` is one of their frames."""
    for kind in type(X).__mro__:
        package = kind.__module__.partition(".")[0]
        if kind.__name__ == "DataFrame" and package in ("pandas", "polars"):
            return package
    return None


def names_of(X: Any) -> list[str]:
    """The column names of a frame or of a two-dimensional array."""
    if library_of(X) is None:
        return [f"x{j}" for j in range(X.shape[1])]
    names = [str(name) for name in X.columns]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"X has two columns named {quoted(repeated[0])}. Rename one of them.")
    return names


def columns_of(X: Any, positions: Iterable[int] | None = None) -> list[Column]:
    """The columns of a frame or of a two-dimensional array: all, or those at `positions`."""
    names = names_of(X)
    readers: dict[str | None, Callable[[int], Column]] = {
        "polars": lambda j: polars_column(X.to_series(j)),
        "pandas": lambda j: _pandas_column(names[j], X.iloc[:, j]),
        None: lambda j: array_column(names[j], X[:, j]),
    }
    read = readers[library_of(X)]
    return [read(j) for j in (range(len(names)) if positions is None else positions)]


def polars_column(series: Any) -> Column:
    """A Polars series as a column."""
    import polars as pl

    name, dtype = series.name, series.dtype
    if isinstance(dtype, pl.Float64):  # A cast, even to the same type, starts a whole query.
        return Column(name, "number", series.to_numpy())
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        kind: Kind = "whole" if dtype.is_integer() else "number"
        return Column(name, kind, series.cast(pl.Float64).to_numpy())
    if dtype.is_temporal():
        return Column(name, "date", series.to_physical().cast(pl.Float64).to_numpy())
    if dtype not in (pl.String, pl.Categorical, pl.Enum):
        return array_column(name, np.fromiter(series.to_list(), object, len(series)))
    kind = "text" if dtype == pl.String else "category"
    if dtype == pl.Enum:
        distinct = dtype.categories
    else:
        series = series.cast(pl.String)
        distinct = series.drop_nulls().unique(maintain_order=True)
    if dtype != pl.Enum and len(distinct) == len(series):
        codes = np.arange(len(series), dtype=float)  # An identifier needs no look-up.
    else:
        codes = series.cast(pl.Enum(distinct)).to_physical().cast(pl.Float64).to_numpy()
    levels = distinct.to_list()
    column, tidy = Column(name, kind, codes, levels), [level.strip() for level in levels]
    return column if tidy == levels and all(levels) else column.respelled(tidy)


def _pandas_column(name: str, series: Any) -> Column:
    letter = series.dtype.kind
    if letter in "biuf":
        kind: Kind = "whole" if letter in "iu" else "number"
        return Column(name, kind, series.to_numpy(dtype=float, na_value=np.nan))
    settled = series.dtype.name == "category"
    try:
        codes, distinct = series.factorize()
    except TypeError:  # Cells that cannot be hashed, such as lists.
        return array_column(name, series.to_numpy())
    column = array_column(name, np.asarray(distinct, dtype=object))
    column = replace(column, values=np.append(column.values, np.nan)[codes])
    return column.as_category() if settled else column


def array_column(name: str, cells: np.ndarray) -> Column:
    """A one-dimensional array of any type as a column."""
    if cells.dtype.kind in "biuf":
        return Column(name, "number", cells.astype(float))
    if cells.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {quoted(name)}.")
    items = cells.tolist()
    if cells.dtype.kind == "O" and all(c is None or isinstance(c, numbers.Real) for c in items):
        return Column(name, "number", cells.astype(float))
    dated = cells.dtype.kind in "mM" or any(isinstance(c, date | time | timedelta) for c in items)
    every_cell = Column(name, "date" if dated else "text", np.arange(len(items), dtype=float))
    return every_cell.respelled(map(_spell, items))


def _spell(cell: Any) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else str(int(cell) if cell.is_integer() else float(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    return "" if cell is None else str(cell).strip()


def composed(text: str) -> str:
    """Text in which an accented letter has one spelling, whichever system wrote it."""
    return unicodedata.normalize("NFC", text)


def fold(name: str) -> str:
    """A name without its letter case or spare spaces."""
    return composed(" ".join(name.split())).casefold()


def loosely(value: str) -> str:
    """A label without what typists vary: case, spare spaces, letter width and a full stop."""
    return fold(unicodedata.normalize("NFKC", value)).removesuffix(".")


def find_columns(wanted: str | Iterable[str] | None, names: Sequence[str], use: str) -> list[str]:
    """The names that the user means: regardless of case and spaces, or by position from 1."""
    if wanted is None:
        return []
    exact = set(names)
    folded: dict[str, list[str]] = {}
    for name in names:
        folded.setdefault(fold(name), []).append(name)
    found = []
    for given in map(str, [wanted] if isinstance(wanted, str | int) else wanted):
        matches = [given.strip()] if given.strip() in exact else folded.get(fold(given), [])
        if not matches and given.isdecimal() and 1 <= int(given) <= len(names):
            matches = [names[int(given) - 1]]
        if not matches and "," in given:
            found += find_columns(given.split(","), names, use)
            continue
        if len(matches) > 1:
            raise ValueError(
                f"{use} {quoted(given)} could be {' or '.join(map(quoted, matches))}. "
                "Spell it exactly."
            )
        if not matches:
            raise ValueError(
                f"{use}: there is no column {quoted(given)}.{suggestion(given, names)} "
                f"The columns are {listed(map(quoted, names), 20)}."
            )
        found += matches
    return found
