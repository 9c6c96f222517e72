"""The rows that close a spreadsheet without being data: totals, and notes under them."""

import re
from collections.abc import Collection, Iterator
from itertools import islice, pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nearwise.data.columns import Places, polars_column
from nearwise.data.numerals import is_number, number
from nearwise.data.sources import Batch, Source
from nearwise.data.wording import quoted

_CAPTION = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average) ?:?", re.IGNORECASE)
_MOST_ROWS = 3  # of totals
_CLOSING_ROWS = 30  # of totals and notes, that are found wherever the batches end
# A sheet saves what it shows, so a total and its parts are rounded separately.
_ROUNDING = 0.005


def without_totals(source: Source, as_text: Collection[str]) -> Iterator[Batch]:
    """The batches that have rows, less any closing rows of totals, which its notices then name."""
    # Some are held back, so that the notices come before the last batch even if it is all totals.
    held: list[Batch] = []
    for batch in source.batches(as_text):
        if batch[0].height:
            held.append(batch)
        if len(held) > 2 and sum(len(frame) for frame, _ in held[1:]) > _CLOSING_ROWS:
            yield held.pop(0)
    n_closing = _closing_rows(source, as_text, held)
    for place in reversed(range(len(held))):
        frame, places = held[place]
        kept = max(0, frame.height - n_closing)
        held[place] = frame.head(kept), places.take(np.arange(kept))
        n_closing -= frame.height - kept
    yield from (batch for batch in held if batch[0].height)


class _Row(NamedTuple):
    """A row that may close the table. Such rows need not all be in one batch."""

    frame: pl.DataFrame
    places: Places
    position: int

    @property
    def cells(self) -> list[Any]:
        return [cell for cell in self.frame.row(self.position) if cell is not None]

    @property
    def line(self) -> int:
        return int(np.asarray(self.places.lines)[self.position])

    def __str__(self) -> str:
        return self.places.row(self.position)


def _upwards(batches: list[Batch]) -> Iterator[_Row]:
    return (_Row(*batch, i) for batch in reversed(batches) for i in reversed(range(len(batch[0]))))


def _closing_rows(source: Source, as_text: Collection[str], batches: list[Batch]) -> int:
    """How many of the last rows are notes or totals."""
    n_notes = _notes(_upwards(batches))
    rows = list(islice(_upwards(batches), n_notes + _MOST_ROWS))
    if n_notes:
        source.note(f"Left out the notes under the table, from {rows[n_notes - 1]}.")
    totals = list(takewhile(_has_caption, rows[n_notes:]))
    # Total is also a company, and Average a grade, so the numbers must bear the caption out.
    while totals and not _sums_up(source, as_text, totals):
        totals.pop()
    for row in reversed(totals):
        source.note(f"Left out {row} ({quoted(row.cells[0])}), which sums up the others.")
    return n_notes + len(totals)


def _has_caption(row: _Row) -> bool:
    first = row.cells[0]
    return isinstance(first, str) and bool(_CAPTION.fullmatch(first))


def _notes(upwards: Iterator[_Row]) -> int:
    """The number of rows of notes: lone phrases, which an empty row sets apart."""
    found = 0
    for count, (row, above) in enumerate(pairwise(upwards), start=1):
        first, *others = row.cells
        if others:
            return found
        if not isinstance(first, str) or " " not in first or is_number(first):
            break
        if row.line > above.line + 1:
            found = count
    return 0


def _sums_up(source: Source, as_text: Collection[str], closing: list[_Row]) -> bool:
    """Whether, in each closing row, most numbers are the sums or the means of those above."""
    claimed = np.vstack([_numbers(row.frame[row.position], source.mark) for row in closing])
    sums, counts = -np.nansum(claimed, axis=0), -np.isfinite(claimed).sum(axis=0)
    for frame, _ in source.batches(as_text):
        values = _numbers(frame, source.mark)
        sums, counts = sums + np.nansum(values, axis=0), counts + np.isfinite(values).sum(axis=0)
    means = sums / np.maximum(counts, 1)
    fits = np.isclose(claimed, sums, rtol=_ROUNDING) | np.isclose(claimed, means, rtol=_ROUNDING)
    agreeing, stated = (fits & (counts > 1)).sum(axis=1), np.isfinite(claimed).sum(axis=1)
    return bool(((2 * agreeing >= stated) & (stated > 0)).all())


def _numbers(frame: pl.DataFrame, mark: str) -> np.ndarray:
    """The cells as numbers, with NaN for every other cell."""
    columns = []
    for column in map(polars_column, frame):
        parsed = np.array([number(level, mark) for level in column.levels or []], dtype=float)
        columns.append(column.values if column.levels is None else column.looked_up(parsed))
    values = np.column_stack(columns)
    return np.where(np.isfinite(values), values, np.nan)
