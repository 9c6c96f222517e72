"""Keeping users' text as text in spreadsheets and in LaTeX."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

import numpy as np

from nearwise.files import replacing

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# A signed number or a lone sign is a common class label, and no spreadsheet can run it.
_HARMLESS = re.compile(r"[+-](([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?)?")

# A file's name can hold bytes that are not text, which Polars refuses. So it is given text's bytes.
_ANY_TEXT = "utf-8", "surrogatepass"
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[]*"}  # They would be options of \\.
    | {chr(code): " " for code in (*range(32), 127)}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def spreadsheet_text(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would otherwise run it as a formula."""
    return "'" + text if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def dump_csv(stream: TextIO, columns: Mapping[str, Iterable[Any]], *, header: bool = True) -> None:
    """Write equal-length columns to an open text stream as spreadsheet-safe CSV."""
    import polars as pl

    series = [_cells(values) for values in columns.values()]
    if len(lengths := {len(column) for column in series}) > 1:
        raise ValueError(f"The columns of a table must be equally long, not {sorted(lengths)}.")
    names = [[_cells([name]) for name in columns]] * header
    for part in (*names, series):
        frame = pl.DataFrame({str(place): column for place, column in enumerate(part)})
        text = frame.write_csv(include_header=False)
        stream.write(text if text.isascii() else text.encode("latin-1").decode(*_ANY_TEXT))


def _cells(values: Iterable[Any]) -> Any:
    """A Polars series in which text is made safe, numbers stay, and NaN is an empty cell."""
    import polars as pl

    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        return pl.Series(values, nan_to_null=True)
    cells = values.tolist() if isinstance(values, np.ndarray) else list(values)
    kinds = set(map(type, cells))
    if kinds == {int} and max(map(abs, cells)) < 2**63:
        return pl.Series(cells, dtype=pl.Int64)
    # Equal cells of different types, such as 1 and True, are spelled differently.
    spell = _spelled if len(kinds) > 1 else {cell: _spelled(cell) for cell in set(cells)}.get
    return pl.Series(list(map(spell, cells)), dtype=pl.String)


def _spelled(cell: Any) -> str | None:
    if cell is None or cell != cell or cell == "":
        return None
    text = spreadsheet_text(cell) if isinstance(cell, str) else str(cell)
    return text.encode(*_ANY_TEXT).decode("latin-1")


def write_csv(path: str | os.PathLike[str], columns: Mapping[str, Iterable[Any]]) -> None:
    """Write equal-length columns to a spreadsheet-safe CSV file."""
    with (
        replacing(path) as draft,
        # A dataset is named after its file, whose name can hold bytes that are not text.
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        dump_csv(stream, columns)


def latex_text(text: object) -> str:
    """`text` with LaTeX's special characters spelled out."""
    return str(text).translate(_LATEX)


def latex_table(header: Sequence[str], rows: Iterable[Sequence[str]], *, labels: int = 1) -> str:
    """A `tabular` for the booktabs package, whose first `labels` columns are aligned left."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(latex_text, cells)) + r" \\"

    columns = "l" * labels + "r" * (len(header) - labels)
    top = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(header), r"\midrule"]
    return "\n".join([*top, *map(line, rows), r"\bottomrule", r"\end{tabular}", ""])
