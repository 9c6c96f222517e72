import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import distance as scipy

import nearwise as nw
from tests import oracle
from tests.spellings import BUILT_IN, EVERY

IN_SCIPY = [
    *("braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "euclidean"),
    *("hamming", "jaccard", "mahalanobis", "minkowski", "seuclidean", "sqeuclidean"),
]


def draw(spelling, seed, shape):
    """Zeros, ties, both signs and several magnitudes."""
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(shape) < 0.3, rng.integers(-2, 3, shape), rng.normal(0, 3, shape))
    return abs(values) if spelling == "hellinger" else values


def paired(spelling, x, y):
    metric = nw.get_metric(spelling).learn(draw(spelling, 9, (50, x.shape[1])))
    measure = metric.plain_measure(x.shape[1])
    return measure.paired(measure.prepare(x, "x"), measure.prepare(y, "y"))


def test_the_tests_cover_every_built_in():
    assert {m.name for m in nw.list_metrics() if m.definition.is_built_in} == set(BUILT_IN)


@pytest.mark.parametrize(
    ("name", "a", "b", "expected"),
    [
        ("hassanat", 1, 2, 1 / 3),
        ("hassanat", -1, -2, 1 / 2),
        ("hassanat", -3, -7, 4 / 5),
        ("shasd", -2, 2, 4 / 3),
    ],
)
def test_the_papers_worked_values(name, a, b, expected):
    assert nw.distance([a], [b], name) == expected


@pytest.mark.parametrize("spelling", EVERY)
def test_the_pair_function_matches_the_oracle(spelling):
    for n_features in (2, 8, 21):
        rows = draw(spelling, n_features, (80, n_features))
        metric = nw.get_metric(spelling).learn(rows)
        found = [metric(rows[0], row) for row in rows]
        expected = oracle.distances(rows[:1], rows, spelling)[0]
        assert_allclose(found, expected, **oracle.tolerance(spelling))


def test_features_are_added_in_numpys_order():
    for n_features in (3, 8, 30, 128):
        x, y = draw("shasd", 0, (2, 200, n_features))
        assert (paired("shasd", x, y) == oracle.TERMS["shasd"](x, y).sum(axis=1)).all()


@pytest.mark.parametrize("name", IN_SCIPY)
def test_scipys_distances_match_scipy(name):
    X, Y = draw(name, 0, (2, 12, 9))
    assert_allclose(nw.cdist(X, Y, name), scipy.cdist(X, Y, name), rtol=1e-11)


@pytest.mark.parametrize("name", ["canberra", "chebyshev", "correlation", "hamming", "braycurtis"])
def test_feature_weights_mean_what_they_do_in_scipy(name):
    (X, Y), w = draw(name, 0, (2, 12, 5)), [0, 0.5, 1, 2, 3]
    found = nw.cdist(X, Y, name, feature_weights=w)
    assert_allclose(found, scipy.cdist(X, Y, name, w=w), rtol=1e-11)


def test_variances_can_be_given_as_in_scipy():
    X = draw("", 0, (30, 4)) * [1e-4, 1, 1, 1e5]
    for name, given in (
        ("seuclidean", {"V": X.var(0)}),
        ("mahalanobis", {"VI": np.diag(1 / X.var(0))}),
    ):
        assert_allclose(nw.pdist(X, name, **given), scipy.pdist(X, name, **given), rtol=1e-11)
        with pytest.raises(ValueError, match="learns from training rows"):
            nw.distance(X[0], X[1], name)


def test_mahalanobis_keeps_its_digits_with_nearly_dependent_columns():
    """Mixing the columns changes no Mahalanobis distance, and integers mix without rounding."""
    X = np.random.default_rng(0).integers(-99, 99, (200, 4))
    mixed = np.column_stack([X + 10_000 * X[:, :1], np.full(len(X), 7)])
    assert_allclose(nw.pdist(mixed, "mahalanobis"), scipy.pdist(X, "mahalanobis"), rtol=1e-10)


@pytest.mark.parametrize("spelling", EVERY)
def test_each_declared_property_holds_and_each_denied_one_fails(spelling):
    metric = nw.get_metric(spelling)
    assert metric.is_metric == (nw.check_metric(metric, n_triples=3000) == [])

    x, y, v = draw(spelling, 1, (3, 20_000, 3))
    if spelling == "hellinger":
        with pytest.raises(ValueError, match="0 or more"):
            metric(-x[0] - 1, -y[0])
        assert not metric.sign_symmetric
    else:
        assert metric.sign_symmetric == np.allclose(
            paired(spelling, x, y), paired(spelling, -x, -y)
        )

    x, v = np.vstack([x, 30 * x]), np.vstack([v, 30 * v * [1, 0, 0]])
    ray = [paired(spelling, x, x + t * v) for t in (0.5, 1, 2, 3, 10, 1000)]
    with np.errstate(invalid="ignore"):
        assert metric.ray_monotone == (not (np.diff(ray, axis=0) < -1e-9).any())

    x, y = abs(x[:500]), abs(y[:500])
    assert metric.equals_hassanat == np.allclose(paired(spelling, x, y), paired("hassanat", x, y))


@pytest.mark.parametrize("spelling", EVERY)
def test_no_feature_adds_more_than_the_term_bound(spelling):
    metric = nw.get_metric(spelling).learn(draw(spelling, 9, (50, 3)))
    values = draw(spelling, 2, (400, 3)) * 10.0 ** np.random.default_rng(0).integers(
        0, 40, (400, 3)
    )
    mirror = (lambda x: 0 * x) if spelling == "hellinger" else (lambda x: -x)
    largest = max(
        nw.contributions(x, np.vstack([values, mirror(x)]), metric).max() for x in values[:10]
    )
    largest /= 2 if spelling == "shasd_nd" else 1  # A feature and its direction are two terms.
    assert largest > 50 if metric.term_bound == math.inf else largest <= metric.term_bound + 1e-12


def test_shasd_r_lies_between_half_shasd_and_shasd():
    x, y = draw("", 3, (2, 5000, 4))
    full, ranged = paired("shasd", x, y), paired("shasd_r", x, y)
    assert (full / 2 <= ranged).all()
    assert (ranged <= full).all()


@pytest.mark.parametrize(
    ("spelling", "x", "y", "expected"),
    [
        ("braycurtis", [0, 0], [0, 0], 0),
        ("braycurtis", [2, -1], [-1, 3], 7 / 3),
        ("braycurtis", [1, -2], [-1, 2], math.inf),
        ("manhattan", np.uint8([10, 200]), np.uint8([20, 100]), 110),
        ("lorentzian", [0] * 784, [2] * 784, 784 * math.log(3)),
        ("lorentzian", [0], [1e-17], 1e-17),
        (
            "euclidean",
            np.float32([3e30, 0]),
            np.float32([0, 4e30]),
            np.hypot(*np.float32([3e30, 4e30]).astype(float)),
        ),
        ("euclidean", [1e150, 3e-200, 0], [1e150, 0, 4e-200], 5e-200),
        ("minkowski:p=5000", [9000, 2], [0, 0], 9000),
        ("minkowski:p=inf", [9000, 2], [0, 0], 9000),
        ("chisquare", [3e-200], [1e-200], 1e-200),
        ("cosine", [0, 0], [1, 2], 1),
        ("cosine", [1e-200, 2e-200], [3, 6], 0),
        ("correlation", [0.1, 0.1, 0.1], [1, 2, 4], 1),
        ("shasd_nd", [0, 0], [3, 4], 3 / 4 + 4 / 5 + 5 / 6 + 0.6 / 1.6 + 0.8 / 1.8),
    ],
)
def test_edges_of_the_range(spelling, x, y, expected):
    assert nw.distance(x, y, spelling) == pytest.approx(expected, rel=1e-14, abs=0)


@pytest.mark.parametrize("spelling", ["shasd", "cosine"])
def test_jit_is_the_same_function(spelling):
    metric, (x, y) = nw.get_metric(spelling), draw("", 0, (2, 21))
    assert metric.jit(x, y) == metric(x, y)
