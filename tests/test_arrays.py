import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nearwise import arrays
from nearwise.arrays import as_rows


@pytest.fixture(autouse=True)
def many_pieces(monkeypatch):
    monkeypatch.setattr(arrays, "_PIECE", 5000)
    monkeypatch.setattr(arrays, "_TASK", 11_000)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.int32, np.float32])
def test_threads_copy_every_row(form):
    X = form(np.arange(70_000.0).reshape(-1, 7))
    rows = as_rows(X, copy=True, n_jobs=2)
    assert rows.flags.c_contiguous and not np.shares_memory(rows, X)
    assert_array_equal(rows, X)


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize("row", [0, 600, 1571, 9998])
def test_the_first_refused_value_is_named(row, copy):
    X = np.full((10_000, 7), 1e149)
    X[row, 3], X[-1, -1] = 2e150, np.nan
    with pytest.raises(ValueError, match=f"2e.150 at row {row}, column 3"):
        as_rows(X, copy=copy, n_jobs=2)
    X[row, 3] = 0
    assert np.isnan(as_rows(X, allow_nan=True, copy=copy)[-1, -1])
    with pytest.raises(ValueError, match="NaN at row 9999, column 6"):
        as_rows(X, copy=copy, n_jobs=2)
