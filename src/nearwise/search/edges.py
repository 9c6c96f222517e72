"""Neighbour lists of unequal length: distances, rows, and the offset at which each query starts."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nearwise.arrays import Floats, Integers

Edges = tuple[Floats, Integers, Integers]
Pairs = tuple[Integers, Integers, Floats]  # query, row and distance


def sorted_edges(parts: Iterable[Pairs], n_queries: int) -> Edges:
    """Pairs in any order, as each query's rows by distance and then by row number."""
    nothing = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    query, row, distance = map(np.concatenate, zip(nothing, *parts, strict=True))
    rises = (distance[1:] > distance[:-1]) | (distance[1:] == distance[:-1]) & (row[1:] > row[:-1])
    if not np.where(query[1:] == query[:-1], rises, query[1:] > query[:-1]).all():
        order = np.lexsort((row, distance, query))
        query, row, distance = query[order], row[order], distance[order]
    return distance, row, np.searchsorted(query, np.arange(n_queries + 1))


def joined_edges(parts: Sequence[Edges]) -> Edges:
    """The lists of successive batches of queries, as one."""
    distances, rows, offsets = zip(*parts, strict=True)
    counts = np.concatenate([[0], *map(np.diff, offsets)])
    return np.concatenate(distances), np.concatenate(rows), np.cumsum(counts)


def owners(offsets: Integers) -> Integers:
    """The query that each entry belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def without_own(distances: Any, indices: Integers, own: Integers) -> tuple[Any, Integers]:
    """One column fewer: each query's `own` row goes, or if it is not listed, its farthest."""
    keep = indices != own[:, None]
    keep[keep.all(axis=1), -1] = False
    shape = len(indices), indices.shape[1] - 1
    return distances[keep].reshape(shape), indices[keep].reshape(shape)
