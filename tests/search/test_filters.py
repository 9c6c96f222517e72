import numpy as np
import pytest
from numba import typeof
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from nearwise.kernels.screen import SCREEN
from nearwise.search import Index
from nearwise.search.batches import NOTHING, Search
from nearwise.search.planner import Stage
from nearwise.search.tiles import Product, Tile32
from tests.hard_data import (
    KINDS,
    check_every_path,
    check_random_case,
    every_filter,
    make,
    suited,
    through,
)
from tests.spellings import EVERY


@pytest.mark.parametrize("spelling", EVERY)
def test_every_path_gives_the_same_answer_on_hard_data(spelling):
    checked = 0
    for seed, kind in enumerate(kind for kind in KINDS if kind != "float32"):
        rng = np.random.default_rng(seed)
        shape = rng.integers(100, 900), rng.choice([1, 3, 8, 13, 45]), rng.integers(1, 7)
        if data := suited(spelling, *make(kind, rng, *shape)):
            check_every_path(*data, spelling, int(rng.choice([1, 10, 40])))
            checked += 1
    assert checked >= 3


@pytest.mark.parametrize("spelling", ["shasd", "euclidean"])
def test_random_shapes(spelling):
    assert all(check_random_case(seed, [spelling], options=False) for seed in range(150))


@pytest.mark.parametrize(
    ("spelling", "weighted", "gaps"),
    [
        ("shasd", True, True),
        ("euclidean", True, False),
        ("braycurtis", False, True),
        ("chebyshev", True, True),
    ],
)
def test_weights_and_gaps(spelling, weighted, gaps):
    for seed, kind in enumerate(
        ["gaussian", "ties", "mostly zero", "near float32 ties", "huge"] * 2
    ):
        rng = np.random.default_rng(seed)
        n_features = 2 if seed < 5 else 13
        data = make(kind, rng, 500, n_features, 5)
        data = [np.where(rng.random(x.shape) < 0.25 * gaps, np.nan, x) for x in data]
        weights = np.resize([2, 0.01, 0, 1], n_features) if weighted else None
        check_every_path(*data, spelling, 40, weights)


@pytest.mark.parametrize("spelling", ["shasd", "braycurtis"])
@pytest.mark.parametrize("shape", [(200, 5000), (20_000, 9)])
def test_many_features_and_many_chunks(spelling, shape):
    for kind in ("gaussian", "sorted", "ties"):
        check_every_path(*make(kind, np.random.default_rng(0), *shape, 3), spelling, 10)


@pytest.mark.parametrize("spelling", ["shasd", "euclidean"])
def test_wide_rows_that_are_scored_ahead_in_several_chunks(spelling):
    for kind in ("gaussian", "sorted", "ties"):
        check_every_path(*make(kind, np.random.default_rng(0), 4500, 130, 6), spelling, 40)


@pytest.mark.parametrize("spelling", ["shasd", "euclidean", "braycurtis"])
@pytest.mark.parametrize(("shape", "k"), [((40_000, 33), 130), ((17_000, 5), 700)])
def test_chunks_that_are_lengthened_for_a_large_k(spelling, shape, k):
    for kind in ("gaussian", "ties"):
        check_every_path(*make(kind, np.random.default_rng(0), *shape, 2), spelling, k)


@pytest.mark.parametrize(("n_queries", "n_jobs"), [(11, 1), (11, 2), (70, 2)])
def test_wide_rows_when_float32_gives_up_on_some_queries(n_queries, n_jobs):
    rows, queries = make("gaussian", np.random.default_rng(0), 9000, 130, n_queries)
    queries[[0, 4, 5, 6, 7, 9], 0] = 1e-30
    found = Index(rows, "manhattan", algorithm="brute").nearest(queries, 5, n_jobs=n_jobs)[1]
    assert_array_equal(found, cdist(queries, rows, "cityblock").argsort()[:, :5])


def test_wide_rows_are_measured_little_more_than_k_times():
    rows, queries = make("gaussian", np.random.default_rng(0), 640, 4000, 4)
    table = Index(rows, "euclidean").table
    found = Search(table, queries, 40, np.inf, NOTHING, NOTHING)._attempt(
        Stage(Product(table)), np.arange(4), (0, 1)
    )
    assert found.wasted.mean() < 5


def test_a_float32_total_that_rounds_up_at_every_feature():
    """The nearest row then scores 0.6% too much, and far above the rows that it beats."""
    n = 100_000
    rows = np.zeros((8, n))
    rows[:, 0] = 1 + n * 2.0**-24 * 1.01
    rows[-1, 0], rows[-1, 1:] = 1, 2.0**-24 * 1.001
    table = Index(rows, "manhattan").table
    assert through(Tile32(table), np.zeros((1, n)), 1)[1].item() == 7


def test_a_query_equal_to_a_row_at_huge_magnitudes():
    """Its limit is zero, which makes a ratio's unit as small as it can be."""
    check_every_path(*make("huge", np.random.default_rng(1), 115, 2, 4), "braycurtis", 1)


@pytest.mark.parametrize("spelling", ["shasd", "euclidean", "braycurtis"])
def test_filters_rule_most_rows_out(spelling):
    rows, queries = make("gaussian", np.random.default_rng(0), 20_000, 4, 16)
    table = Index(rows, spelling).table
    search = Search(table, queries, 5, np.inf, NOTHING, NOTHING)
    for filter in every_filter(table)[1:]:
        found = search._attempt(Stage(filter), np.arange(16), (0, 1))
        assert found.wasted.mean() < 0.05 * len(rows), filter.name


@pytest.mark.parametrize("spelling", ["shasd", "cosine", "braycurtis", "minkowski:p=3"])
def test_screens_have_the_type_that_routines_are_compiled_for(spelling):
    """A call by address is not checked, so an int in place of a float would be misread."""
    rows, queries = make("gaussian", np.random.default_rng(0), 100, 4, 3)
    for filter in every_filter(Index(rows, spelling).table):
        assert typeof(filter.screen(queries, filter.chunk)) == SCREEN, filter.name
