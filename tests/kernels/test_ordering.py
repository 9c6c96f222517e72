import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nearwise.kernels.ordering import MOST_DIGITS, order_finds

DISTANCES = {
    "spread": lambda rng, n: rng.random(n),
    "crowded at the radius": lambda rng, n: rng.random(n) ** 0.01,
    "one far from the rest": lambda rng, n: np.where(np.arange(n) == 5, 1e12, rng.random(n)),
    "ties": lambda rng, n: rng.integers(3, size=n) / 7,
    "infinite and signed": lambda rng, n: rng.choice([-np.inf, -1, -0.0, 0.0, 1e308, np.inf], n),
    "tiny": lambda rng, n: rng.integers(99, size=n) * 5e-324,
}


@pytest.mark.parametrize("kind", DISTANCES)
def test_finds_are_sorted_by_distance_and_then_row(kind):
    rng, counts = np.random.default_rng(0), [0, 1, 12, 13, 0, 33, 200, 5000]
    distances = np.concatenate([DISTANCES[kind](rng, n) for n in counts])
    rows, offsets = rng.permutation(len(distances)), np.cumsum([0, *counts])
    order = np.lexsort((rows, distances, np.repeat(np.arange(len(counts)), counts)))
    expected = distances[order], rows[order]
    room = np.empty(5000), np.empty(5000, np.int64)
    order_finds(offsets, distances, rows, room, np.empty(MOST_DIGITS + 1, np.int64))
    assert_array_equal(distances, expected[0])
    assert_array_equal(rows, expected[1])
