"""Every estimator on unusual sizes and kinds of input, with every core (one for 50 rows).

The distance is Euclidean, where the peers are quickest.
"""

import warnings

import numpy as np

import nearwise as nw
from benchmarks.rivals import Case, every_race
from benchmarks.rows import as_frame
from benchmarks.timing import Result


def with_duplicates(values):
    return np.random.default_rng(2).random((20, values.shape[1]))[np.arange(len(values)) % 20]


# (description, rows, features, queries, classes, k, a change of form)
CASES = [
    ("", 50, 7, 50, 2, 5, None),
    ("", 5_000_000, 17, 100, 2, 5, None),
    ("", 5_000_000, 2, 100_000, 2, 5, None),
    ("", 70_000, 1, 10_000, 2, 5, None),
    ("", 700, 10_000, 100, 2, 5, None),
    ("1,000 classes", 40_000, 20, 3000, 1000, 5, None),
    ("k = 1", 40_000, 20, 3000, 3, 1, None),
    ("k = 1,000", 40_000, 20, 300, 3, 1000, None),
    ("", 300_000, 50, 1, 3, 5, None),
    ("float32", 40_000, 300, 300, 3, 5, lambda x: x.astype(np.float32)),
    ("integers", 40_000, 20, 1000, 3, 5, lambda x: (x * 1e6).astype(np.int32)),
    ("Fortran order", 40_000, 20, 1000, 3, 5, np.asfortranarray),
    ("data frames", 40_000, 20, 1000, 3, 5, as_frame),
    ("many duplicates", 40_000, 20, 1000, 2, 5, with_duplicates),
]


def cases(quick):
    for note, n, d, n_queries, n_classes, k, form in CASES:
        rng, n = np.random.default_rng(1), min(n, 2000) if quick else n
        X, queries = (rng.gamma(2, size=(size, d)) for size in (n, n_queries))
        X, queries = (form(X), form(queries)) if form else (X, queries)
        # Within this radius, a query has about k rows.
        search = nw.NearestNeighbors(k, metric="euclidean").fit(X)
        radius = 1e-5 + 1.001 * float(np.median(search.kneighbors(queries[:100])[0][:, -1]))
        y = np.arange(n) % n_classes
        work = f"{n:,} × {d:,}, {n_queries:,} to predict{', ' * bool(note)}{note}"
        yield work, Case(X, y, queries, "euclidean", radius, k, -1 if n > 100 else 1)


def run(quick):
    warnings.filterwarnings("ignore", module="sklearn")
    for work, case in cases(quick):
        for race in every_race(case):
            # The peers' rounding, and their order among ties, changes a few answers.
            # scikit-learn puts equal rows 4e-8 apart, and a radius graph's row sums 2,000 of them.
            adds_up = race.name == "RadiusNeighborsTransformer" and "duplicates" in work
            times = race.times(agreeing=0.9, rtol=1e-2, atol=1e-3 if adds_up else 1e-6)
            yield Result(f"`{race.name}`, {work}", race.peer, *times, 1)
