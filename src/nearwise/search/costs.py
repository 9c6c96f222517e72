"""Rough nanoseconds, on one core, that each way of searching takes.

They were fitted on a Zen 3 with AVX2, and their proportions for AVX-512 on a Zen 5. They decide
only the time that a search takes, never its answer.
"""

import math

from nearwise.kernels.screen import GROUP, RUN
from nearwise.search.bounds import Bounds
from nearwise.search.filters import Filter, Table
from nearwise.search.tiles import Product, Tile, Tile32
from nearwise.search.tree import KdTree
from nearwise.simd.cpu import CPU

Kind = type[Filter]

_SETTING_UP = 6e4


class Costs:
    def __init__(self, table: Table) -> None:
        self.table, terms = table, table.terms
        self.wider = CPU.register_bytes / 32
        self.pair = table.pair_time
        term: float = terms.term.cost + 3 * terms.is_ratio + 1
        if terms.shortcuts.scale or (terms.shortcuts.log1p_of and not terms.weighted):
            term = 5.5 if terms.shortcuts.scale else 9
        tile = (
            0.2 + table.n_features * min(term + 3 * terms.skips, 6 + term / 3) * 0.027
        ) / self.wider
        rates: dict[Kind, float] = {Tile: tile, Tile32: tile / 2, Product: tile / 2.5}
        self._tiles = {kind: rate for kind, rate in rates.items() if kind.suits(table)}

    def is_trifling(self, n_queries: int) -> bool:
        """Whether measuring every pair would take less than setting any filter up."""
        return n_queries * self.table.n_rows * self.pair < _SETTING_UP

    def unindexed(self, n_queries: int, k: int) -> dict[Kind, float]:
        """Per query, for each filter that has nothing to build."""
        n = self.table.n_rows
        costs: dict[Kind, float] = {Filter: n * self.pair}
        packing = self.table.n_features * 0.9 / min(n_queries, 512)
        survivors = min(n, k * (1.3 + math.log1p(n / 1000))) * self.pair
        for kind, rate in self._tiles.items():
            fixed = 500 + survivors + _SETTING_UP * (3 if kind is Product else 1) / n_queries
            costs[kind] = self.table.n_runs * RUN * (rate * _padding(n_queries) + packing) + fixed
        return costs

    def overhead(self, kind: Kind, n_queries: int, n_bins: int) -> float:
        """Per query, for an index, before any row is measured."""
        n, d = self.table.n_rows, self.table.n_features
        if kind is KdTree:
            return 1500
        tables = 1500 + 2 * d * n_bins * (0.3 + self.table.terms.least.cost * 0.025)
        # A small table needs a lookup for each piece. A large one needs one, but crowds the cache.
        lookups = n_bins / 16 if CPU.bins == 16 else 1 + min(d, 300) * n_bins / 6000
        slowness = 40 if CPU.lookup == "portable" else lookups / self.wider
        return tables + n * (d * slowness + 5) * 0.008 * _padding(n_queries)

    def survivor(self, kind: Kind) -> float:
        """Rows that an index proposes are scattered, or come with boxes to bound."""
        return self.pair + self.table.n_features * 0.5 / self.wider + (15 if kind is KdTree else 25)

    def survivors(self, kind: Kind, k: int) -> float:
        """Per query, on data that suits the index."""
        n, d = self.table.n_rows, self.table.n_features
        if kind is KdTree:
            return min(n, (k + 20) * (1.5 + math.log10(n) / 7) ** min(d, 60) / 2.5)
        ways = min(d, 200)  # in which the rows vary; real rows seldom have more
        return min(n, 30 + k * (2 + math.sqrt(ways)) * (n / 1e4) ** 0.2 + n / 7 ** min(d, 20))

    def building(self, kind: Kind) -> float:
        n, d = self.table.n_rows, self.table.n_features
        if kind is Bounds:
            return 1e6 + n * (4 * d + 10 + self.pair)
        return 2e5 + n * math.log2(n + 1) * (2 + 0.7 * d)


def _padding(n_queries: int) -> float:
    return -(-n_queries // GROUP) * GROUP / n_queries
