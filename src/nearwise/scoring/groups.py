"""Rows that must stay on one side of a split: a patient's rows, and copies of a row."""

from typing import Any

import numpy as np

from nearwise.scoring.targets import as_column, distinct_values

_VALUES_AT_ONCE = 1 << 18


def group_codes(groups: Any, n_rows: int) -> np.ndarray:
    """Groups of any spelling as codes from 0."""
    return distinct_values(as_column(groups, "groups", n_rows), "groups")[1]


def identical_rows(rows: np.ndarray) -> np.ndarray:
    """Codes from 0, in order of first appearance, that identical rows share."""
    hashes = np.empty(len(rows), dtype=np.uint64)
    salt = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64) | 1
    step = max(1, _VALUES_AT_ONCE // rows.shape[1])
    for start in range(0, len(rows), step):
        # Adding zero turns -0.0 into 0.0.
        bits = np.add(rows[start : start + step], 0.0, dtype=np.float64).view(np.uint64)
        for _ in range(2):  # Small whole numbers differ only in their top bits, so spread those.
            bits ^= bits >> 32
            bits *= salt
        hashes[start : start + step] = bits.sum(axis=1)
    ordered = np.sort(hashes)
    if (ordered[1:] != ordered[:-1]).all():
        return np.arange(len(rows))
    return in_order_of_appearance(hashes)


def are_copies(rows: np.ndarray, identical: np.ndarray) -> bool:
    """Whether over 1% of rows repeat another, and far more than coarse features would explain."""
    repeats = len(rows) - identical.max() - 1
    if repeats <= len(rows) / 100:
        return False
    unrelated = np.random.default_rng(0).permuted(rows, axis=0)
    return bool(len(rows) - identical_rows(unrelated).max() - 1 < repeats / 2)


def joined(first: np.ndarray | None, second: np.ndarray) -> np.ndarray:
    """The finest groups that keep together every group of both codings."""
    if first is None:
        return second
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = coo_array((np.ones(len(first), bool), (first, second + offset)), shape=(size, size))
    return connected_components(links, directed=False)[1][first].astype(np.int64)


def in_order_of_appearance(values: np.ndarray) -> np.ndarray:
    """Codes from 0 that do not depend on how the values are spelled."""
    distinct, codes = distinct_values(values, "values")
    first = np.full(len(distinct), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return np.argsort(np.argsort(first))[codes]
