"""A model tuned for a dataset, with a score that allows for the tuning: `nearwise fit`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nearwise.data.dataset import Dataset
from nearwise.data.encoding import Encoding, code_table
from nearwise.estimators.tuning.blend import Blend
from nearwise.estimators.tuning.tuner import Tuner, tune
from nearwise.scoring.defaults import read_scoring
from nearwise.scoring.folds import Fold
from nearwise.scoring.groups import group_codes
from nearwise.scoring.scores import ClassScorer
from nearwise.scoring.spelling import Forward, parse_cv, parse_k
from nearwise.scoring.splits import Splits, make_splits
from nearwise.scoring.targets import Target, distinct_values
from nearwise.study.estimate import Bootstrap
from nearwise.study.grid import Round, Scored
from nearwise.study.problem import Problem, read_problem
from nearwise.study.results import Estimate
from nearwise.study.sampling import thinned
from nearwise.study.single import compare

# Each fold costs a whole tuning. This many rows put accuracy within about a point and a half.
_ENOUGH_SCORED = 4000
_ENOUGH_PER_CLASS = 30
_MOST_SCORED = 50_000  # of one fold, which put it within half a point


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user fixed. The names are those of `compare`, and None is left to be tuned."""

    metric: str | None = None
    scaler: str | None = None
    k: str | None = None
    cv: str = "auto"
    scoring: str = "auto"
    task: str = "auto"
    random_state: int = 0
    device: str = "cpu"
    n_jobs: int | None = None


@dataclass(frozen=True, eq=False)
class Tuned:
    """The parts of a `KNeighborsClassifierCV`, a class slower to import than a small fit."""

    tuner: Tuner
    blend: Blend
    encoding: Encoding | None


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model, the `rows` of the dataset that it holds, and what to expect of it on new ones.

    The model is `Tuned`, or for a regression a pipeline.
    """

    model: Any
    rows: np.ndarray
    scoring: str
    estimate: Estimate
    baseline: float
    split: str
    notes: list[str]


def fit_dataset(
    dataset: Dataset, request: Request, progress: Callable[[int, int], object]
) -> Fitted:
    """Tune and fit a classifier or a regressor. Test rows, if there are any, stay out of it."""
    problem = read_problem(dataset, None, request.cv, None, request.task, request.random_state)
    splits, rows = problem.splits, np.arange(len(problem.target.values))
    notes = []
    if splits.holdout is not None:
        rows = np.union1d(splits.holdout.train, np.concatenate([f.test for f in splits.folds]))
        notes.append(f"The {len(splits.holdout.test):,} test rows are not in the model.")
    fit = _regression if problem.target.classes is None else _classification
    fitted = fit(dataset, problem, rows, request, progress)
    return replace(fitted, notes=fitted.notes + notes)


def _regression(
    dataset: Dataset,
    problem: Problem,
    rows: np.ndarray,
    request: Request,
    progress: Callable[[int, int], object],
) -> Fitted:
    """The winner of a study, whose estimate already allows for the choice."""
    from sklearn.pipeline import make_pipeline

    from nearwise.data import Scaler, TableEncoder
    from nearwise.estimators import KNeighborsRegressor

    options: dict[str, Any] = vars(request) | {"k": request.k or "1-15"}
    grid = {"metrics": options.pop("metric"), "scalers": options.pop("scaler")}
    study = compare(dataset, **grid, **options, progress=progress)
    best = study.best
    model = make_pipeline(
        *([] if isinstance(dataset.X, np.ndarray) else [TableEncoder()]),
        Scaler(best.scaler),
        KNeighborsRegressor(best.k, metric=best.metric),
    )
    model.fit(dataset.X[rows], problem.target.values[rows])
    return Fitted(
        model, rows, study.scoring, study.estimate, study.baseline, study.split, study.notes
    )


def _classification(
    dataset: Dataset,
    problem: Problem,
    rows: np.ndarray,
    request: Request,
    progress: Callable[[int, int], object],
) -> Fitted:
    """A tuned classifier, scored by tuning another one inside each fold."""
    scoring, notes = read_scoring(request.scoring, problem.target)
    if scoring == "roc_auc":
        raise ValueError("fit scores predicted labels, so not by roc_auc. Use balanced_accuracy.")
    classes, codes = np.asarray(problem.target.classes), problem.target.values
    splits = problem.splits
    folds, split = _judging_folds(splits, codes, request)
    progress(0, steps := 1 + len(folds) * (splits.holdout is None))
    model = _final(dataset, problem, rows, request, scoring)
    predicted: list[int] = []
    for done, fold in enumerate(folds, 1):
        progress(done, steps)
        trained = fold.train if splits.holdout is None else rows
        known, new, is_category = problem.features.encoded(trained, fold.test)
        judged = model.blend
        if splits.holdout is None:
            judged = _tuned(known, is_category, dataset, problem, trained, request, scoring)[1]
        winners = judged.winners(new, request.device, request.n_jobs)
        predicted += _labels_of(problem, trained)[1][winners].tolist()
    # To a scorer, a predicted class is the evidence of one neighbour.
    scorer, tested = ClassScorer(len(classes), np.array([1])), Round(folds).rows
    evidence, truth = scorer.blank(2, len(tested)), codes[tested]
    evidence[0, :, 0], evidence[1] = predicted, np.bincount(codes[rows]).argmax()
    scores = scorer.scores(evidence, truth)
    scored = Scored(tested, truth, evidence, {}, scores, pooled=True)
    estimate = Bootstrap.of(scored, splits.units, scorer, scoring, request.random_state).plain(0)
    baseline = float(scores[scoring][1, 0])
    return Fitted(model, rows, scoring, estimate, baseline, split, problem.notes + notes)


def _judging_folds(splits: Splits, codes: np.ndarray, request: Request) -> tuple[list[Fold], str]:
    """As many of a study's folds as are worth a tuning each, and their description."""
    if splits.holdout is not None:
        return [splits.holdout], f"the {len(splits.holdout.test):,} test rows"
    if splits.leave_one_out:
        rows = np.empty((len(codes), 0))
        splits = make_splits(
            10, rows, codes, groups=splits.units, random_state=request.random_state
        )
        return splits.folds, f"{len(splits.folds)} folds, in place of leave-one-out"
    tested = np.cumsum([len(fold.test) for fold in splits.folds])
    wanted = len(codes) if request.cv.strip().lower() == "auto" else tested[-1]
    if splits.interchangeable:
        for_rarest = _ENOUGH_PER_CLASS * len(codes) // np.bincount(codes).min()
        wanted = min(wanted, max(_ENOUGH_SCORED, for_rarest))
    folds = splits.folds[: np.searchsorted(tested, wanted) + 1]
    if splits.interchangeable and len(folds[0].test) > (most := max(wanted, _MOST_SCORED)):
        random = np.random.default_rng(request.random_state)
        fold = thinned(folds[0], codes, most / len(folds[0].test), random)
        return [fold], f"{len(fold.test):,} rows of one fold ({splits.description})"
    if len(folds) == len(splits.folds):
        return folds, splits.description
    return folds, f"{len(folds)} of {len(splits.folds)} folds ({splits.description})"


def _final(
    dataset: Dataset, problem: Problem, rows: np.ndarray, request: Request, scoring: str
) -> Tuned:
    """A table's model has an encoding even if it has no gaps, since new rows may have some."""
    encoding, (known, _, is_category) = None, problem.features.encoded(rows, rows[:0])
    if not isinstance(dataset.X, np.ndarray):
        encoding = (problem.features.table or code_table(dataset.X)).learn(rows)
    tuner, blend = _tuned(known, is_category, dataset, problem, rows, request, scoring)
    # Where the model is trained says nothing of where it will be used.
    return Tuned(replace(tuner, device="cpu", n_jobs=None), blend, encoding)


def _tuned(
    known: np.ndarray,
    is_category: np.ndarray,
    dataset: Dataset,
    problem: Problem,
    rows: np.ndarray,
    request: Request,
    scoring: str,
) -> tuple[Tuner, Blend]:
    """`known` is those `rows` of the dataset, encoded."""
    ks = None if request.k is None else parse_k(request.k, len(problem.target.values))
    is_one_setting = bool(request.metric and request.scaler and ks and len(ks) == 1)
    tuner = Tuner(
        metrics=request.metric,
        scalers=request.scaler,
        k=ks,
        weights="uniform" if is_one_setting else None,
        cv=_inner_cv(request.cv, len(rows)),
        scoring=scoring,
        random_state=request.random_state,
        device=request.device,
        n_jobs=request.n_jobs,
    )
    groups = None if dataset.groups is None else group_codes(dataset.groups[rows], len(rows))
    groups = groups if groups is not None and groups.any() else None
    target, random = _labels_of(problem, rows)[0], np.random.RandomState(request.random_state)
    return tuner, tune(tuner, known, is_category, target, groups, random)


def _labels_of(problem: Problem, rows: np.ndarray) -> tuple[Target, np.ndarray]:
    """The classes of some rows as a classifier holds them, and each one's code in the problem."""
    classes = np.asarray(problem.target.classes)
    present, codes = distinct_values(problem.target.values[rows], "y")
    if classes.dtype.kind == "f" and (classes % 1).any():
        classes = classes.astype(str)  # A classifier takes fractions for a quantity.
    order = np.argsort(classes[present])
    return Target(np.argsort(order)[codes], classes[present[order]]), present[order]


def _inner_cv(cv: str, n_rows: int) -> str:
    """The tuner's own split, which keeps the user's word on whether the rows are a series."""
    if cv.strip().lower() == "auto":
        return "auto"
    scheme = parse_cv(cv)
    if not isinstance(scheme, Forward):
        return "loo"
    # An early fold may have too few rows for the whole gap. The score's own folds keep it.
    return "time:3" if scheme.gap is None else f"time:3,gap={min(scheme.gap, n_rows // 8)}"
