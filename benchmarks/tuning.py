"""The time that the tuned classifier takes to fit, beside a random forest on the same threads."""

from collections.abc import Iterator

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

import nearwise as nw
from benchmarks.timing import Result, best_times
from nearwise.threads import thread_count

HELD_OUT = 1000
# (rows, features, classes) that the grid was not designed on
OTHER_SHAPES = (50, 7, 2), (70_000, 1, 2), (500_000, 3, 2), (700, 10_000, 2), (10_000, 20, 1000)


def fitting(n_rows: int, n_features: int, n_classes: int, n_jobs: int, target: float) -> Result:
    informative = min(max(1, n_features // 2 + (n_classes > 2) * 5), 50)
    X, y = make_classification(
        n_rows + HELD_OUT,
        n_features,
        n_informative=informative,
        n_redundant=2 * (n_features > 3),
        n_classes=n_classes,
        n_clusters_per_class=1 + (n_features > 3),
        random_state=0,
    )
    ours = nw.KNeighborsClassifierCV(n_jobs=n_jobs)
    forest = RandomForestClassifier(n_jobs=n_jobs, random_state=0)
    train, test = (X[:n_rows], y[:n_rows]), (X[n_rows:], y[n_rows:])
    ours.fit(*train)  # Each size has its own filters to compile.
    mine, theirs = best_times(lambda: ours.fit(*train), lambda: forest.fit(*train))
    scores = ours.score(*test), forest.score(*test)
    assert scores[0] >= scores[1] - 0.02, scores
    work = f"`KNeighborsClassifierCV.fit`, {n_rows:,} × {n_features:,}, {n_classes:,} classes"
    work += f", {n_jobs} thread(s), accuracy {scores[0]:.0%} against {scores[1]:.0%}"
    return Result(work, "RandomForestClassifier", mine, theirs, target)


def run(quick: bool) -> Iterator[Result]:
    threads = thread_count(None)
    for n_jobs in sorted({1, threads}):
        yield fitting(1000, 20, 2, n_jobs, target=1)
    yield fitting(2000 if quick else 100_000, 32, 2, threads, target=1 / 3)
    for shape in OTHER_SHAPES[: 1 if quick else None]:
        yield fitting(*shape, threads, target=1)
