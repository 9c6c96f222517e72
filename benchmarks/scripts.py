"""What a user would write with Polars and scikit-learn in place of each command.

`python -m benchmarks.scripts COMMAND ARGUMENT...` runs one. Each imports only what it needs.
"""

import sys

import numpy as np
import polars as pl


def _labelled(data):
    frame = pl.read_csv(data)
    return frame.drop("label").to_numpy(), frame["label"].to_numpy()


def _pipeline(k):
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), KNeighborsClassifier(int(k), n_jobs=-1))


def _folds(y):
    """As `--cv 5`. Past 20,000 rows, nearwise scores a sample, so the peer scores as many."""
    fold = np.random.default_rng(0).permutation(len(y)) % 5
    folds = [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(5)]
    return folds if len(y) <= 20_000 else [(folds[0][0], folds[0][1][:4000])]


def compare(data, k, out):
    """The best k up to this one, with a table and a chart of the scores."""
    from matplotlib.figure import Figure
    from sklearn.model_selection import GridSearchCV

    X, y = _labelled(data)
    grid = {"kneighborsclassifier__n_neighbors": sorted({1, 3, int(k)})}
    search = GridSearchCV(_pipeline(k), grid, cv=_folds(y), refit=False).fit(X, y)
    figure = Figure()
    figure.subplots().plot(search.cv_results_["mean_test_score"])
    figure.savefig(f"{out}.svg")
    pl.DataFrame({"accuracy": search.cv_results_["mean_test_score"]}).write_csv(out)


def fit(data, k, out):
    import joblib
    from sklearn.model_selection import cross_val_score

    X, y = _labelled(data)
    print(cross_val_score(_pipeline(k), X, y, cv=_folds(y)).mean())
    joblib.dump(_pipeline(k).fit(X, y), out)


def predict(model, data, out):
    import joblib

    model = joblib.load(model, mmap_mode="r")
    shares = model.predict_proba(pl.read_csv(data).to_numpy())
    frame = pl.DataFrame({"prediction": model.classes_[shares.argmax(axis=1)]})
    frame.hstack(pl.DataFrame(shares, orient="row")).with_row_index("row").write_csv(out)


def explain(model, data):
    import joblib

    scaler, search = joblib.load(model, mmap_mode="r")
    query = scaler.transform(pl.read_csv(data, n_rows=1).to_numpy())
    distances, rows = search.kneighbors(query)
    print(search.predict(query), distances, (search._fit_X[rows[0]] - query) ** 2)


def neighbors(data, queries, k, out):
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler()
    search = NearestNeighbors(n_neighbors=int(k), n_jobs=-1)
    search.fit(scaler.fit_transform(pl.read_csv(data).drop("label").to_numpy()))
    distances, rows = search.kneighbors(scaler.transform(pl.read_csv(queries).to_numpy()))
    row, rank = np.indices(rows.shape).reshape(2, -1)
    columns = {"rank": rank + 1, "neighbor": rows.ravel(), "distance": distances.ravel()}
    pl.DataFrame({"row": row, **columns}).write_csv(out)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
