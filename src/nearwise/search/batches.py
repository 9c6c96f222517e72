"""One search: its queries in batches, each through a chain of filters, on several threads."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from nearwise.arrays import Floats, Integers
from nearwise.kernels.collectors import (
    FOUND,
    NAN_QUERY,
    NAN_ROW,
    NO_ROW,
    PICKS_AT_ONCE,
    Collector,
)
from nearwise.kernels.ordering import MOST_DIGITS, group_finds, order_finds
from nearwise.kernels.screen import GROUP
from nearwise.kernels.sift import room_for_picks
from nearwise.search.edges import Edges, joined_edges
from nearwise.search.filters import Table
from nearwise.search.merging import merge_nearest
from nearwise.search.planner import Job, Stage
from nearwise.threads import run_tasks

NOTHING = np.empty(0, np.int64)
_NO_TALLY = np.array([0, -1, -1], np.int64)
_LEAST_ROOM = 1 << 19  # for a radius search's finds
_REHEARSAL = 8  # queries that show whether an index prunes, before a whole search depends on it
_WORTH_A_THREAD = 5e5  # nanoseconds
_BRIEF = 5e7  # nanoseconds, for which Ctrl-C can wait

Part = tuple[int, int]


class Plans(Protocol):
    def chain(self, job: Job) -> list[Stage]: ...


def threads_for(cost: float, n_threads: int) -> int:
    return max(1, min(n_threads, int(cost / _WORTH_A_THREAD)))


def batches_of(n_queries: int, n_features: int, n_threads: int, most: int = 1024) -> list[slice]:
    """Equal batches, as many for each thread, small enough that their scratch stays small."""
    # Each batch lays every row out anew, which a small batch of wide rows would not repay.
    fitting = max((1 << 18) // n_features, min(256, (1 << 21) // n_features))
    most = max(4 * GROUP, min(most, fitting))
    count = n_threads * -(-n_queries // (most * n_threads))
    size = -(-n_queries // (count * GROUP)) * GROUP
    return [slice(start, min(start + size, n_queries)) for start in range(0, n_queries, size)]


def run_stoppably(function: Any, items: Any, n_threads: int, stop: Integers, worst: float) -> Any:
    """Run tasks that watch `stop`, which Ctrl-C sets. They take `worst` nanoseconds at most."""
    return run_tasks(function, items, n_threads, None if worst < _BRIEF else lambda: stop.fill(1))


@dataclass
class Search:
    """Prepared queries, and what each leaves out. `k` is 0 for a radius search."""

    table: Table
    queries: Floats
    k: int
    radius: float
    keys: Integers
    windows: Integers
    stop: Integers = field(default_factory=lambda: np.zeros(1, np.int64))
    chain: list[Stage] = field(default_factory=list)
    finds_per_query: float = 0

    def planned_by(self, planner: Plans, n_threads: int) -> "Search":
        def rehearse(stage: Stage) -> None:
            some = np.arange(0, len(self.queries), max(1, len(self.queries) // _REHEARSAL))
            self._run(lambda which: self._attempt(stage, which, (0, 1)), [some[:_REHEARSAL]], 1)

        self.chain = planner.chain(Job(len(self.queries), self.k, self.radius, n_threads, rehearse))
        return self

    def nearest(self, n_threads: int) -> tuple[Floats, Integers]:
        batches, parts, n_threads = self._divided(n_threads)
        shape = parts, len(self.queries), self.k
        distances, indices = np.empty(shape), np.empty(shape, np.int64)

        def task(item: tuple[slice, int]) -> None:
            batch, part = item
            for which, found in self._through_chain(batch, (part, parts)):
                place = part, batch if len(which) == batch.stop - batch.start else which
                distances[place] = found.distances.reshape(-1, self.k)
                indices[place] = found.indices.reshape(-1, self.k)

        self._run(task, [(batch, part) for batch in batches for part in range(parts)], n_threads)
        if parts == 1:
            return distances[0], indices[0]
        return merge_nearest(list(zip(distances, indices, strict=True)), self.k)

    def within(self, n_threads: int) -> tuple[Floats, Integers, Integers]:
        batches, parts, n_threads = self._divided(n_threads)

        def finds(batch: slice) -> list[tuple[Integers, Collector]]:
            def attempts(part: int) -> list[tuple[Integers, Collector]]:
                return self._through_chain(batch, (part, parts))

            return [one for some in self._run(attempts, range(parts), parts, True) for one in some]

        results = self._run(lambda batch: _in_order(batch, finds(batch)), batches, n_threads)
        if len(results) == 1:
            return results[0]
        return joined_edges(results)

    def _divided(self, n_threads: int) -> tuple[list[slice], int, int]:
        """Batches of queries, the number of parts of the rows, and the threads worth starting."""
        n_queries, first = len(self.queries), self.chain[0]
        n_threads = threads_for(first.cost * n_queries, n_threads)
        if n_queries < 4 * GROUP * n_threads and first.filter.splits_rows:
            return batches_of(n_queries, self.table.n_features, 1), n_threads, n_threads
        most = min(first.filter.batch, (1 << 20) // max(self.k, 1))
        return batches_of(n_queries, self.table.n_features, n_threads, most), 1, n_threads

    def _run(self, function: Any, items: Any, n_threads: int, nested: bool = False) -> Any:
        worst = 0 if nested else len(self.queries) * self.table.n_rows * self.table.pair_time
        return run_stoppably(function, items, n_threads, self.stop, worst)

    def _through_chain(self, batch: slice, part: Part) -> list[tuple[Integers, Collector]]:
        """Which queries each attempt had, and what it found. Later attempts supersede earlier."""
        pending, attempts = np.arange(batch.start, batch.stop, dtype=np.int64), []
        for stage in self.chain:
            found = self._attempt(stage, pending, part)
            attempts.append((pending, found))
            if stage is self.chain[-1] or -1 not in found.wasted.tolist():
                break
            pending = pending[found.wasted < 0]
            if self.stop[0]:
                break
        return attempts

    def _attempt(self, stage: Stage, which: Integers, part: Part) -> Collector:
        queries = self.queries.take(which, axis=0).astype(np.float64, copy=False)
        # Room that is never written costs nothing, and too little means searching again.
        expected = max(int(1.5 * len(which) * self.finds_per_query), _LEAST_ROOM)
        room = len(which) * self.k or min(expected, len(which) * self.table.n_rows)
        while True:
            found = self._collector(which, room, stage.filter.chunk_for(self.k))
            stage.filter.search(queries, found, stage.share, part)
            if found.tally[NAN_ROW] >= 0:
                query, row = which[found.tally[NAN_QUERY]], found.tally[NAN_ROW]
                raise self.table.measure.not_a_number(f"query {query} and row {row}")
            if self.k == 0:
                searched = stage.filter.table.n_rows / self.table.n_rows  # less, in a preview
                self.finds_per_query = found.tally[FOUND] / len(which) / searched
            if found.tally[FOUND] <= room:
                if stage.record is not None:
                    stage.record.add(found.wasted)
                return found
            room = int(found.tally[FOUND])

    def _collector(self, which: Integers, room: int, chunk: int) -> Collector:
        limits, distances, indices = np.empty(len(which)), np.empty(room), np.empty(room, np.int64)
        limits.fill(self.radius)
        if self.k:
            distances.fill(np.inf)
            indices.fill(NO_ROW)
        return Collector(
            self.k,
            limits,
            distances,
            indices,
            owners=NOTHING if self.k else np.empty(room, np.int64),
            tally=_NO_TALLY.copy(),
            wasted=np.zeros(len(which), np.int64),
            keys=self.keys,
            windows=self.windows[which].reshape(-1) if len(self.windows) else NOTHING,
            signed=not self.table.terms.is_trusted,
            stop=self.stop,
            picks=room_for_picks(chunk),
            measured=np.empty(PICKS_AT_ONCE),
        )


def _in_order(batch: slice, attempts: list[tuple[Integers, Collector]]) -> Edges:
    """A batch's finds, less those for queries on which an attempt gave up."""
    offsets, lists = np.zeros(batch.stop - batch.start + 1, np.int64), []
    for which, found in attempts:
        done = slice(found.tally[FOUND])
        counts = np.bincount(found.owners[done], minlength=len(which)) * (found.wasted >= 0)
        lists.append(((found.distances[done], found.indices[done], found.owners[done]), counts))
        offsets[which - batch.start + 1] += counts
    most, offsets = offsets.max(), offsets.cumsum()
    out, filled = (np.empty(offsets[-1]), np.empty(offsets[-1], np.int64)), offsets.copy()
    for (which, _), (finds, counts) in zip(attempts, lists, strict=True):
        group_finds(finds, np.where(counts, filled[which - batch.start], -1), *out)
        filled[which - batch.start] += counts
    room = np.empty(most), np.empty(most, np.int64)
    order_finds(offsets, *out, room, np.empty(MOST_DIGITS + 1, np.int64))
    return *out, offsets
