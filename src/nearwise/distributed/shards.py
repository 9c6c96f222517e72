"""What a worker does: index one shard, search it, and merge answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from dask.sizeof import sizeof

from nearwise.arrays import Floats, Integers
from nearwise.estimators.numbering import counted_from
from nearwise.search import Index, merge_nearest
from nearwise.search.edges import without_own

Found = tuple[Floats, Integers]


@dataclass(frozen=True)
class Shard:
    """Consecutive training rows, of which the first is row `start` of the whole."""

    index: Index
    start: int


@sizeof.register(Shard)
def _shard_bytes(shard: Shard) -> int:
    """Dask spills a shard, and avoids moving it, by this size. It allows for the byte bounds."""
    rows, prepared = shard.index.rows, shard.index.table.prepared
    return rows.nbytes + prepared.size + (0 if prepared is rows else prepared.nbytes)


def load_shard(block: Any, start: int, *, names: Sequence[str] | None, **options: Any) -> Shard:
    """Check and index a block. `options` are those of `Index`."""
    with counted_from(start, names):
        return Shard(Index(block, **options), start)


def shard_rows(shard: Shard) -> Floats:
    return shard.index.rows


@dataclass(frozen=True)
class Answer:
    """What a search returns.

    `function` runs on a worker, and turns a batch's distances, rows and class codes into one array
    for each of `outputs`. Those give the arrays' types, and their shapes for one query.
    """

    function: Callable[[Floats, Integers, Integers], Sequence[np.ndarray]]
    outputs: list[tuple[Any, tuple[int, ...]]]


@dataclass(frozen=True)
class Question:
    """One search, as each of its tasks needs it.

    A neighbour travels as one number, ``row * n_classes + class``. Such numbers sort as rows do,
    so classes pass through the merge with no lookup afterwards. Without classes it is the row.
    """

    k: int
    leaves_self_out: bool
    n_classes: int
    n_threads: int
    names: Sequence[str] | None

    def ask(self, shard: Shard, queries: Any, start: int, codes: Integers | None) -> Found:
        """The shard's best rows for a batch of queries, of which the first is query `start`."""
        k = min(self.k + self.leaves_self_out, shard.index.n_rows)
        with counted_from(start, self.names, shard.start):
            distances, rows = shard.index.nearest(queries, k, n_jobs=self.n_threads)
        numbers = (rows + shard.start) * self.n_classes
        return distances, numbers if codes is None else numbers + codes[rows]

    def merge(self, parts: Sequence[Found]) -> Found:
        return merge_nearest(parts, self.k + self.leaves_self_out)

    def conclude(self, answer: Answer, found: Found, start: int) -> Sequence[np.ndarray]:
        """The answer for a batch, once every shard's rows are merged."""
        distances, (rows, codes) = found[0], np.divmod(found[1], self.n_classes)
        if self.leaves_self_out:
            own = start + np.arange(len(rows))
            codes = without_own(codes, rows, own)[0]
            distances, rows = without_own(distances, rows, own)
        with counted_from(start):
            return answer.function(distances, rows, codes)


def distances_and_rows(distances: Floats, rows: Integers, _: Integers) -> Found:
    return distances, rows


def rows_only(_: Floats, rows: Integers, __: Integers) -> tuple[Integers]:
    return (rows,)
