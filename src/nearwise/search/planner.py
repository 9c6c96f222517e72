"""Choosing filters: from a model of their costs, and from what they are seen to prune."""

import math
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from nearwise.arrays import Integers
from nearwise.search.bounds import Bounds, bins_for
from nearwise.search.costs import Costs, Kind
from nearwise.search.filters import Filter, Table
from nearwise.search.tiles import Tile
from nearwise.search.tree import KdTree

ALGORITHMS = {"auto": None, "ball_tree": None, "brute": None, "bounds": Bounds, "kd_tree": KdTree}

_INDEXES = KdTree, Bounds  # the filters that take time, and threads, to build
_WORTH_A_REHEARSAL = 64  # queries
_SECOND_CHANCE = 256  # queries, after which a filter that failed is tried again
_LEAST_INDEX = 2e6  # nanoseconds of searching, below which no index is worth considering
_USES = 8
_CALLS_TO_COME = 2  # Rows that have been searched are likely to be searched again.


@dataclass
class Record:
    """How a filter has lately done on searches of one size: a k, or a radius."""

    tried: float = 0
    failed: float = 0
    wasted: float = 0  # rows, over the queries that it finished
    skipped: int = 0

    def add(self, wasted: Integers) -> None:
        rows = wasted.tolist()
        fading, failed = 0.5 ** (len(rows) / 256), rows.count(-1)
        self.tried = self.tried * fading + len(rows)
        self.failed = self.failed * fading + failed
        self.wasted = self.wasted * fading + sum(rows) + failed

    @property
    def is_poor(self) -> bool:
        return self.tried >= 4 and 2 * self.failed > self.tried


@dataclass(frozen=True)
class Stage:
    """A filter in a chain. What it gives up on passes to the next."""

    filter: Filter
    share: float = math.inf  # of the rows, that it may measure in vain
    cost: float = 0  # per query
    record: Record | None = None


class Job(NamedTuple):
    """A search to plan for. `rehearse` runs a few of its queries through a stage."""

    n_queries: int
    k: int
    radius: float
    n_threads: int
    rehearse: Callable[[Stage], object]
    repeats: int = 1  # searches that this one stands for


class Planner:
    """Owns a table's filters, and builds an index once the queries would have paid for it."""

    def __init__(self, table: Table, algorithm: str) -> None:
        self.table, self.algorithm, self.costs = table, algorithm, Costs(table)
        self.built: dict[Kind, Filter] = {}
        self._forgone: dict[Kind, float] = dict.fromkeys(_INDEXES, 0.0)
        self._records: dict[tuple[Kind, float], Record] = defaultdict(Record)
        self._spent, self._tree_tried = 0.0, False
        self._last: tuple[object, list[Stage], int] = None, [], 0
        self._locks: dict[int, threading.Lock] = {}

    def chain(self, job: Job) -> list[Stage]:
        """The filters to try, quickest first. The last one never gives up."""
        # Planning costs as much as a small search, so a run of like searches shares one plan.
        key, plan, uses = self._last
        if key == job[:3] and uses < _USES and job.n_queries * plan[0].cost < _LEAST_INDEX / _USES:
            self._last = key, plan, uses + 1
            return plan
        plan = self._plan(job._replace(repeats=uses if key == job[:3] else 1))
        self._last = job[:3], plan, 1
        return plan

    def _plan(self, job: Job) -> list[Stage]:
        # A lock per process, since a fork would inherit one that another thread holds.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if len(self._records) > 256:
                self._records.clear()
            if self.algorithm in ("auto", "brute") and self.costs.is_trifling(job.n_queries):
                return [Stage(self._filter(Filter, job))]
            costs, chain = self.costs.unindexed(job.n_queries, job.k), list[Stage]()
            last = min((Tile, Filter), key=lambda kind: costs.get(kind, math.inf))
            for kind in sorted(costs, key=costs.__getitem__, reverse=True):
                if kind is last:
                    chain = [Stage(self._filter(kind, job), cost=costs[kind])]
                elif chain and not self._is_resting(kind, job):
                    share = (chain[0].cost - costs[kind]) / (self.table.n_rows * self.costs.pair)
                    stage = self._filter(kind, job), max(share, 0.05), costs[kind]
                    chain.insert(0, Stage(*stage, self._record(kind, job)))
            chain = [*self._indexed(job, chain[0].cost), *chain]
            self._spent += chain[0].cost * job.n_queries * job.repeats
            return chain

    def _indexed(self, job: Job, rival: float) -> list[Stage]:
        """The index that beats `rival`, the cost per query without one, if any does."""
        forced = ALGORITHMS[self.algorithm]
        allowed = () if self.algorithm == "brute" else (forced,) if forced else _INDEXES
        kinds: list[Kind] = [kind for kind in allowed if kind.suits(self.table)]
        if not forced:
            if self._spent + rival * job.n_queries < _LEAST_INDEX:
                return []
            if KdTree in kinds and self._may_suit_a_tree(job):
                self._try_a_tree(job, rival, kinds)
        for kind in sorted(kinds, key=lambda kind: self._cost(kind, job)):
            if self._is_resting(kind, job) or not (forced or self._pays(kind, job, kinds, rival)):
                continue
            if kind is Bounds:
                self._settle_bins(job, rival)
            self._filter(kind, job)
            if job.n_queries >= _WORTH_A_REHEARSAL and not self._record(kind, job).tried:
                job.rehearse(self._stage(kind, job, rival))
            stage = self._stage(kind, job, rival)
            if not self._record(kind, job).is_poor and (forced or stage.cost < rival):
                return [stage]
        return []

    def _may_suit_a_tree(self, job: Job) -> bool:
        """Real rows often vary in fewer ways than they have features, which only a trial shows."""
        untried = not self._record(KdTree, job).tried and not self._tree_tried
        affordable = self._spent > _CALLS_TO_COME * self.costs.building(KdTree)
        return untried and affordable and self.table.n_features <= 16 and job.n_queries >= 8

    def _try_a_tree(self, job: Job, rival: float, kinds: list[Kind]) -> None:
        self._tree_tried = True
        self._filter(KdTree, job)
        job.rehearse(self._stage(KdTree, job, rival))
        others = [self._cost(kind, job) for kind in kinds if kind is not KdTree]
        if self._cost(KdTree, job) > min([rival, *others]):
            del self.built[KdTree]

    def _pays(self, kind: Kind, job: Job, kinds: list[Kind], rival: float) -> bool:
        """Whether to use an index. One that is not built yet is credited with this job's saving."""
        others = [other for other in kinds if other is not kind and other in self.built]
        rival = min([rival, *(self._cost(other, job) for other in others)])

        def saving() -> float:
            return (rival - self._cost(kind, job)) * job.n_queries * job.repeats

        def is_repaid() -> bool:
            expected = (self._forgone[kind] + saving()) * _CALLS_TO_COME
            return saving() > 0 and (kind in self.built or expected >= self.costs.building(kind))

        if kind is Bounds and self._can_preview(job) and is_repaid():
            self._preview(job)
        if is_repaid():
            return True
        self._forgone[kind] += max(0, saving())
        return False

    def _can_preview(self, job: Job) -> bool:
        is_new = Bounds not in self.built and not self._record(Bounds, job).tried
        is_large = self.table.n_rows >= max(4096, 32 * job.k) and self.table.n_features >= 16
        return is_new and is_large and job.n_queries >= 8

    def _preview(self, job: Job) -> None:
        """Rehearse on the bounds of a sample, before paying for those of every row."""
        n = self.table.n_rows
        size = min(max(n // 24, 1024, 8 * job.k), max(8192, 8 * job.k))
        record = self._record(Bounds, job)
        job.rehearse(
            Stage(Bounds(Table(self.table.measure, self.table.sample(size))), record=record)
        )
        # With more rows the limit is lower, so survivors grow the more slowly the fewer they are.
        share = min(1, record.wasted / record.tried / size)
        record.wasted *= (n / size) ** (share**0.6 if job.k else 1)

    def _settle_bins(self, job: Job, rival: float) -> None:
        """Build the bounds with twice the bins, if too many rows would otherwise survive."""
        if self._can_preview(job):
            self._preview(job)
        coarse, fine = self._costs_by_bins(Bounds, job)
        saving = min(coarse, rival) - fine
        expected = saving * max(job.n_queries, self._record(Bounds, job).tried) * _CALLS_TO_COME
        rebuilding = self.costs.building(Bounds) if Bounds in self.built else 0
        if saving > 0.1 * fine and expected > rebuilding:
            self.built.pop(Bounds, None)
            self._records.clear()
            self.built[Bounds] = Bounds(self.table, job.n_threads, fine=True)

    def _cost(self, kind: Kind, job: Job) -> float:
        return min(self._costs_by_bins(kind, job))

    def _costs_by_bins(self, kind: Kind, job: Job) -> tuple[float, float]:
        """Per query, as seen or else as expected; and the same with finer bins, if any."""
        record, n, survivors = (
            self._record(kind, job),
            self.table.n_rows,
            self.costs.survivors(kind, job.k),
        )
        if record.tried >= 4:  # A failure counts as a third of the rows.
            survivors = job.k + (record.wasted + record.failed * n / 3) / record.tried
        scan, measuring = self._overhead(kind, job), survivors * self.costs.survivor(kind)
        most_bins = bins_for(self.table.n_features, True)
        if kind is not Bounds or self._bins() == most_bins or record.tried < 4:
            return scan + measuring, math.inf
        # Twice the bins leave about a fifth of the survivors, unless most rows survive.
        fine = self.costs.overhead(kind, job.n_queries, most_bins)
        return scan + measuring, fine + measuring * (0.2 + 0.8 * min(1, survivors / n) ** 2)

    def _bins(self) -> int:
        bounds = self.built.get(Bounds)
        if isinstance(bounds, Bounds):
            return bounds.n_bins
        return bins_for(self.table.n_features, False)

    def _overhead(self, kind: Kind, job: Job) -> float:
        return self.costs.overhead(kind, job.n_queries, self._bins())

    def _stage(self, kind: Kind, job: Job, rival: float) -> Stage:
        share = (rival - self._overhead(kind, job)) / (
            self.table.n_rows * self.costs.survivor(kind)
        )
        return Stage(
            self.built[kind],
            max(share, 0.02),
            self._costs_by_bins(kind, job)[0],
            self._record(kind, job),
        )

    def _is_resting(self, kind: Kind, job: Job) -> bool:
        """A filter that failed is left out for a while, in case other queries suit it."""
        record = self._record(kind, job)
        if record.is_poor:
            record.skipped += job.n_queries * job.repeats
            if record.skipped < _SECOND_CHANCE or (kind not in _INDEXES and record.skipped < 8192):
                return True
            record.tried = record.failed = record.wasted = record.skipped = 0
        return False

    def _record(self, kind: Kind, job: Job) -> Record:
        return self._records[kind, job.k.bit_length() or -job.radius]

    def _filter(self, kind: Kind, job: Job) -> Filter:
        if kind not in self.built:
            threads = [job.n_threads] if kind in _INDEXES else []
            self.built[kind] = kind(self.table, *threads)
        return self.built[kind]
