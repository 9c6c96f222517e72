"""Each estimator beside its peer on 32 Gaussian features, fit plus predict, on one thread."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse
from sklearn import neighbors
from threadpoolctl import threadpool_limits

import nearwise as nw
from benchmarks.rivals import NAMESAKES, Case, Race, every_race
from benchmarks.timing import Result


def run(quick: bool) -> Iterator[Result]:
    large = 500 if quick else 50_000
    with threadpool_limits(1):
        for metric in ("manhattan", "canberra"):
            yield from estimators(case_of(metric, 200, 200), target=1)
            yield from estimators(case_of(metric, large, large // 100), target=5)
        for n_rows in (200, large):
            yield one_at_a_time(case_of("manhattan", n_rows, 100))
        yield from sparse_rows(500 if quick else 20_000)


def case_of(metric, n_rows, n_queries):
    rng = np.random.default_rng(0)
    X, queries = np.split(rng.normal(size=(n_rows + n_queries, 32)), [n_rows])
    # Every query has a neighbour within this radius, and most have many.
    radius = 1.001 * nw.NearestNeighbors(metric=metric).fit(X).kneighbors(queries, 1)[0].max()
    return Case(X, rng.integers(3, size=n_rows), queries, metric, radius)


def estimators(case, target):
    for race in every_race(case):
        work = f"`{race.name}`, {case.metric}, {len(case.X):,} × 32"
        yield Result(work, race.peer, *race.times(), target if race.name in NAMESAKES else 1)


def one_at_a_time(case):
    def job(model):
        return [model.predict_proba(query[None]) for query in case.queries]

    models = (home.KNeighborsClassifier(**case.options) for home in (nw, neighbors))
    work = f"`KNeighborsClassifier`, manhattan, {len(case.X):,} × 32, 100 calls of one query"
    race = Race(work, "scikit-learn", *(partial(job, m.fit(case.X, case.y)) for m in models))
    return Result(work, race.peer, *race.times(), 3)


def sparse_rows(n_rows):
    """Like word counts: 50,000 columns, of which a few are common."""
    rng = np.random.default_rng(0)
    where = (
        np.repeat(np.arange(n_rows + 300), 80),
        (50_000 ** rng.random((n_rows + 300) * 80)).astype(int),
    )
    rows = sparse.csr_matrix((rng.random(len(where[0])), where), (n_rows + 300, 50_000))
    X, queries = rows[:n_rows], rows[n_rows:]

    def job(home, metric):
        return home.NearestNeighbors(metric=metric, n_jobs=1).fit(X).kneighbors(queries)

    for metric in ("manhattan", "euclidean", "cosine"):
        work = f"`NearestNeighbors`, {metric}, sparse {n_rows:,} × 50,000, 300 queries"
        race = Race(work, "scikit-learn", *(partial(job, home, metric) for home in (nw, neighbors)))
        yield Result(work, race.peer, *race.times(), 1)
