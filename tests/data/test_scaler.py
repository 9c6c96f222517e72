import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from nearwise.data import SCALERS, Scaler, TableEncoder

PEERS = {
    "zscore": StandardScaler(),
    "minmax": MinMaxScaler(),
    "minmax_signed": MinMaxScaler((-1, 1)),
    "robust": RobustScaler(),
}


@parametrize_with_checks([Scaler("robust"), TableEncoder()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", PEERS)
@pytest.mark.parametrize("shape", [(2, 3), (41, 5), (9000, 20), (30, 3000)])
def test_agrees_with_scikit_learn(kind, shape):
    random = np.random.default_rng(0)
    train, new = random.standard_t(2, shape), 5 * random.normal(size=(7, shape[1]))
    scaler = Scaler(kind).fit(train)
    expected = PEERS[kind].fit(train).transform(new)
    assert_allclose(scaler.transform(new), expected, rtol=1e-9, atol=1e-12)
    assert_allclose(scaler.inverse_transform(expected), new, rtol=1e-9, atol=1e-12)


def test_rounds_exactly_as_the_plain_formulas_so_that_ties_fall_alike():
    X = np.random.default_rng(0).integers(0, 17, (9000, 20)).astype(float)
    assert_array_equal(Scaler("zscore").fit_transform(X), (X - X.mean(0)) / X.std(0))
    signed = 2 * (X - X.min(0)) / np.ptp(X, axis=0) - 1
    assert_array_equal(Scaler("minmax_signed").fit_transform(X), signed)


@pytest.mark.parametrize("kind", PEERS)
@pytest.mark.parametrize("unit", [1e3, 1e-18, 1e-200, 1e140])
def test_the_unit_does_not_matter(kind, unit):
    X = np.random.default_rng(0).normal(size=(50, 2))
    X[:40, 0] = 0
    scaled = Scaler(kind).fit_transform(X)
    assert_allclose(Scaler(kind).fit_transform(X * unit), scaled, atol=1e-12)
    assert np.ptp(scaled[:, 0]) > 0.9


def test_robust_uses_the_deviation_where_the_quartiles_meet():
    X = np.r_[np.zeros(8), 3.0, 9.0][:, None]
    assert_allclose(Scaler("robust").fit_transform(X), X / X.std())


@pytest.mark.parametrize("kind", ["zscore", "minmax", "robust"])
def test_rounding_noise_is_not_blown_up(kind):
    X = np.column_stack([np.full(99, 0.1), np.resize([0.3, 0.1 + 0.2], 99)])
    scaled = Scaler(kind).fit_transform(X)
    assert not scaled[:, 0].any()
    assert np.abs(scaled).max() < 1e-15


@pytest.mark.parametrize("kind", SCALERS)
def test_keeps_float32_and_leaves_its_input_alone(kind):
    X = np.arange(12, dtype=np.float32).reshape(4, 3)
    scaler = Scaler(kind)
    scaled = scaler.fit_transform(X)
    assert scaled.dtype == np.float32 and not np.shares_memory(scaled, X)
    assert_array_equal(X.ravel(), np.arange(12))
    json.dumps({k: v for k, v in vars(scaler).items() if not isinstance(v, np.ndarray)})


@pytest.mark.parametrize("passthrough", [[1], [False, True]])
def test_named_columns_pass(passthrough):
    scaled = Scaler("minmax", passthrough=passthrough).fit_transform([[2, 5], [4, 9]])
    assert scaled.tolist() == [[0, 5], [1, 9]]


def test_without_the_mean_zero_stays_zero():
    scaled = Scaler("minmax_signed", with_mean=False).fit_transform([[0], [-2], [6]])
    assert scaled.tolist() == [[0], [-0.5], [1.5]]


def test_a_plain_binary_column_is_scaled():
    X = np.array([[0, 0], [1, 0], [1, 0], [0, 0]])
    assert Scaler().fit_transform(X)[:, 0].tolist() == [-1, 1, 1, -1]


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="Did you mean 'zscore'"):
        Scaler("z-score").fit([[1.0]])
    with pytest.raises(ValueError, match="does not fit 1 features"):
        Scaler(passthrough=[3]).fit([[1.0]])


@pytest.mark.parametrize("kind", SCALERS)
@pytest.mark.parametrize("shape", [(20_001, 1), (5500, 3), (903, 20)])
def test_a_long_table_is_scaled_as_each_of_its_rows_would_be(kind, shape):
    X = np.asfortranarray(np.random.default_rng(0).gamma(2, size=shape))
    X[-1, 0], X[-2, -1] = -50, 90
    scaler = Scaler(kind)
    scaled = scaler.fit_transform(X)
    assert_array_equal(scaled, (X - scaler.center_) / scaler.spread_ + scaler.shift_)
    assert_array_equal(scaled, scaler.transform(X))
    if kind == "minmax":
        assert_array_equal([scaled.min(axis=0), 1 - scaled.max(axis=0)], 0)
