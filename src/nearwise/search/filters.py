"""What every filter shares: the prepared rows, the order of visiting them, and the fallback."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from nearwise.arrays import Floats, Integers
from nearwise.kernels.collectors import Collector
from nearwise.kernels.scan import scan
from nearwise.kernels.screen import RUN, Scale, Screen, Waiting
from nearwise.kernels.sift import every_row_routine
from nearwise.metrics.measure import Measure, as_queries
from nearwise.metrics.pair import Rows
from nearwise.metrics.terms import ROUNDING, Terms
from nearwise.simd.cpu import CPU

_NO_BYTES, _NO_INTEGERS, _NO_FLOATS = np.empty(0, np.uint8), np.empty(0, np.int64), np.empty(0)
_NO_WAITING = Waiting(0, 0, _NO_INTEGERS, _NO_INTEGERS, _NO_INTEGERS, _NO_FLOATS, _NO_FLOATS)
_NO_STEPS: dict[str, Any] = {
    **dict.fromkeys(("pack", "tune", "score", "cut", "sift"), 0),
    **dict.fromkeys(("values", "panel", "scores", "room"), _NO_BYTES),
    "constants": _NO_FLOATS,
    "waiting": _NO_WAITING,
}


@lru_cache(maxsize=16)
def _scattered(n_runs: int) -> Integers:
    """The first row of each run, in an order that keeps sorted rows from each beating the last."""
    step = round(n_runs * 0.618)
    while math.gcd(step, n_runs) != 1:
        step += 1
    return np.arange(n_runs, dtype=np.int64) * step % n_runs * RUN


@lru_cache(maxsize=256)
def _finish_of_one(terms: Terms, total_weight: float) -> float:
    return float(terms.finish(1.0, total_weight))


def pair_time(terms: Terms, n_features: int) -> float:
    """Rough nanoseconds for the pair function."""
    return 3 + n_features * (0.09 + terms.pair_steps.step.cost * 0.0155)


def runs_in_cache(row_bytes: int, n_rows: int) -> int:
    """Runs that stay in the second cache, or one if none would."""
    return min(CPU.cache_bytes // (max(row_bytes, 32) * RUN) or 1, -(-n_rows // RUN))


class Table:
    """Prepared rows, with the distance that they are prepared for."""

    def __init__(self, measure: Measure, prepared: Floats) -> None:
        self.measure, self.terms, self.prepared = measure, measure.terms, prepared
        self.n_rows, self.n_features = prepared.shape
        self.weights = measure.weights(self.n_features)
        self.n_runs = -(-self.n_rows // RUN)
        self.pair_time = pair_time(self.terms, self.n_features)

    @cached_property
    def rows(self) -> Rows:
        return self.measure.for_kernels(self.prepared)

    @property
    def starts(self) -> Integers:
        return _scattered(self.n_runs)

    def sample(self, size: int) -> Floats:
        """Rows from all over the table, the same on every call."""
        if self.n_rows <= size:
            return self.prepared.astype(np.float64)
        picks = np.arange(size) * 0.6180339887498949 % 1 * self.n_rows
        return self.prepared[picks.astype(np.intp)].astype(np.float64, copy=False)

    @cached_property
    def weight_range(self) -> tuple[float, float]:
        """The least and greatest weight in use, widened to include 1."""
        if not self.terms.weighted:
            return 1.0, 1.0
        return float(self.weights[self.weights > 0].min(initial=1)), float(
            self.weights.max(initial=1)
        )

    @cached_property
    def scale(self) -> Scale:
        """For totals that were summed in float64."""
        terms = self.terms
        if not terms.is_trusted:
            return Scale(1.0, 1.0, 1.0, 0.0, math.inf)
        unit = _finish_of_one(terms, self.rows.total_weight) if terms.has_finish else 1.0
        rounding = 1 + ROUNDING * max(1, self.n_features / 1e6)
        outer = rounding * (terms.shortcuts.full_denominator or 1)
        lightest, heaviest = self.weight_range
        ceiling = (1e100 if terms.is_ratio else 1e299) * lightest
        return Scale(
            rounding / unit, float(terms.shortcuts.root), outer, 1e-300 * heaviest, ceiling
        )


class Filter:
    """A way to search a table. This one rules nothing out, and measures every row."""

    name = "pairs"
    splits_rows = True
    batch = 1024  # the most queries that it takes at once
    growth = 1  # the most times that its chunk is lengthened for a large k

    def __init__(self, table: Table) -> None:
        self.table = table
        self.chunk = runs_in_cache(table.n_features * table.prepared.itemsize, table.n_rows)
        self.n_runs, self.scale = table.n_runs, table.scale

    @classmethod
    def suits(cls, table: Table) -> bool:
        return True

    def chunk_for(self, k: int) -> int:
        """The first chunk's best rows set the limit. Unless it dwarfs k, most are displaced."""
        times = min(2 * k // self.chunk, -(-self.n_runs // self.chunk), self.growth)
        return self.chunk * max(1, times)

    def screen(self, queries: Floats, chunk: int) -> Screen:
        """The filter as `scan` takes it, with room of its own so that threads can share `self`."""
        return self.blank(len(queries), chunk, sift=every_row_routine())

    def blank(self, n_queries: int, chunk: int = 1, **given: Any) -> Screen:
        numbers = np.zeros((3, n_queries))
        fields = _NO_STEPS.copy()
        fields.update(starts=self.table.starts, chunk=chunk, piece=chunk, scale=self.scale)
        fields.update(offsets=numbers[0], gains=numbers[1], retune_below=numbers[2])
        fields["gains"].fill(1)
        return Screen(**(fields | given))

    def search(
        self, queries: Floats, found: Collector, share: float, part: tuple[int, int] = (0, 1)
    ) -> None:
        """Search one `part`, as (number, count), of the rows.

        Queries on which the filter would waste over `share` of the rows are marked in `found`.
        """
        number, count = part
        # Every filter must part the rows alike, as one may take over a part from another.
        edges = (-(-self.table.n_runs * i // (2 * count)) * 2 for i in (number, number + 1))
        begin, end = (min(edge, self.n_runs) for edge in edges)
        if begin < end:
            screen = self.screen(queries, self.chunk_for(found.k))
            scan(as_queries(queries), self.table.rows, screen, found, begin, end, share)
