"""The k-d tree filter, for rows with few features."""

import numpy as np

from nearwise.arrays import Floats, Integers
from nearwise.kernels.collectors import Collector
from nearwise.kernels.planting import LEAF, measure_boxes, split_nodes
from nearwise.kernels.tree import FAN, Tree, bound_routine, descend
from nearwise.metrics.measure import as_queries
from nearwise.search.filters import Filter, Table
from nearwise.threads import run_tasks

_VALUES_PER_TASK = 1 << 20


class KdTree(Filter):
    name = "kd_tree"
    splits_rows = False
    batch = 8192

    def __init__(self, table: Table, n_threads: int = 1) -> None:
        super().__init__(table)
        self.chunk = 1
        rows, numbers = table.prepared.astype(np.float64), np.arange(table.n_rows, dtype=np.int64)
        levels = self._split(rows.reshape(-1), numbers, n_threads)
        edges, self.depth = np.concatenate(levels), len(levels)
        sizes = np.diff(edges)
        # Nodes were made level by level, in the order of the boxes that hold them.
        children = np.cumsum(sizes > LEAF, dtype=np.int64) * (sizes > LEAF).ravel()
        used = (sizes > 0) @ (1 << np.arange(FAN, dtype=np.int64))
        boxes = np.empty(len(edges) * table.n_features * 2 * FAN)
        self.tree = Tree(boxes, edges.reshape(-1), children, used, numbers)
        measure_boxes(rows.reshape(-1), table.n_features, self.tree)
        self.rows = table.measure.for_kernels(rows)

    @classmethod
    def suits(cls, table: Table) -> bool:
        """A box with gaps adds nothing, which is no bound for the negative terms of a ratio."""
        return table.terms.is_trusted and not (table.terms.is_ratio and table.terms.skips)

    def _scales(self) -> Floats:
        """How much distance a unit of each feature typically makes."""
        terms, sample = self.table.terms, self.table.sample(256)
        a, b = sample, np.roll(sample, 1, axis=0)
        with np.errstate(all="ignore"):
            sizes = (terms.term(a, b) * self.table.weights) ** (1 / (terms.shortcuts.degree or 1))
            scales: Floats = np.nansum(sizes, axis=0) / np.nansum(abs(a - b), axis=0)
        scales[~np.isfinite(scales)] = 1
        return scales

    def _split(self, rows: Floats, numbers: Integers, n_threads: int) -> list[Integers]:
        """The edges of each level's nodes."""
        scales, levels = self._scales(), []
        starts, stops = np.array([0]), np.array([len(numbers)])
        while len(starts):
            edges = np.empty((len(starts), FAN + 1), np.int64)
            edges[:, 0], edges[:, -1] = starts, stops
            n_tasks = min(
                len(edges), 1 + int((stops - starts).sum()) * len(scales) // _VALUES_PER_TASK
            )
            run_tasks(
                lambda some: split_nodes(rows, numbers, scales, some.reshape(-1), np.empty(FAN)),
                np.array_split(edges, n_tasks),
                n_threads,
            )
            levels.append(edges)
            crowded = np.diff(edges) > LEAF
            starts, stops = edges[:, :-1][crowded], edges[:, 1:][crowded]
        return levels

    def search(
        self, queries: Floats, found: Collector, share: float, part: tuple[int, int] = (0, 1)
    ) -> None:
        table, terms = self.table, self.table.terms
        allowed = 8 * (found.k + LEAF) + share * table.n_rows
        rule = bound_routine(terms.least, terms.combine), table.scale, terms.is_ratio, allowed
        nodes, unopened = np.empty((2, self.depth), np.int64)
        stack = nodes, unopened, np.empty(self.depth * FAN)
        descend(as_queries(queries), self.rows, self.tree, found, rule, stack)
