import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nearwise as nw
from nearwise.search import batches
from tests import oracle
from tests.hard_data import KINDS, make, suited
from tests.spellings import EVERY


@pytest.mark.parametrize("spelling", EVERY)
def test_cdist_matches_the_oracle_on_hard_data(spelling):
    checked = 0
    for seed, kind in enumerate(kind for kind in KINDS if kind != "float32"):
        if data := suited(spelling, *make(kind, np.random.default_rng(seed), 333, 13, 9)):
            rows, queries = data
            found = nw.cdist(queries, rows, nw.get_metric(spelling).learn(rows))
            truth = oracle.distances(queries, rows, spelling)
            assert_allclose(found, truth, **oracle.tolerance(spelling), err_msg=kind)
            checked += 1
    assert checked >= 3


@pytest.mark.parametrize("spelling", ["shasd", "euclidean", "lorentzian"])
@pytest.mark.parametrize(("scale", "n_features"), [(1, 21), (1e-12, 21), (1e30, 21), (1, 3000)])
def test_float32(spelling, scale, n_features):
    rows = (np.random.default_rng(0).standard_normal((70, n_features)) * scale).astype("f4")
    found = nw.cdist(rows[:20], rows, spelling)
    assert found.dtype == np.float32
    assert_allclose(found, oracle.distances(rows[:20], rows, spelling), rtol=1e-5)
    assert nw.cdist(rows[:1].astype(float), rows, spelling).dtype == np.float64


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (1, 1), (3, 700), (700, 3), (131, 1500)])
def test_any_shape_on_any_threads(shape, n_jobs, monkeypatch):
    monkeypatch.setattr(batches, "_WORTH_A_THREAD", 1e-9)
    X, Y = (np.random.default_rng(n).standard_normal((n, 17)) for n in shape)
    assert_allclose(nw.cdist(X, Y, n_jobs=n_jobs), oracle.distances(X, Y, "shasd"), rtol=1e-12)
    upper = oracle.distances(Y, Y, "shasd")[np.triu_indices(len(Y), 1)]
    assert_allclose(nw.pdist(Y, n_jobs=n_jobs), upper, rtol=1e-12)


def test_scaling_up_for_gaps_does_not_overflow():
    x = [1205.0, np.nan, np.nan]  # Its 100th power is finite, but three times that is not.
    found = nw.distance(x, [0, 0, 0], "minkowski:p=100", missing="skip")
    assert found == pytest.approx(1205 * 3**0.01, rel=1e-14)


def test_gaps_are_skipped_and_the_rest_scaled_up():
    x, y = [1, np.nan, 0, 0], [[3, 1, np.nan, 1], [np.nan, 1, np.nan, np.nan]]
    assert nw.cdist([x], y, "manhattan", missing="skip").tolist() == [[6, np.inf]]
    assert nw.contributions(x, y[0], "manhattan", missing="skip").tolist() == [4, 0, 0, 2]
    rows = np.random.default_rng(0).choice([np.nan, -1, 0, 2], (200, 3))
    for spelling in ("shasd", "braycurtis"):
        found = nw.cdist(rows, rows, spelling, missing="skip")
        assert_allclose(found, oracle.distances(rows, rows, spelling), rtol=1e-12)


@pytest.mark.parametrize("spelling", EVERY)
def test_shares_add_up_to_the_distance(spelling):
    rows = abs(make("mostly zero", np.random.default_rng(0), 60, 5, 0)[0]) * 9000
    metric = nw.get_metric(spelling).learn(rows)
    shares = nw.contributions(rows[1], rows, metric)
    assert shares.shape == (60, 5 + len(metric.extra_shares))
    assert (shares >= 0).all()
    assert_allclose(shares.sum(axis=1), [metric(rows[1], row) for row in rows], rtol=1e-12)


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("shasd", [3 / 4, 4 / 5, 0]),
        ("euclidean", [9 / 5, 16 / 5, 0]),
        ("chebyshev", [0, 4, 0]),
        ("shasd_nd", [3 / 4 + 0.6 / 1.6, 4 / 5 + 0.8 / 1.8, 0, 5 / 6]),
    ],
)
def test_known_shares(spelling, expected):
    assert_allclose(nw.contributions([0, 0, 0], [3, 4, 0], spelling), expected)


def test_a_tied_maximum_goes_to_the_first_feature():
    assert nw.contributions([0, 0, 0], [1, 2, -2], "chebyshev").tolist() == [0, 2, 0]


def test_frames_with_columns_in_another_order_are_refused():
    frame = pd.DataFrame({"a": [1], "b": [50]})
    for function in (nw.cdist, nw.distance, nw.contributions):
        with pytest.raises(ValueError, match=r"Column 0 of . is 'b'.* it is 'a'"):
            function(frame, frame[["b", "a"]])


@pytest.mark.parametrize("bad", [np.nan, -np.inf, 1e151])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9000), (9000, 2), (70, 300)])
def test_a_refused_value_is_found_wherever_it_is(shape, bad, monkeypatch):
    """Chebyshev's maximum would pass over a NaN, and each thread checks its own part."""
    monkeypatch.setattr(batches, "_WORTH_A_THREAD", 1)
    for which, row in [(0, 0), (0, shape[0] - 1), (1, 0), (1, shape[1] - 1)]:
        tables = [np.ones((n, 17), np.float32 if np.isinf(bad) else float) for n in shape]
        tables[which][row, 16] = bad
        with pytest.raises(ValueError, match=f"{'XY'[which]} contains .* row {row}, column 16"):
            nw.cdist(*tables, "chebyshev", n_jobs=2)
        if len(tables[which]) < 1000:
            with pytest.raises(ValueError, match=f"row {row}, column 16"):
                nw.pdist(tables[which], "chebyshev", n_jobs=2)


def test_a_distance_defined_again_replaces_the_earlier_one():
    for factor in (1, 2):
        nw.summed(lambda a, b, f=factor: f * abs(a - b), name="again")
        assert nw.distance([0], [3], "again") == 3 * factor
