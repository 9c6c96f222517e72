import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist

from nearwise.estimators.tuning.projection import Mixing, Terms
from nearwise.estimators.tuning.scalers import ALL_SCALERS, Bases, Space


@pytest.mark.parametrize("name", [name for name in ALL_SCALERS if name != "raw"])
def test_the_kept_scaler_is_the_one_that_was_tried_in_any_unit(name):
    rng = np.random.default_rng(0)
    codes = rng.integers(3, size=80)
    rows = np.column_stack([rng.normal(size=(80, 3)) + codes[:, None], np.eye(2)[codes % 2]])
    is_category = np.arange(5) >= 3
    space = Space(name, Bases(rows, is_category))
    tried = space.taught(space.based(), codes, np.arange(80))
    assert_allclose(space.projection(codes).apply(rows), tried, atol=1e-9)

    rescaled = rows * [1000, 1e-18, 1, 1, 1]
    kept = Space(name, Bases(rescaled, is_category)).projection(codes)
    assert_allclose(pdist(kept.apply(rescaled)), pdist(tried), atol=1e-6)


@pytest.mark.parametrize("n_terms", [1, 4, 11])
def test_a_mixing_adds_its_terms_one_by_one(n_terms):
    """A saved model's neighbours depend on that order."""
    rng = np.random.default_rng(n_terms)
    rows, matrix, offset = (rng.normal(size=size) for size in [(37, 5), (n_terms, 9), 9])
    terms = Terms(rng.integers(5, size=n_terms), np.arange(n_terms) % 4)
    expected = np.tile(offset, (37, 1))
    for column, power, weights in zip(terms.columns, terms.powers, matrix, strict=True):
        x = rows[:, [column]]
        soft = x / np.sqrt(1 + x * x)
        expected += [x, soft, soft * soft, soft * soft * soft][power] * weights
    assert_array_equal(Mixing(terms, matrix, offset).apply(rows), expected)


@pytest.mark.parametrize("name", ["linear", "curved"])
def test_kept_components_of_wide_rows_are_those_of_the_scaler(name):
    rows = np.random.default_rng(0).normal(size=(30, 300))
    space = Space(name, Bases(rows, np.zeros(300, bool)))
    assert_array_equal(space.based(np.array([7, 2])), space.base.apply(rows[[7, 2]]))
