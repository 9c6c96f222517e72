import gc
import os
import pickle

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import nearwise as nw
from nearwise.distributed import NearestNeighbors
from nearwise.distributed import index as sharded
from tests.distributed.answers import assert_same, one_machine, wait_until

UNEVEN = ((0, 2, 70, 0, 1, 77, 0), (3, 1))


# With two rows to a shard, each has fewer than k, and the tree of merges has three levels.
@pytest.mark.parametrize("shard_rows", [None, 40, 2])
def test_ties_go_to_the_earlier_row_of_the_whole_table(client, rows, queries, shard_rows):
    model = NearestNeighbors(9, metric="manhattan", shard_rows=shard_rows)
    model.fit(da.from_array(rows, UNEVEN))
    truth = np.abs(queries[:, None] - rows).sum(axis=2)
    order = np.argsort(truth, axis=1, kind="stable")[:, :9]

    assert max(model.shard_sizes_) <= (shard_rows or 150)
    assert_same(model.kneighbors(queries), (np.take_along_axis(truth, order, 1), order))


def test_every_row_can_be_asked_for_but_no_more(client, rows, queries):
    model = NearestNeighbors(shard_rows=40).fit(da.from_array(rows, 64))
    assert_same(model.kneighbors(queries, 150), one_machine(rows, queries, 150))
    with pytest.raises(ValueError, match="n_neighbors=151 is more than the 150 rows"):
        model.kneighbors(queries, 151)
    with pytest.raises(ValueError, match="the 149 other rows"):
        model.kneighbors(None, 150)


def test_queries_of_every_kind_in_several_batches(client, rows, queries, monkeypatch):
    monkeypatch.setattr(sharded, "_BATCH_VALUES", 40)
    model = NearestNeighbors(shard_rows=80).fit(da.from_array(rows, 64))
    expected = one_machine(rows, queries)
    lazy = model.kneighbors(da.from_array(queries, ((4, 0, 19), (2, 2))))

    assert all(isinstance(array, da.Array) and array.shape == (23, 5) for array in lazy)
    assert_same(lazy, expected)
    assert_same(model.kneighbors(queries.tolist()), expected)
    assert_same([model.kneighbors(queries, return_distance=False)], expected[1:])
    for nothing in (queries[:0], da.from_array(queries)[:0]):
        assert_same(model.kneighbors(nothing), [part[:0] for part in expected])


def test_a_row_is_left_out_of_its_own_neighbours_by_position(client, monkeypatch):
    monkeypatch.setattr(sharded, "_BATCH_VALUES", 14)
    copies = np.tile([[0.0, 1.0], [2.0, 2.0]], (10, 1))
    model = NearestNeighbors(3, shard_rows=6).fit(da.from_array(copies, 7))
    assert_same(model.kneighbors(), one_machine(copies, None, 3))


def test_rows_are_numbered_after_a_filter(client, rows, queries):
    X = da.from_array(rows, (20, 4))
    kept = X[X[:, 0] > 0]
    model = NearestNeighbors(shard_rows=25).fit(kept)
    assert_same(model.kneighbors(queries), one_machine(rows[rows[:, 0] > 0], queries))
    assert np.isnan(kept.shape[0])


def test_rows_are_loaded_once_by_workers_and_stay_there(client, rows, queries, tmp_path):
    def load(start):
        with (tmp_path / str(start)).open("a") as log:
            print(os.getpid(), file=log)
        return rows[start : start + 25]

    blocks = [da.from_delayed(dask.delayed(load)(i), (25, 4), float) for i in range(0, 150, 25)]
    model = NearestNeighbors(shard_rows=25).fit(da.concatenate(blocks))
    held = [sum(key[0].startswith("shard") for key in keys) for keys in client.has_what().values()]
    for _ in range(2):
        assert_same(model.kneighbors(queries), one_machine(rows, queries))

    loaders = [int(pid) for log in tmp_path.iterdir() for pid in log.read_text().split()]
    assert len(loaders) == 6
    assert set(loaders) <= set(client.run(os.getpid).values())
    assert held == [3, 3]
    del model
    gc.collect()
    wait_until(lambda: not any(client.has_what().values()))


def test_options_reach_every_shard(client, rows, queries):
    gaps = np.where(np.arange(600).reshape(150, 4) % 7 == 0, np.nan, rows).astype(np.float32)
    options = {"metric": "manhattan", "missing": "skip", "feature_weights": [1, 2, 0.5, 3]}
    model = NearestNeighbors(shard_rows=40, **options).fit(da.from_array(gaps))
    assert_same(model.kneighbors(gaps[:20]), one_machine(gaps, gaps[:20], **options))


@pytest.mark.parametrize("name", ["seuclidean", "mahalanobis"])
def test_a_distance_that_learns_must_have_learned(client, rows, queries, name):
    rows = rows * np.arange(1, 151)[:, None]  # Each shard alone would learn something else.
    with pytest.raises(ValueError, match=r"learns from all the training rows.*metric_params"):
        NearestNeighbors(metric=name).fit(da.from_array(rows))
    model = NearestNeighbors(metric=nw.get_metric(name).learn(rows), shard_rows=40)
    model.fit(da.from_array(rows))
    assert_same(model.kneighbors(queries), one_machine(rows, queries, metric=name))


def test_errors_count_rows_from_the_start_of_the_table(client, rows, monkeypatch):
    monkeypatch.setattr(sharded, "_BATCH_VALUES", 200)
    bad = rows.copy()
    bad[[131, 149], 2] = np.nan
    model = NearestNeighbors(shard_rows=10)
    with pytest.raises(ValueError, match="NaN at row 131, column 2"):
        model.fit(da.from_array(bad, 64))
    with pytest.raises(NotFittedError):
        model.kneighbors(rows)
    model.set_params(shard_rows=75).fit(da.from_array(rows))
    with pytest.raises(ValueError, match="NaN at row 131, column 2"):
        model.kneighbors(bad)
    with pytest.raises(ValueError, match="NaN at row 131, column 2"):
        model.kneighbors(da.from_array(bad))[1].compute()


@pytest.mark.parametrize(
    ("options", "X", "error", "message"),
    [
        ({}, np.ones((3, 2)), TypeError, "must be a Dask array"),
        ({}, da.ones(3), ValueError, r"shape is \(3,\)"),
        ({}, da.ones((0, 2)), ValueError, "no rows"),
        ({"metric": "precomputed"}, da.ones((3, 3)), ValueError, "needs a named distance"),
        ({"shard_rows": 0}, da.ones((3, 2)), ValueError, "shard_rows=0"),
        ({"feature_weights": [1]}, da.ones((3, 2)), ValueError, "feature_weights has shape"),
    ],
)
def test_mistakes_in_fit_are_named(client, options, X, error, message):
    with pytest.raises(error, match=message):
        NearestNeighbors(**options).fit(X)


def test_mistakes_after_fit_are_named(client, rows):
    model = NearestNeighbors(3, shard_rows=90).fit(da.from_array(rows))
    for narrow in (rows[:, :3], da.from_array(rows[:, :3])):
        with pytest.raises(ValueError, match="X has 3 features, but the model has 4"):
            model.kneighbors(narrow)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(model)
    assert clone(model).get_params() == model.get_params()


def test_a_cluster_is_needed(rows):
    with pytest.raises(ValueError, match="no Dask cluster"):
        NearestNeighbors().fit(da.from_array(rows))


def test_named_weights_must_be_in_the_order_of_the_columns(client, tmp_path):
    frame = pd.DataFrame({"a": [0.0, 1.0], "b": [2.0, 3.0]})
    frame.to_parquet(tmp_path / "rows.parquet")
    with pytest.raises(ValueError, match="the weight of 'b' where X has 'a'"):
        NearestNeighbors(1, feature_weights=pd.Series({"b": 1, "a": 2})).fit(tmp_path)
