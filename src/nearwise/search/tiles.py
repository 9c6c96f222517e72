"""The filters that run on the vector tile, and the margins that cover their rounding."""

import math
from functools import cached_property

import numpy as np
from numba import types

from nearwise.arrays import Floats, aligned_empty
from nearwise.kernels.screen import GROUP, RUN, WIDE_ROW, Screen, add_totals
from nearwise.kernels.sift import cut_routine, sift_routine
from nearwise.kernels.tile import TileSteps, pack_routine, query_packer, score_routine
from nearwise.kernels.tile_steps import LARGEST_32, filter_steps, product_steps
from nearwise.metrics.measure import as_queries
from nearwise.search.filters import Filter, Table, runs_in_cache
from nearwise.simd.calls import aligned_zeros

# Rounding a and b to float32 moves |a−b| by under 2⁻²³·|a| and a trifle. So either it moves by
# under the share `_STRETCH`, or the result is less than the difference of a from a·(1 + `_NUDGE`).
# Half of `_STRETCH` is spare, and covers the rounding within each term.
_STRETCH, _NUDGE = 2.0**-9, 2.0**-13

# Few wide rows fit in cache, and a limit taken from so few lets many through, each slow to measure.
# So many runs are scored, a piece at a time, before any row is measured.
_RUNS_AHEAD = 32


class Tile(Filter):
    """The tile in float64."""

    name = "tile"
    growth = 16

    def __init__(self, table: Table, steps: TileSteps | None = None) -> None:
        super().__init__(table)
        self.steps = steps or filter_steps(table.terms, types.float64)
        self.dtype = self.steps.dtype
        self.stored = (table.n_features + self.steps.norms) * self.steps.planes
        self.chunk = self.piece = runs_in_cache(self.stored * self.dtype.itemsize, table.n_rows)
        if table.n_features >= WIDE_ROW:
            self.chunk, self.growth = min(_RUNS_AHEAD, table.n_runs), 2

    @cached_property
    def constants(self) -> Floats:
        return np.zeros(2 * self.table.n_features + 1)

    @classmethod
    def suits(cls, table: Table) -> bool:
        """Of a user's own distance nothing is assumed, so its total must be the distance itself."""
        terms = table.terms
        plain = not (terms.has_finish or terms.denominator or terms.skips)
        return terms.is_trusted or (plain and terms.term.is_portable)

    def screen(self, queries: Floats, chunk: int) -> Screen:
        steps, n_queries = self.steps, len(queries)
        piece = self.piece if self.table.n_features >= WIDE_ROW else chunk
        padded, item = -(-n_queries // GROUP) * GROUP, self.dtype.itemsize
        panel = aligned_zeros(padded * self.stored * item)
        values = aligned_empty(piece * RUN * self.stored * item)
        room = aligned_empty(chunk * RUN * item)
        scores = aligned_empty(len(room) * (padded if piece < chunk else GROUP))
        offsets = np.empty(n_queries)
        query_packer(steps)(as_queries(queries), self.constants, panel.view(self.dtype), offsets)
        return self.blank(
            n_queries,
            chunk,
            offsets=offsets,
            pack=pack_routine(steps, self.table.prepared.itemsize),
            score=score_routine(steps),
            piece=piece,
            panel=panel,
            values=values,
            scores=scores,
            constants=self.constants,
            cut=cut_routine(steps.number),
            sift=sift_routine(steps.number),
            room=room,
        )


class Tile32(Tile):
    """The tile in float32, which holds twice the rows per register."""

    name = "tile32"

    def __init__(self, table: Table, steps: TileSteps | None = None) -> None:
        super().__init__(table, steps or filter_steps(table.terms, types.float32))
        lightest, heaviest = table.weight_range
        ceiling = 1e3 if table.terms.is_ratio else 1e36 * lightest
        stretch = (1 + _STRETCH) ** max(1, table.terms.shortcuts.degree or 0)
        # No term is negative, so each addition moves a running total by at most 2⁻²⁴ of itself.
        summing = math.exp(self.steps.totals * table.n_features * 2.0**-24)
        outer = table.scale.outer * stretch * summing
        self.scale = table.scale._replace(outer=outer, tiny=1e-25 * heaviest, ceiling=ceiling)

    @classmethod
    def suits(cls, table: Table) -> bool:
        degree, (lightest, heaviest) = table.terms.shortcuts.degree, table.weight_range
        in_range = lightest > 1 / LARGEST_32**0.5 and heaviest < LARGEST_32**0.25
        return degree is not None and degree <= 8 and in_range and not table.terms.skips

    def screen(self, queries: Floats, chunk: int) -> Screen:
        screen = super().screen(queries, chunk)
        self.allow_for_rounding(queries, screen)
        return screen

    def allow_for_rounding(self, queries: Floats, screen: Screen) -> None:
        if self.table.terms.shortcuts.degree:
            nudged = self.table.measure.paired(queries, queries * (1 + _NUDGE))
            add_totals(self.scale, nudged, screen.offsets)


class Product(Tile32):
    """Σ(a−b)² as ‖a‖² + ‖b‖² − 2a·b, in one fused operation per term.

    Rounding is relative to the norms, so rows are centred, and the norms are shrunk to cover it.
    """

    name = "product"

    def __init__(self, table: Table) -> None:
        super().__init__(table, product_steps())
        self.scale = self.scale._replace(outer=table.scale.outer * (1 + 1e-6))

    @cached_property
    def constants(self) -> Floats:
        table = self.table
        shrink = 1 - (table.n_features + 8) * 2.0**-22
        return np.concatenate([np.sqrt(table.weights), table.sample(64).mean(axis=0), [shrink]])

    @classmethod
    def suits(cls, table: Table) -> bool:
        shortcuts = table.terms.shortcuts
        return shortcuts.of_difference and shortcuts.degree == 2 and Tile32.suits(table)

    def allow_for_rounding(self, queries: Floats, screen: Screen) -> None:
        panel = screen.panel.view(np.float32).reshape(-1, self.stored)[: len(queries)]
        norms = np.einsum("ij,ij->i", panel, panel, dtype=float) * self.constants[-1]
        np.negative(norms, out=screen.offsets, where=screen.offsets == 0)
        panel *= -2
        panel[:, -1] = 1
