"""The byte-bounds filter: one byte per value, built once."""

import math
import warnings
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numba import from_dtype, types

from nearwise.arrays import Floats, aligned_empty
from nearwise.kernels.binning import Bins, choose_bins, encoder
from nearwise.kernels.bounds import block_of, score_routine, shape_of, tune_routine
from nearwise.kernels.deferral import defer_routine, recall_routine
from nearwise.kernels.screen import GROUP, RUN, Screen, Waiting
from nearwise.kernels.sift import cut_routine, sift_routine
from nearwise.metrics.terms import ROUNDING
from nearwise.search.filters import Filter, Table, runs_in_cache
from nearwise.simd.calls import aligned_zeros
from nearwise.simd.cpu import CPU, Cpu
from nearwise.simd.lookups import code_of, lift_of
from nearwise.simd.selftest import lookup_works
from nearwise.threads import run_tasks

_MANY_FEATURES = 160
_SAMPLE = 2048
_VALUES_PER_TASK = 1 << 21


def bins_for(n_features: int, fine: bool, cpu: Cpu = CPU) -> int:
    """Bins per feature. Where there is a choice, the `fine` are twice as many, and cost more.

    Tables of 16 entries are then used in pairs. Tables of 64 are at first half filled if features
    are many, since making and fetching them would take longer than the lookups.
    """
    if cpu.bins == 16:
        return 32 if fine else 16
    return cpu.bins if fine or n_features <= _MANY_FEATURES else cpu.bins // 2


class Bounds(Filter):
    name = "bounds"
    batch = 512
    growth = 8

    def __init__(
        self, table: Table, n_threads: int = 1, *, fine: bool = False, cpu: Cpu = CPU
    ) -> None:
        super().__init__(table)
        self.cpu = _checked(replace(cpu, bins=bins_for(table.n_features, fine, cpu)))
        self.scale = table.scale._replace(bend=float(table.terms.is_ratio))
        self.width, self.n_bins = block_of(self.cpu).size, self.cpu.bins
        self.parts, self.length, self.fan = shape_of(
            table.n_features, not (table.terms.is_ratio or table.terms.is_max), cpu
        )
        self.slots = self.parts * self.length + 1
        per_block = self.width // RUN
        self.n_runs = -(-table.n_runs // per_block) * per_block
        self.starts = np.append(table.starts, np.full(self.n_runs - table.n_runs, table.n_rows))
        self.chunk = -(-runs_in_cache(self.slots, table.n_rows) // per_block) * per_block
        self.codes = aligned_zeros(self.n_runs * RUN * self.slots)
        self.constants = self._encode(self._bins(), n_threads)

    @classmethod
    def suits(cls, table: Table) -> bool:
        return table.terms.is_trusted

    def _bins(self) -> Bins:
        table, terms = self.table, self.table.terms
        size = max(256, min(_SAMPLE, table.n_rows // 16, (1 << 20) // table.n_features))
        sample = np.sort(np.ascontiguousarray(table.sample(size).T), axis=1)
        gaps = np.zeros_like(sample)
        before, after = sample[:, :-1], sample[:, 1:]
        gaps[:, 1:] = after - before if terms.shortcuts.of_difference else terms.term(before, after)
        if not terms.shortcuts.of_difference and (terms.shortcuts.degree or 0) > 1:
            gaps **= 1 / (terms.shortcuts.degree or 1)
        starting = math.inf, -math.inf, math.inf, math.inf, -math.inf, 0.0
        bins = Bins(*(np.full(table.n_features * self.n_bins, value) for value in starting))
        # NaN compares below no edge, so it lands in the last bin, which is then kept for it.
        choose_bins(sample, gaps, self.n_bins - terms.skips, terms.shortcuts.subadditive, bins)
        return bins

    def _encode(self, bins: Bins, n_threads: int) -> Floats:
        """Fill in the codes, and give the constants that `tune` reads."""
        table = self.table
        encode = encoder(
            from_dtype(table.prepared.dtype), self.n_bins, self.width, lift_of(self.cpu)
        )
        residuals = np.zeros(self.n_runs * RUN if table.terms.shortcuts.subadditive else 0)
        step = max(1, _VALUES_PER_TASK // (RUN * table.n_features))

        def task(first: int) -> tuple[Floats, Floats]:
            own = bins._replace(lows=bins.lows.copy(), highs=bins.highs.copy())
            span = first, min(first + step, table.n_runs), self.parts, self.length
            room = np.empty(RUN * table.n_features), np.empty(1, np.int64)
            encode(table.rows, own, self.starts, span, self.codes, residuals, room)
            return own.lows, own.highs

        ends = run_tasks(task, range(0, table.n_runs, step), n_threads)
        lows = np.min([low for low, _ in ends], axis=0).reshape(-1, self.n_bins)
        highs = np.max([high for _, high in ends], axis=0).reshape(-1, self.n_bins)
        unused = lows > highs
        lows[unused] = highs[unused] = math.nan if table.terms.skips else 0
        shape = self.parts, self.length, self.fan
        return np.concatenate([lows.flat, highs.flat, bins.shares, self._levels(residuals), shape])

    def _levels(self, residuals: Floats) -> Floats:
        """Round each row's residual up to one of a few levels, and store that as one more code.

        Levels crowd toward the top, where one stray row would otherwise loosen many bounds.
        """
        if len(residuals) == 0:
            return np.zeros(self.n_bins)
        residuals[np.isinf(residuals) & self.table.terms.skips] = 0  # A row of gaps has not moved.
        sample = np.sort(residuals[:: max(1, len(residuals) // 8192) | 1])
        ranks = 1 - np.linspace(1, 0, self.n_bins + 1)[1:] ** 3
        levels = sample[(ranks * (len(sample) - 1)).astype(int)]
        levels[-1] = residuals.max()
        codes = np.zeros(len(residuals), np.uint8)
        for level in levels[:-1]:
            codes += residuals > level
        codes = code_of(codes, lift_of(self.cpu))
        self.codes.reshape(-1, self.slots, self.width)[:, -1] = codes.reshape(-1, self.width)
        return levels * (1 + ROUNDING)

    @cached_property
    def _steps(self) -> dict[str, Any]:
        terms = self.table.terms
        return {
            "tune": tune_routine(
                terms.least, self.n_bins, terms.is_max, terms.is_ratio, terms.skips
            ),
            "score": score_routine(
                self.cpu, terms.is_max, self.length, self.fan, self.parts == self.fan
            ),
            "cut": cut_routine(types.uint8),
            "sift": sift_routine(types.uint8),
        }

    def screen(self, queries: Floats, chunk: int) -> Screen:
        n, padded = len(queries), -(-len(queries) // GROUP) * GROUP
        each = min(self.table.n_rows + 1, max(2048, (1 << 16) // n)) | 8
        starts = np.arange(0, n * each, each, dtype=np.int64)
        lists = np.empty(n * each, np.int64), starts, starts.copy(), np.zeros(n), np.zeros(n)
        scores = GROUP * chunk * RUN
        room = aligned_empty(scores + max(self.table.n_features * self.n_bins * 8, scores))
        return self.blank(
            n,
            chunk,
            **self._steps,
            waiting=Waiting(defer_routine(), recall_routine(), *lists),
            starts=self.starts,
            values=self.codes,
            panel=aligned_zeros(padded * (self.slots + 1) * self.n_bins),
            scores=room[:scores],
            constants=self.constants,
            room=room[scores:],
        )


@cache
def _checked(cpu: Cpu) -> Cpu:
    if lookup_works(cpu):
        return cpu
    warnings.warn(
        f"The {cpu.lookup} table lookup disagrees with the portable one on this machine, so "
        "searches use the portable one. Answers stay exact. Please report this.",
        RuntimeWarning,
        stacklevel=2,
    )
    return replace(cpu, lookup="portable")
