"""Which cells are numbers, which are gaps, and whether a comma marks decimals or thousands."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from nearwise.arrays import LARGEST, first_refused
from nearwise.data.columns import Column, Places
from nearwise.data.wording import quoted

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "?", "null", "none", "missing"}
    | {"-", "--", "–", "—", ".", "\\n"}
)

_SAMPLE = 500
_LONGEST_NUMBER = 500
_CURRENCY = "$€£¥₹"
_PLAIN_SIGNS = str.maketrans("−－’．，\xa0\u202f\u2009０１２３４５６７８９", "--'.,   0123456789")


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:{thousands}\d{{2,3}})*{thousands}\d{{3}}"
    digits = rf"(?:\d+|{grouped})(?:{decimal}\d*)?|{decimal}\d+"
    fortran = rf"\d*{decimal}\d+d[+-]\d\d"
    return re.compile(rf"[+-]?(?:(?:{digits})(?:e[+-]?\d+)?|{fortran}|inf|infinity)", re.I | re.A)


_PATTERNS = {".": _pattern(r"\.", "[, ']"), ",": _pattern(",", "[. ']")}
_TO_PYTHON = {".": str.maketrans("dD", "ee", ", '"), ",": str.maketrans(",dD", ".ee", ". '")}
_DRESSED = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-]?)[{_CURRENCY}]? ?(?P<digits>[+-]?[\d.,][\d.,' ]{{0,40}}?) ?"
    rf"(?P<unit>[%{_CURRENCY}]?)(?(open)\)|(?P<debit>-)?)"
)


def number(cell: str, mark: str) -> float | None:
    """The value of `cell` if `mark` is the decimal mark, or None if it is then no number."""
    if len(cell) > _LONGEST_NUMBER:
        return None
    pattern = _PATTERNS[mark]
    if pattern.fullmatch(cell):
        return float(cell.translate(_TO_PYTHON[mark]))
    bare, power = cell.translate(_PLAIN_SIGNS), ""
    if dressed := _DRESSED.fullmatch(bare):
        bare = (
            ("-" if dressed["open"] or dressed["debit"] else "")
            + dressed["sign"]
            + dressed["digits"]
        )
        power = "e-2" if dressed["unit"] == "%" else ""
    return float(bare.translate(_TO_PYTHON[mark]) + power) if pattern.fullmatch(bare) else None


def is_number(cell: str) -> bool:
    """Whether `cell` is a number with either decimal mark."""
    if len(cell) <= _LONGEST_NUMBER and _PATTERNS["."].fullmatch(cell):
        return True
    return number(cell, ".") is not None or number(cell, ",") is not None


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell needs: 0,5 needs a comma, and 1,234 needs neither."""
    shown: set[str] = set()
    for cell in cells:
        marks = cell.count(".") + cell.count(",")
        # A cell whose only mark is one already shown can add nothing.
        if marks > 1 or (marks and ("." if "." in cell else ",") not in shown):
            fitting = [mark for mark in ".," if number(cell, mark) is not None]
            if len(fitting) == 1:
                shown.add(fitting[0])
    return shown


@dataclass(frozen=True)
class Notation:
    """How a table writes its numbers.

    `decimal` is the mark that the user gave. `usual` is the one that the table shows, and settles
    a column that shows none. `missing` holds the spellings of a gap, without case.
    """

    decimal: str | None = None
    usual: str | None = None
    missing: frozenset[str] = MISSING

    def is_gap(self, cell: str) -> bool:
        return cell.casefold() in self.missing

    def sample(self, column: Column) -> list[str]:
        """Cells from all along a text column, without its gaps."""
        present, levels = column.present, column.levels or []
        spread = np.linspace(0, len(present) - 1, min(len(present), _SAMPLE)).astype(int)
        cells = [levels[int(code)] for code in present[spread]]
        return [cell for cell in cells if not self.is_gap(cell)]

    def holds_numbers(self, column: Column, share: float = 0.5) -> bool:
        """Whether at least `share` of the cells of a text column, gaps apart, are numbers."""
        cells = self.sample(column) or [c for c in column.levels or [] if not self.is_gap(c)]
        return sum(map(is_number, cells)) >= share * len(cells)

    def read(self, column: Column, places: Places, fix: str | None = None) -> Column:
        """`column` as numbers. A cell that is neither a number nor a gap is an error."""
        if column.levels is not None:
            cells = ["" if self.is_gap(level) else level for level in column.levels]
            mark = self.decimal or self._mark(cells, column, places)
            values = [number(cell, mark) if cell else np.nan for cell in cells]
            strays = np.array([value is None for value in values], dtype=bool)
            if strays.any() and (rows := column.looked_up(strays, False)).any():
                raise _stray(column, int(rows.argmax()), mark, places, fix)
            _check_one_currency(cells, column, places)
            column = Column(column.name, "number", column.looked_up(np.array(values, dtype=float)))
        column = self.without_sentinels(column)
        check_magnitudes(column, places)
        return column

    def without_sentinels(self, column: Column) -> Column:
        """With the user's own spellings of a gap, such as -999, turned into gaps."""
        if len(self.missing) == len(MISSING):
            return column
        own = self.missing - MISSING
        if column.levels is not None:
            return column.respelled("" if t.casefold() in own else t for t in column.levels)
        codes = [value for cell in own if (value := number(cell, ".")) is not None]
        if not codes:
            return column
        return replace(
            column, values=np.where(np.isin(column.values, codes), np.nan, column.values)
        )

    def _mark(self, cells: list[str], column: Column, places: Places) -> str:
        shown = marks_shown(cells)
        if len(shown) == 1:
            return shown.pop()
        if shown:
            return self.usual or "."
        if self.usual is None:
            for code, cell in enumerate(cells):
                if "," in cell and is_number(cell):
                    where = places.cell(int(np.argmax(column.values == code)), column)
                    raise ValueError(
                        f"{where}: {quoted(cell)} could be {number(cell, '.'):g} or "
                        f"{number(cell, ','):g}, and nothing else in the table says which. "
                        + places.fix(
                            "Pass --decimal point if the comma marks thousands, or "
                            "--decimal comma if it marks decimals.",
                            "Convert the column to numbers first.",
                        )
                    )
        return self.usual or "."


def check_magnitudes(column: Column, places: Places) -> None:
    """Refuse infinite and enormous values."""
    values = column.values
    if (row := first_refused(values, allow_nan=True)) is not None:
        raise ValueError(
            f"{places.cell(row, column)}: {values[row]:g} is infinite or too large; the limit is "
            f"{LARGEST:g}. Correct the cell, or leave it empty."
        )


def _stray(column: Column, row: int, mark: str, places: Places, fix: str | None) -> ValueError:
    cell = (column.levels or [])[int(column.values[row])]
    where = f"{places.cell(row, column)}: {quoted(cell)}"
    if is_number(cell):
        name = "point" if mark == "." else "comma"
        return ValueError(
            f"{where} is not a number with a decimal {name}, as the rest of the column is read. "
            "Correct the cell" + places.fix(", or name the mark with --decimal point|comma.", ".")
        )
    fix = fix or places.fix(
        f"Correct it; or pass --missing {quoted(cell)} if it marks a gap, --categorical "
        f"{quoted(column.name)} if the column holds codes, or --ignore {quoted(column.name)}.",
        "Correct it, drop the column, or give the column a categorical type.",
    )
    return ValueError(f"{where} is not a number, but the column holds numbers. {fix}")


def _check_one_currency(cells: list[str], column: Column, places: Places) -> None:
    text = "".join(cells)
    signs = [sign for sign in _CURRENCY if sign in text]
    if len(signs) > 1:
        code = next(code for code, cell in enumerate(cells) if signs[1] in cell)
        raise ValueError(
            f"{places.cell(int(np.argmax(column.values == code)), column)}: the column mixes "
            f"{' and '.join(signs)}. Convert it to one currency, or leave it out."
        )
