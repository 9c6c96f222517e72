"""Each estimator beside what a user would otherwise pick: fit, then answer the queries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import neighbors

import nearwise as nw
from benchmarks.timing import best_times

NAMESAKES = {
    "NearestNeighbors": "kneighbors",
    "KNeighborsClassifier": "predict_proba",
    "KNeighborsRegressor": "predict",
    "RadiusNeighborsClassifier": "predict_proba",
    "RadiusNeighborsRegressor": "predict",
    "KNeighborsTransformer": "transform",
    "RadiusNeighborsTransformer": "transform",
    "LocalOutlierFactor": "score_samples",
}
_SELF_SEARCHED = 8_000  # rows, since on 50,000 scikit-learn takes minutes
_CLUSTERED = 5_000


@dataclass(frozen=True)
class Case:
    """Both sides get the same distance and threads, and choose their own algorithm."""

    X: Any
    y: np.ndarray
    queries: Any
    metric: str
    radius: float
    k: int = 5
    n_jobs: int = 1

    @property
    def scipy_metric(self):
        return "cityblock" if self.metric == "manhattan" else self.metric

    @property
    def options(self):
        return {"metric": self.metric, "n_jobs": self.n_jobs}


class Race(NamedTuple):
    name: str
    peer: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]

    def times(self, agreeing=1.0, rtol=1e-7, atol=1e-12):
        """Both best times. The first calls warm up, and that share of their answers must agree."""
        numbers = _every_number if agreeing == 1 else _distances
        close = np.isclose(numbers(self.ours()), numbers(self.theirs()), rtol, atol, True)
        if close.mean() < agreeing:
            raise AssertionError(f"{self.name}: only {close.mean():.1%} of the answers agree.")
        return best_times(self.ours, self.theirs, rounds=15, patience=0.5)


def _every_number(answer):
    return answer.sorted_indices().data if sparse.issparse(answer) else answer


def _distances(answer):
    """What still agrees where the two sides break ties differently."""
    if sparse.issparse(answer):
        return np.asarray(answer.sum(axis=1))
    return answer[0] if isinstance(answer, tuple) else answer


def namesake(name, case):
    options = {"radius": case.radius} if "Radius" in name else {"n_neighbors": case.k}
    X, y = case.X, case.y.astype(float) if "Regressor" in name else case.y
    own = {}
    if name == "LocalOutlierFactor":
        X, y, options = X[:_SELF_SEARCHED], None, {"n_neighbors": max(20, case.k), "novelty": True}
    elif name == "RadiusNeighborsClassifier":
        options["outlier_label"] = 0
    elif name == "RadiusNeighborsRegressor":
        own["outlier_value"] = np.nan

    def job(home, **own):
        model = getattr(home, name)(**case.options, **options, **own)
        return getattr(model.fit(X, y), NAMESAKES[name])(case.queries)

    return Race(name, "scikit-learn", partial(job, nw, **own), partial(job, neighbors))


def rank_rules(case):
    """These have no namesake, so the peers are what a user would write."""
    n_rows, n_classes = len(case.X), case.y.max() + 1
    queries = case.queries[: max(1, 5_000_000 // n_rows)]
    ks = np.arange(1, int(n_rows**0.5) + 1, 2)
    ranks = np.arange(1, ks[-1] + 1)

    def shares(order, weights):
        votes = np.array([np.bincount(labels, weights, n_classes) for labels in case.y[order]])
        return votes / votes.sum(axis=1, keepdims=True)

    def ensemble():
        search = neighbors.NearestNeighbors(n_neighbors=ks[-1], **case.options).fit(case.X)
        order = search.kneighbors(queries, return_distance=False)
        return shares(order, (ks[:, None] >= ranks).sum(axis=0) / np.log2(1 + ranks))

    def inverted_index():
        order = cdist(queries, case.X, case.scipy_metric).argsort()
        return shares(order, 1 / np.arange(1, n_rows + 1))

    def ours(kind):
        return kind(**case.options).fit(case.X, case.y).predict_proba(queries)

    for kind, peer, theirs in [
        (nw.EnsembleNeighborsClassifier, "scikit-learn's search, NumPy votes", ensemble),
        (nw.InvertedIndexClassifier, "SciPy `cdist`, NumPy sort", inverted_index),
    ]:
        yield Race(kind.__name__, peer, partial(ours, kind), theirs)


def medoids(case):
    """Both start from the same ten medoids and try swaps in the same order."""
    import kmedoids  # GPL, so it is a peer here and never a dependency.

    X, start = case.X[:_CLUSTERED], np.arange(10)

    def ours():
        return nw.KMedoids(10, init=start, **case.options).fit(X).inertia_

    def theirs():
        matrix = squareform(pdist(X, case.scipy_metric))
        return kmedoids.fasterpam(matrix, start.copy(), n_cpu=1).loss

    return Race("KMedoids", "`kmedoids` fed by SciPy", ours, theirs)


def every_race(case):
    return [*(namesake(name, case) for name in NAMESAKES), *rank_rules(case), medoids(case)]
