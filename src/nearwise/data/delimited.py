"""Delimited text. Polars parses each regular block; `csv`, which knows its line, the others."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import filterfalse, zip_longest
from pathlib import Path
from typing import TextIO

import numpy as np
import polars as pl

from nearwise.data import limits
from nearwise.data.columns import Places
from nearwise.data.layout import HEAD_ROWS, Row, find_layout, ragged, usual_width
from nearwise.data.numerals import is_number
from nearwise.data.sources import Batch, Format, Source, stripped, without_empty_rows
from nearwise.data.text import (
    BLOCK,
    Recoded,
    blocks_of_rows,
    count_of,
    encoding_of,
    not_text,
    read_line,
)

# A comma or a space is often part of a cell, so each needs better evidence than a tab does.
_HANDICAP = {"\t": 0.0, ";": 0.01, "|": 0.02, ",": 0.03, " ": 0.3}
_HEAD_CHARACTERS = 2**20
_QUOTED = re.compile(rb'"[^"]*"')
_PLAIN = {mark: re.compile(rf"[+-]?\d*([{mark}]\d*)?([eE][+-]?\d+)?", re.ASCII) for mark in ".,"}


class DelimitedText(Source):
    """A CSV file, or any other with a row a line."""

    separator: str

    def __init__(self, path: Path, form: Format, expected: Collection[str] = ()) -> None:
        super().__init__(path, form)
        self.encoding = encoding_of(path)
        head, complete = self._head()
        self.separator = form.separator or _find_separator(head)
        rows = _sample_rows(head, self.separator)
        if complete or len(rows) < 3:
            rows = list(_rows(head, self.separator, self.name))
        self.layout = find_layout(rows, self.name, form.header, expected, form.notation)

    def batches(self, as_text: Collection[str]) -> Iterator[Batch]:
        numeric, gap = self._plain_columns(as_text)
        line = self.layout.first_line
        with self._opened() as text:
            stream = text.buffer if self._is_ready_for_polars else Recoded(text)
            for _ in range(line - 1):
                read_line(stream, self.name)
            for block, breaks in blocks_of_rows(stream, self.name, len(self.layout.names)):
                frame = self._parse_regular(block, breaks, numeric, gap)
                if frame is None:
                    frame, lines = self._parse_irregular(block.decode("utf-8-sig"), line)
                else:
                    lines = np.arange(line, line + frame.height)
                yield self._tidied(frame, Places(self.name, lines), numeric)
                line += breaks

    def rows_foreseen(self) -> int:
        if self.path.stat().st_size <= limits.CELLS:  # A cell takes a byte at the least.
            return 0
        with self.path.open("rb") as file:
            breaks = sum(count_of(b"\n", block) for block in iter(lambda: file.read(BLOCK), b""))
        return breaks - self.layout.first_line + 1

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        try:
            with self.path.open(encoding=self.encoding) as stream:
                yield stream
        except UnicodeError:
            raise not_text(self.path) from None

    def _head(self) -> tuple[str, bool]:
        """The first lines, and whether they are the whole file."""
        lines: list[str] = []
        size = filled = 0
        with self._opened() as text:
            while line := read_line(Recoded(text), self.name).decode("utf-8-sig"):
                if "\0" in line:
                    raise not_text(self.path)
                if len(line) > limits.COLUMNS:
                    width = 1 + (max(map(line.count, ",;\t|")) or len(line.split()) - 1)
                    fix = "Save it as a .npy array."
                    limits.check_limit(self.name, width, limits.COLUMNS, "columns", fix)
                lines.append(line)
                size, filled = size + len(line), filled + (not line.isspace())
                enough = filled >= 10 or len(lines) > _HEAD_CHARACTERS // 2
                if filled >= HEAD_ROWS or (size > _HEAD_CHARACTERS and enough):
                    break
            ends = {text.newlines} if isinstance(text.newlines, str) else set(text.newlines or ())
        self._is_ready_for_polars = self.encoding == "utf_8" and "\r" not in ends
        return "".join(lines), not line

    def _plain_columns(self, as_text: Collection[str]) -> tuple[set[str], str]:
        """The columns that start with plain numbers, and their commonest spelling of a gap."""
        names, plain = self.layout.names, _PLAIN[self.mark]
        numeric = set(names) - set(as_text)
        gaps: Counter[str] = Counter()
        rows = (row.cells for row in self.layout.rows[: max(3, 10_000 // len(names))])
        for name, cells in zip(names, zip_longest(*rows, fillvalue=""), strict=False):
            if name not in numeric:
                continue
            own = Counter(filter(self.form.notation.is_gap, filter(None, cells)))
            if all(map(plain.fullmatch, filterfalse(own.__contains__, cells))):
                gaps.update(own)
            else:
                numeric.remove(name)
        return numeric, max(gaps, key=gaps.__getitem__, default="")

    def _parse_regular(
        self, data: bytes, breaks: int, numeric: set[str], gap: str
    ) -> pl.DataFrame | None:
        """A block in which every line is one full row, or None if that cannot be shown."""
        separator, names = self.separator.encode(), self.layout.names
        kept = data
        if data.endswith(b"\n\n"):
            kept = data.rstrip(b"\n") + b"\n"
        count = breaks - (len(data) - len(kept)) + (not data.endswith(b"\n"))
        quotes = b'"' in kept
        if quotes and separator != b" " and (separator + b' "' in kept or b'\n "' in kept):
            return None
        # Told of decimal commas, Polars would still read the thousands in 1.234 as decimals.
        typed = self.mark == "." or b"." not in kept
        for floats in [numeric, set()] if typed and numeric else [set()]:
            try:
                frame = pl.read_csv(
                    kept,
                    has_header=False,
                    separator=self.separator,
                    schema={name: pl.Float64 if name in floats else pl.String for name in names},
                    null_values=dict.fromkeys(floats, gap) if gap and floats else None,
                    decimal_comma=self.mark == "," and bool(floats),
                )
            except (pl.exceptions.PolarsError, OSError):
                continue
            if frame.height != count or (separator == b" " and any(frame.null_count().row(0))):
                return None
            # Polars pads a short row with nulls, in silence.
            if frame.to_series(-1).has_nulls():
                bare = _QUOTED.sub(b"", kept) if quotes else kept
                if count_of(separator, bare) != count * (len(names) - 1):
                    return None
            return frame
        return None

    def _parse_irregular(self, block: str, first_line: int) -> tuple[pl.DataFrame, np.ndarray]:
        names, needed = self.layout.names, self.layout.needed
        width = len(names)
        rows = []
        for row in _rows(block, self.separator, self.name, first_line):
            if len(row.cells) != width:
                if row.cells[0].startswith("#") and not any(row.cells[1:]):
                    continue
                if len(row.cells) < needed or any(row.cells[width:]):
                    raise ragged(self.name, row.line, len(row.cells), needed)
                row.cells[:] = (row.cells + [""] * width)[:width]
            rows.append(row)
        schema = dict.fromkeys(names, pl.String)
        frame = pl.DataFrame([row.cells for row in rows], schema=schema, orient="row")
        return frame, np.array([row.line for row in rows], dtype=int)

    def _tidied(self, frame: pl.DataFrame, places: Places, numeric: set[str]) -> Batch:
        texts = [stripped(s) for s in frame if isinstance(s.dtype, pl.String)]
        frame, places = without_empty_rows(frame.with_columns(texts) if texts else frame, places)
        numbers = [self._as_numbers(frame[s.name]) for s in texts if s.name in numeric]
        return frame.with_columns(numbers) if numbers else frame, places

    def _as_numbers(self, text: pl.Series) -> pl.Series:
        """Floats if every cell is a plain number or a gap; otherwise the text as it is."""
        pointed = text
        if self.mark == ",":
            # Any point becomes a comma, which no number is then read with.
            pointed = text.str.replace_many([",", "."], [".", ","])
        values = pointed.cast(pl.Float64, strict=False)
        unread = text.filter(values.is_null()).drop_nulls().unique()
        return values if all(map(self.form.notation.is_gap, unread)) else text


def _rows(text: str, separator: str, source: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not empty."""
    if separator == " ":
        text = "\n".join(line.strip() for line in text.replace("\t", " ").split("\n"))
    elif '" ' in text:
        text = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield Row(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"{source}, line {line}: a quoted cell is not closed where it should be, or a cell is "
            f"too long ({error}). Correct the line; inside quotes, write a quote twice."
        ) from None


def _sample_rows(head: str, separator: str) -> list[Row]:
    """The rows before any fault, such as the quoted cell in which the sample was cut."""
    rows: list[Row] = []
    with suppress(ValueError):
        rows.extend(_rows(head, separator, ""))
    return rows


def _find_separator(head: str) -> str:
    """The separator that makes most rows equally long, and most of their text numbers."""
    scores = {",": 0.0}
    lines = sum(bool(line.strip()) for line in head.split("\n"))
    for separator, handicap in _HANDICAP.items():
        rows = _sample_rows(head, separator) if separator in head else []
        if not rows or (width := usual_width(rows)) == 1:
            continue
        full = [row.cells for row in rows if len(row.cells) == width]
        cells = [cell for row in full[-20:] for cell in row[:100] if cell]
        # By characters, because a split at decimal commas leaves more numbers, but shorter ones.
        numbers = sum(map(len, filter(is_number, cells))) / max(sum(map(len, cells)), 1)
        # Rows lost to a fault count against a separator, but the lines of one quoted cell do not.
        judged = len(rows) if rows[-1].line > lines / 2 else lines
        if len(full) >= judged / (2 if separator == " " else 10):
            scores[separator] = len(full) / judged + numbers - handicap
    return max(scores, key=scores.__getitem__)
