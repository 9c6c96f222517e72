"""The distance functions and the transformers on unusual sizes and kinds of input."""

from functools import partial

import numpy as np
from scipy.spatial import distance as scipy
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import nearwise as nw
from benchmarks.rows import as_frame
from benchmarks.timing import Result, best_times

SCALERS = {"zscore": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}
FORMS = {
    "": np.asarray,
    ", float32": lambda x: x.astype(np.float32),
    ", integers": lambda x: (x * 1e6).astype(np.int32),
    ", Fortran order": np.asfortranarray,
    ", data frames": as_frame,
}
MATRICES = [
    *[(1, 1, 7), (50, 50, 7), (1, 1000, 30), (1, 200_000, 20), (200_000, 1, 20)],
    *[(200_000, 8, 20), (2000, 2000, 1), (100, 100, 10_000)],
]
TABLES = [(50, 7), (5_000_000, 3), (70_000, 1), (700, 10_000)]


def raced(work, peer, ours, theirs):
    found = np.asarray(ours())
    rtol, atol = (1e-4, 1e-4) if found.dtype == np.float32 else (1e-10, 1e-12 * (peer != "SciPy"))
    np.testing.assert_allclose(found, theirs(), rtol=rtol, atol=atol)
    return Result(work, peer, *best_times(ours, theirs, rounds=200, patience=0.3), 1)


def run(quick):
    rng = np.random.default_rng(1)

    def table(n, d, form=""):
        return FORMS[form](rng.random((min(n, 500) if quick else n, d)))

    for d in (7, 10_000):
        x, y = table(2, d)
        ours, theirs = partial(nw.distance, x, y, "euclidean"), partial(scipy.euclidean, x, y)
        yield raced(f"`distance`, {d:,} features", "SciPy", ours, theirs)
    for m, n, d, form in [
        *((*shape, "") for shape in MATRICES),
        *((300, 3000, 20, form) for form in FORMS if form),
    ]:
        X, Y = table(m, d, form), table(n, d, form)
        jobs = (partial(home.cdist, X, Y, "euclidean") for home in (nw, scipy))
        yield raced(f"`cdist`, {m:,} × {n:,} × {d:,}{form}", "SciPy", *jobs)
    for n, d in (50, 7), (5000, 20), (5000, 1), (200, 10_000):
        X = table(n, d)
        jobs = (partial(home.pdist, X, "euclidean") for home in (nw, scipy))
        yield raced(f"`pdist`, {n:,} × {d:,}", "SciPy", *jobs)
    for n, d, form in [*((*s, "") for s in TABLES), *((40_000, 20, f) for f in FORMS if f)]:
        X, size = table(n, d, form), f"{n:,} × {d:,}{form}"
        for kind, peer in SCALERS.items():
            jobs = (partial(one.fit_transform, X) for one in (nw.Scaler(kind), peer()))
            yield raced(f'`Scaler("{kind}")`, {size}', peer.__name__, *jobs)
        filling = SimpleImputer(strategy="median")
        jobs = (partial(one.fit_transform, X) for one in (nw.TableEncoder(), filling))
        yield raced(f"`TableEncoder`, {size}", "SimpleImputer", *jobs)
