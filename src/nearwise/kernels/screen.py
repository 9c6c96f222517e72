"""What the filters that scan every row have in common.

Such a filter gives each row a score, and each query a budget that follows from its limit. A row
that scores above the budget cannot be within the limit. A score of NaN proves nothing.
"""

import math
from typing import NamedTuple

from numba import types

from nearwise.arrays import Floats, Integers
from nearwise.jit import bare_kernel, inline
from nearwise.simd.calls import BYTES, FLOAT, FLOATS, INT, INTEGERS, Bytes

RUN = 64  # consecutive rows that are visited together: one bit each in a mask
GROUP = 4  # queries that share each load of the rows
WIDE_ROW = 128  # features, from which a row is slow to fetch and measure


class Scale(NamedTuple):
    """How a distance turns back into the total of terms that gives it, with room for rounding."""

    inner: float
    root: float
    outer: float
    tiny: float  # covers terms that underflowed
    ceiling: float  # Past this, terms may have overflowed, and no total is trusted.
    bend: float = 0.0  # With 1, a total t stands as t / (1 + t).


class Waiting(NamedTuple):
    """For each query, the rows that were put off. See `deferral`."""

    defer: int
    recall: int
    entries: Integers  # [query][entry]: a row's number, above a bound on its total
    starts: Integers  # per query, where its entries that are still to be recalled start...
    ends: Integers  # ...and end
    units: Floats  # per query, what turns a total into a bound's whole units
    gaps: Floats  # per query, how far a neighbour's bound falls short of its total


class Screen(NamedTuple):
    """One filter, set up for one batch of queries. An address of 0 is a step that it lacks."""

    pack: int  # pack(rows, screen, first, last) lays out those runs in `values`
    tune: int  # tune(rows, screen, queries, q, limit) fits a query's `panel` to its limit
    score: int  # score(rows, screen, q, first, last, to) puts a group's scores at position `to`
    cut: int
    sift: int
    starts: Integers  # the first row of each run, in the order of visiting
    chunk: int  # runs that are sifted together
    piece: int  # runs that `values` holds. If fewer, `scores` holds every query's, not a group's.
    values: Bytes
    panel: Bytes  # the queries, as `score` takes them
    scores: Bytes
    constants: Floats
    room: Bytes
    scale: Scale
    offsets: Floats  # per query: its budget is offset + gain · total
    gains: Floats
    retune_below: Floats  # per query
    waiting: Waiting


_SCALE = types.NamedUniTuple(FLOAT, len(Scale._fields), Scale)
_WAITING = types.NamedTuple([INT, INT, *[INTEGERS] * 3, FLOATS, FLOATS], Waiting)
SCREEN = types.NamedTuple(
    [*[INT] * 5, INTEGERS, INT, INT, *[BYTES] * 3, FLOATS, BYTES, _SCALE, *[FLOATS] * 3, _WAITING],
    Screen,
)


@inline
def total_at(scale: Scale, limit: float) -> float:
    """The greatest total that a row within `limit` can have."""
    total = limit * scale.inner
    if scale.root != 1:
        total = total * total if scale.root == 2 else math.pow(total, scale.root)
    total = total * scale.outer + scale.tiny
    if not total <= scale.ceiling:
        return math.inf
    return total / (1 + total) if scale.bend else total


@bare_kernel
def add_totals(scale: Scale, distances: Floats, out: Floats) -> None:
    for i in range(len(distances)):
        out[i] += total_at(scale, distances[i])


@inline
def budget(screen: Screen, q: int, limit: float) -> float:
    total = total_at(screen.scale, limit)
    return screen.offsets[q] + screen.gains[q] * total if total < math.inf else total
