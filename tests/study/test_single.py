import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import model_selection
from sklearn.datasets import load_wine
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nearwise as nw
from nearwise.data import Dataset
from nearwise.study import sampling
from tests.scoring.test_series import rolling_walk

SMALL = {"metrics": ["shasd", "euclidean"], "scalers": ["zscore"]}
ONE = {"metrics": "euclidean", "scalers": "zscore"}


def blobs(n_rows=120, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(n_rows) % 2
    return (random.normal(size=(n_rows, 4)) + y[:, None]) * [1, 10, 100, 1000], y


def peer(k, kind=KNeighborsClassifier):
    return make_pipeline(StandardScaler(), kind(k))


def test_the_wine_row_of_the_shasd_papers_table_4():
    metrics = ["shasd", "hassanat", "euclidean"]
    study = nw.compare(
        *load_wine(return_X_y=True),
        metrics=metrics,
        scalers=["zscore"],
        k=[1],
        cv="10x2",
        random_state=7,
    )
    assert_array_equal(np.round(100 * study.means["accuracy"].ravel(), 2), [98.06, 97.78, 95.23])
    assert [entry.setting.metric for entry in study.ranking] == metrics
    assert study.baseline == pytest.approx(71 / 178)


def test_every_fold_scores_as_a_scikit_learn_pipeline_does():
    X, y = blobs()
    folds = model_selection.StratifiedKFold(3, shuffle=True, random_state=0)
    table = pd.DataFrame(nw.compare(X, y, **SMALL, k=[1, 5], cv=folds).scores)
    names = {name: name for name in ("accuracy", "balanced_accuracy", "roc_auc")}
    names |= {name: f"{name}_macro" for name in ("precision", "recall", "f1")}
    expected = model_selection.cross_validate(peer(5), X, y, cv=folds, scoring=names)
    assert list(table.columns[:5]) == ["dataset", "scaler", "metric", "k", "fold"]
    assert len(table) == 2 * 2 * 3
    for name in names:
        assert_allclose(
            table.query("metric == 'euclidean' and k == 5")[name], expected[f"test_{name}"]
        )


def test_details_are_those_of_the_out_of_fold_predictions():
    X, y = blobs()
    folds = model_selection.StratifiedKFold(4)
    details = nw.compare(X, y, **ONE, k=7, cv=folds, positive=0).details
    shares = model_selection.cross_val_predict(peer(7), X, y, cv=folds, method="predict_proba")
    confusion = confusion_matrix(y, shares.argmax(axis=1))
    assert_array_equal(details.confusion, confusion)
    assert details.sensitivity.score == confusion[0, 0] / 60
    assert details.specificity.score == confusion[1, 1] / 60
    assert details.sensitivity.low < details.sensitivity.score < details.sensitivity.high
    for curve in details.class_curves[0], details.metric_curves[0]:
        assert curve.auc == pytest.approx(roc_auc_score(y, shares[:, 1]))
    assert details.purity.purity.mean() == pytest.approx(shares[np.arange(120), y].mean())


@pytest.mark.parametrize("groups", [None, np.arange(40) // 4])
def test_leave_one_out(groups):
    X, y = blobs(40)
    study = nw.compare(X, y, metrics="euclidean", scalers="raw", k=3, cv="loo", groups=groups)
    folds = list(
        model_selection.LeaveOneGroupOut().split(X, y, range(40) if groups is None else groups)
    )
    predicted = model_selection.cross_val_predict(KNeighborsClassifier(3), X, y, cv=folds)
    assert study.best.score == np.mean(predicted == y)


def test_test_rows_play_no_part_in_the_choice():
    X, y = blobs()
    parts = np.repeat(["train", "val", "test"], [60, 30, 30])
    study = nw.compare(X, y, **ONE, k=[1, 3, 9], cv=parts)
    model = peer(study.best.k).fit(X[:60], y[:60])
    assert study.estimated_by == "test rows"
    assert study.best.score == pytest.approx(model.score(X[60:90], y[60:90]))
    assert study.estimate.score == pytest.approx(model.score(X[90:], y[90:]))
    flipped = nw.compare(X, np.r_[y[:90], 1 - y[90:]], **ONE, k=[1, 3, 9], cv=parts)
    assert flipped.best == study.best
    assert flipped.estimate.score == pytest.approx(1 - study.estimate.score)


def test_threads_and_label_spelling_change_nothing():
    X, y = blobs()
    calls = []
    first = nw.compare(X, y, **SMALL, cv="4", n_jobs=1)
    labels = np.array(["z", "a"])[y]
    second = nw.compare(X, labels, **SMALL, cv="4", n_jobs=3, progress=lambda *c: calls.append(c))
    for name in first.means:
        assert_allclose(first.scores[name], second.scores[name], rtol=1e-14)
    assert (first.best, first.estimate) == (second.best, second.estimate)
    assert sorted(calls) == [(done, 8) for done in range(1, 9)]


def test_options_repeat_the_run():
    X, y = blobs()
    study = nw.compare(X, y, **SMALL, k=[1, "sqrt"], cv=3, random_state=None, positive=0)
    again = nw.compare(X, y, **json.loads(json.dumps(study.options)))
    assert study.ks == [1, 10] and again.summary() == study.summary()


def test_a_series_scores_near_chance():
    walks = [rolling_walk(seed) for seed in range(3)]
    studies = [nw.compare(X, y, **SMALL) for X, y in walks]
    assert np.mean([study.estimate.score for study in studies]) < 0.56
    assert "series" in studies[0].notes[0] and "forward in time" in studies[0].split
    assert nw.compare(*walks[0], **ONE, cv="5").estimate.score > 0.75


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_repeated_patients_score_near_chance(frame):
    random, patient = np.random.default_rng(0), np.arange(600) // 5
    X = random.normal(size=(120, 5))[patient] + random.normal(size=(600, 5)) / 10
    y = random.integers(2, size=120)[patient]
    table = frame({"patient": patient, **{f"x{j}": X[:, j] for j in range(5)}})
    study = nw.compare(table, y, **ONE)
    assert study.estimate.score < 0.6 and study.left_out == ["patient"] and study.features == 5
    assert nw.compare(table, y, **ONE, groups="none", cv="5").estimate.score > 0.95


def test_copied_rows_score_near_chance():
    random = np.random.default_rng(0)
    picked = random.permutation(450) % 150
    study = nw.compare(random.normal(size=(150, 4))[picked], (picked % 2), **ONE)
    assert study.duplicates == 300 and study.estimate.score < 0.6


def test_a_rare_class_is_not_ignored():
    random = np.random.default_rng(0)
    y = random.permutation(1000) < 30
    study = nw.compare(random.normal(size=(1000, 4)) + 0.9 * y[:, None], y, **ONE)
    assert (study.scoring, study.baseline) == ("balanced_accuracy", 0.5)
    assert study.details.positive == "True" and study.details.sensitivity.score > 0.1


@pytest.mark.parametrize("scoring", ["accuracy", "f1", "roc_auc"])
@pytest.mark.parametrize("cv", ["auto", model_selection.LeaveOneOut()])
def test_tiny_classes_and_large_k_are_reported(cv, scoring):
    X, y = blobs(8)[0], list("aaaabbbc")
    study = nw.compare(X, y, **ONE, cv=cv, scoring=scoring)
    notes = " ".join(study.notes)
    assert study.ks == list(range(1, 8)) and "no higher than 7" in notes and "'c' (1 row)" in notes
    assert all(np.isfinite(study.scores[name]).all() for name in study.means)
    assert json.dumps(study.summary(), allow_nan=False)


def test_regression():
    X, _ = blobs()
    y = X[:, 0] + X[:, 1] / 10
    study = nw.compare(X, y, **ONE, k=[3, 60], cv="4")
    folds = model_selection.KFold(4, shuffle=True, random_state=0)
    names = ["neg_mean_absolute_error", "r2"]
    expected = model_selection.cross_validate(
        peer(3, KNeighborsRegressor), X, y, cv=folds, scoring=names
    )
    assert (study.task, study.scoring, study.best.k) == ("regression", "mae", 3)
    assert "regression" in study.notes[0] and not study.ties
    assert_allclose(study.scores["mae"][:4], -expected["test_neg_mean_absolute_error"])
    assert_allclose(study.scores["r2"][:4], expected["test_r2"])
    assert study.baseline == pytest.approx(np.mean(abs(y - np.median(y))))
    assert study.estimate.low < study.best.score <= study.estimate.score < study.estimate.high


def test_frames_are_encoded_from_training_rows_alone():
    X, y = blobs()
    random = np.random.default_rng(1)
    table = pd.DataFrame(np.where(random.random(X.shape) < 0.2, np.nan, X)).add_prefix("x")
    table["colour"] = np.where(random.random(120) < 0.3 + 0.4 * y, "red", "blue")
    table.loc[0, "colour"] = "green"
    folds = model_selection.StratifiedKFold(3)
    study = nw.compare(table, y, **ONE, k=5, cv=folds, robustness=True)
    for score, (train, test) in zip(study.scores["roc_auc"], folds.split(X, y), strict=True):
        numbers = table.iloc[:, :4].fillna(table.iloc[train, :4].median()).to_numpy()
        numbers = StandardScaler().fit(numbers[train]).transform(numbers)
        rows = np.column_stack([numbers, pd.get_dummies(table["colour"])])
        shares = KNeighborsClassifier(5).fit(rows[train], y[train]).predict_proba(rows[test])
        assert score == pytest.approx(roc_auc_score(y[test], shares[:, 1]), abs=0.003)
    assert study.encoded and study.features == 5


def test_outliers_hurt_euclidean_more_than_shasd():
    data = nw.data.load_builtin("twonorm")
    study = nw.compare(data, metrics=SMALL["metrics"], scalers="raw", k=1, cv="3", robustness=True)
    shasd, euclidean = study.robustness.scores["outlier"]
    assert study.robustness.levels == [0, 0.1, 0.3, 0.5]
    assert_array_equal([shasd[0], euclidean[0]], study.means["accuracy"].ravel())
    assert shasd[1] > euclidean[1] + 0.03 and shasd[0] > shasd[2] + 0.05


@pytest.mark.parametrize("cv", ["auto", "loo", "30/25/45"])
def test_large_inputs_are_sampled_unless_all_rows_is_set(cv, monkeypatch):
    monkeypatch.setattr(sampling, "_MOST_TERMS", 1)
    X, y = blobs(5200)
    study = nw.compare(X, y, **ONE, k=5, cv=cv)
    whole = nw.compare(X, y, **ONE, k=5, cv="4" if cv == "auto" else cv, all_rows=True)
    scored = study.details.confusion.sum(axis=1)
    assert "stratified sample" in study.notes[0] and not whole.notes
    assert abs(scored[0] - scored[1]) <= 2 and scored.sum() < whole.details.confusion.sum()
    assert study.estimate.low < whole.estimate.score < study.estimate.high


def test_default_scalers_that_a_distance_would_refuse_are_left_out():
    X, y = np.random.default_rng(0).random((40, 3)), np.arange(40) % 2
    study = nw.compare(X, y, metrics="hellinger", k=1, cv="2")
    assert study.scalers == ["raw"] and "every distance: zscore, minmax, robust." in study.notes[0]
    assert nw.compare(X.round(), y, metrics="hellinger", k=1, cv="2").scalers == ["raw", "minmax"]
    with pytest.raises(ValueError, match="hellinger distance and the"):
        nw.compare(X - 1, y, metrics="hellinger", k=1, cv="2")


@pytest.mark.parametrize("telling", ["border", "middle"])
def test_the_border_only_control(telling):
    random = np.random.default_rng(0)
    y, images = random.permutation(80) % 2, random.random((80, 8, 8), np.float32) / 2
    images[y == 1, 0 if telling == "border" else 4, 1:-1] += 0.5
    images[1], y[1] = images[0], y[0]
    files = [f"{row}.png" for row in range(80)]
    twelve_bits = images.reshape(80, 64) / 16
    data = Dataset(twelve_bits, y, [], image_shape=(8, 8), files=files)
    study = nw.compare(data, **ONE, k=3, cv="4")
    assert study.images.border_suffices == (telling == "border") and study.estimate.score > 0.9
    assert "Identical rows were kept on one side" in study.notes[0]
    example = study.images.examples[0]
    shown = [files.index(name) for name in example.names]
    assert np.abs(example.pixels - images[shown] * 255).max() < 3
    assert example.labels == list(map(str, y[shown])) and example.distances.min() > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": None}, "needs labels"),
        ({"X": np.full((120, 2), np.nan)}, "NaN at row 0"),
        ({"metrics": []}, "metrics is empty"),
        ({"metrics": "hellinger", "scalers": "zscore"}, "hellinger distance and the zscore scaler"),
        ({"scalers": "zscor"}, "zscore"),
        ({"scoring": "mae"}, "not a score for classes"),
        ({"positive": "yes"}, "Use '0' or '1'"),
        ({"groups": "patient"}, "one value for each row"),
        ({"groups": np.zeros(120)}, "At least 2 groups"),
        ({"random_state": -1}, "whole number from 0"),
        ({"task": "rank"}, "not one of"),
    ],
)
def test_mistakes_are_named(options, message):
    X, y = blobs()
    with pytest.raises(ValueError, match=message):
        nw.compare(**{"X": X, "y": y} | ONE | options)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_target_left_among_the_features_is_refused(frame):
    X, y = blobs(40)
    table = frame({"size": X[:, 0], "label": y})
    with pytest.raises(ValueError, match=r"still holds the target, .label."):
        nw.compare(table, table["label"])
    with pytest.raises(ValueError, match="Pass that column as y"):
        nw.compare(table, "label")
    assert nw.compare(table, table["size"] + 1, k=1, cv=2, **ONE).features == 2


@pytest.mark.parametrize("kind", [int, float])
def test_of_classes_1_and_2_the_rarer_is_positive(kind):
    y = 1 + (np.arange(40) % 4 == 0).astype(kind)
    assert nw.compare(blobs(40)[0], y, k=1, cv=2, **ONE).details.positive == str(kind(2))


def test_r2_does_not_depend_on_the_unit():
    X = blobs(40)[0]
    usual, tiny = (nw.compare(X, X[:, 0] * unit, k=3, cv=2, **ONE) for unit in (1, 1e-200))
    assert_allclose(tiny.means["r2"], usual.means["r2"])


@pytest.mark.parametrize("scaler", ["zscore", "minmax"])
def test_a_scaler_that_a_distance_cannot_take_is_named(scaler):
    X, y = blobs(40)
    lowest = X[:, 0].argmin()
    cv = [(np.delete(np.arange(40), lowest), [lowest])]
    with pytest.raises(ValueError, match=f"hellinger distance and the {scaler} scaler.*scaler out"):
        nw.compare(X - X.min(), y, metrics="hellinger", scalers=scaler, cv=cv)


def test_a_column_that_equals_the_target_is_pointed_out():
    X = np.random.default_rng(0).integers(2, size=(60, 3))
    options = {"metrics": "manhattan", "scalers": "raw", "k": 1, "cv": 2}
    assert "Column 2 equals the target" in " ".join(nw.compare(X, X[:, 2], **options).notes)
    y = np.append(X[:-1, 2], 1 - X[-1, 2])
    assert "equals the target" not in " ".join(nw.compare(X, y, **options).notes)
