import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import nearwise as nw
from nearwise.cli import main

FEW = "--metric manhattan --scaler zscore"


@pytest.fixture
def fit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def fit(data, options=""):
        if isinstance(data, pd.DataFrame):
            data.to_csv("train.csv", index=False)
            data = "train.csv"
        status = main(["fit", data, "--out", "model.nw", *options.split()])
        out, err = capsys.readouterr()
        return (out, err) if status == 0 else (status, err)

    return fit


def expected(out):
    return float(re.search(r"Expect \D+([\d.]+)", out)[1])


def table(n_rows=120, signal=1.0, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n_rows, 4)), columns=list("abcd"))
    return X.assign(label=np.where(signal * X["a"] + random.normal(size=n_rows) / 2 > 0, "y", "n"))


def test_a_fixed_setting_is_the_plain_classifier_and_gets_its_cross_validated_score(fit):
    rows = table()
    X, y = rows.drop(columns="label"), rows["label"]
    out, err = fit(rows, f"{FEW} --k 3 --cv 4")
    plain = make_pipeline(nw.Scaler("zscore"), nw.KNeighborsClassifier(3, metric="manhattan"))
    held_out = cross_val_predict(plain, X, y, cv=StratifiedKFold(4, shuffle=True, random_state=0))
    assert expected(out) == pytest.approx(100 * (held_out == y).mean(), abs=0.051)
    assert f"largest class scores {y.value_counts(normalize=True).max():.1%}" in out
    assert "contains the training data" in err
    new = table(seed=1).drop(columns="label")
    assert nw.load("model.nw").predict_proba(new) == pytest.approx(
        plain.fit(X, y).predict_proba(new)
    )


def test_the_score_of_noise_is_chance_however_much_is_tuned(fit):
    options = "--metric manhattan --k 1-25 --cv 3"
    scores = [expected(fit(table(60, 0, seed), options)[0]) for seed in range(6)]
    assert np.mean(scores) == pytest.approx(50, abs=6)


def test_a_patient_s_rows_stay_on_one_side(fit):
    rows = table(40, signal=0).rename_axis("patient").reset_index().loc[np.arange(200) % 40]
    rows[list("abcd")] += np.random.default_rng(1).normal(size=(200, 4)) / 50
    assert expected(fit(rows, FEW)[0]) < 70
    assert expected(fit(rows, f"{FEW} --groups none --cv 3")[0]) > 90


@pytest.mark.parametrize("cv", ["auto", "time:3,gap=20"])
def test_a_series_is_scored_forward_in_time(fit, cv):
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(460, 4)).cumsum(axis=0))
    rows = walks.rolling(10).mean().add_prefix("mean").assign(change=walks[0].diff(-20)).dropna()
    rows["label"] = np.where(rows.pop("change") < 0, "up", "down")
    out, _ = fit(rows, f"{FEW} --cv {cv}")
    assert "forward in time" in out and expected(out) < 70


def test_a_rare_class_is_scored_by_balanced_accuracy(fit):
    rows = table(200)
    out, _ = fit(rows.assign(label=np.where(rows["a"] > 1.3, "rare", "usual")), f"{FEW} --cv 3")
    assert "Expect balanced accuracy" in out and "scores 50.0%" in out


def test_test_images_are_scored_and_left_out_of_the_model(fit, tmp_path):
    random = np.random.default_rng(0)
    for part, count in {"train": 6, "val": 2, "test": 3}.items():
        for label, grey in {"dark": 40, "light": 180}.items():
            (folder := tmp_path / "scans" / part / label).mkdir(parents=True)
            for number in range(count):
                pixels = grey + random.integers(40, size=(8, 8), dtype=np.uint8)
                Image.fromarray(pixels).save(folder / f"{number}.png")
    out, err = fit("scans", "--size 4 --metric manhattan --scaler raw")
    assert "Scored on the 6 test rows" in out and expected(out) == 100
    assert "not in the model" in err and nw.load("model.nw").n_samples_fit_ == 16


def test_a_quantity_gives_the_winner_of_a_regression_study(fit):
    rows = table().assign(label=lambda t: 3 * t["a"] + t["b"])
    out, _ = fit(rows, f"{FEW} --cv 3")
    study = nw.compare(
        rows[list("abcd")], rows["label"], metrics="manhattan", scalers="zscore", cv=3
    )
    assert "regression" in out and expected(out) == pytest.approx(study.estimate.score, rel=1e-3)
    assert nw.load("model.nw")[-1].n_neighbors == study.best.k


def test_fractions_can_be_classes_and_leave_one_out_becomes_ten_folds(fit):
    rows = table().assign(label=lambda t: np.where(t["a"] > 0, 0.5, 1.5))
    out, _ = fit(rows, f"{FEW} --k 1 --cv loo")
    assert "10 folds, in place of leave-one-out" in out
    assert_array_equal(nw.load("model.nw").classes_, ["0.5", "1.5"])


def test_another_file_is_not_replaced_and_that_is_said_before_any_work(fit, tmp_path):
    (tmp_path / "model.nw").write_text("notes")
    status, err = fit("iris")
    assert status == 2 and err.startswith("Error: model.nw exists and is not a nearwise model")
    assert (tmp_path / "model.nw").read_text() == "notes"


@pytest.mark.parametrize(
    ("options", "message"),
    [("--k 500", "k=500"), ("--metric shsd", "'shasd'"), ("--scoring roc_auc", "roc_auc")],
)
def test_a_mistake_leaves_no_model(fit, tmp_path, options, message):
    status, err = fit(table(), options)
    assert status == 2 and message in err and not (tmp_path / "model.nw").exists()


def test_the_model_is_the_one_that_python_fits(fit):
    rows = table(60).assign(kind=list("uvw") * 20)
    rows.loc[::7, "b"] = np.nan
    fit(rows, "--target label --cv 2 --metric manhattan")
    data = nw.load_table("train.csv", "label")
    expected = nw.KNeighborsClassifierCV(metrics="manhattan", cv="loo").fit(data.X, data.y)
    model = nw.load("model.nw")
    assert model.get_params() == expected.get_params() and model.members_ == expected.members_
    assert_array_equal(model.feature_names_in_, expected.feature_names_in_)
    assert_array_equal(model.predict_proba(rows), expected.predict_proba(rows))


def test_a_fold_that_lacks_a_class_still_names_the_others(fit):
    rows = table(80, signal=50)
    rows.loc[0, "label"] = "a lone one"
    assert expected(fit(rows, f"{FEW} --k 1 --cv 4")[0]) > 70


def test_a_large_fold_is_sampled(fit, monkeypatch):
    monkeypatch.setattr("nearwise.study.fitting._MOST_SCORED", 1000)
    monkeypatch.setattr("nearwise.study.fitting._ENOUGH_SCORED", 500)
    assert "1,000 rows of one fold" in fit(table(6000), f"{FEW} --k 1 --cv 2")[0]
