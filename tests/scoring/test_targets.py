import numpy as np
import pandas as pd
import polars as pl
import pytest

from nearwise.scoring.targets import read_target

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("y", "is_quantity"),
    [
        (RANDOM.normal(size=12), True),
        (RANDOM.integers(18, 90, size=500), True),
        (RANDOM.geometric(0.2, size=5000), True),
        (np.arange(400) % 40, False),
        (np.arange(3000) % 1000 + 1.0, False),
        (np.array([0.5, 1.5] * 9), False),
        (np.array([True, False] * 9), False),
        (np.array([f"class {i % 50}" for i in range(100)]), False),
    ],
)
def test_numbers_with_many_values_are_a_quantity(y, is_quantity):
    assert (read_target(y, len(y)).classes is None) == is_quantity


def test_task_overrides():
    assert read_target([0, 1, 0, 1], 4, "regression").classes is None
    assert len(read_target(np.arange(100) // 2 * 7, 100, "classification").classes) == 50


@pytest.mark.parametrize(
    "make", [list, np.array, pd.Series, pd.Categorical, pl.Series, pd.DataFrame]
)
def test_labels_of_any_type(make):
    target = read_target(make(["b", "a", "b"]), 3)
    assert (list(target.classes), list(target.values)) == (["a", "b"], [1, 0, 1])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, np.nan, 1], "missing in row 1"),
        (["a", np.nan, "b"], "missing in row 1"),
        (["a", "b", None], "missing in row 2"),
        (pd.Series(["a", pd.NA, "b"], dtype="string"), "missing in row 1"),
        (pl.Series(["a", None, "b"]), "missing in row 1"),
        ([1, 2], "X has 3 rows"),
        ("aaa", "X has 3 rows"),
        (["a"] * 3, "nothing to tell apart"),
        (["a", "b", "c"], "label of its own"),
        (["a", 1, 1], "mixes kinds"),
        ([0.5, 1.5, np.inf], "infinity"),
    ],
)
def test_bad_targets_are_refused(y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read_target(y, 3)


def test_numbers_declared_as_categories_are_classes():
    codes = pd.Series(np.arange(100) % 25 * 7)
    assert read_target(codes, 100).classes is None
    assert len(read_target(codes.astype("category"), 100).classes) == 25


def test_a_masked_label_is_missing():
    with pytest.raises(ValueError, match="missing in row 2"):
        read_target(np.ma.masked_equal([0, 1, -9, 1], -9), 4)


@pytest.mark.parametrize("values", [[-128, 127, 3], [5, 6, 7], [0, 10**9]])
def test_many_whole_labels_are_numbered_as_by_sorting(values):
    y = np.random.default_rng(0).choice(values, 1000).astype(np.int8 if values[0] < 0 else int)
    target, (classes, codes) = read_target(y, 1000), np.unique(y, return_inverse=True)
    assert target.classes.dtype == y.dtype and target.classes.tolist() == classes.tolist()
    assert target.values.tolist() == codes.tolist()


def test_a_regression_on_text_names_the_text():
    with pytest.raises(ValueError, match=r"predicts numbers.*well"):
        read_target(["well", "sick", "well"], 3, "regression")
