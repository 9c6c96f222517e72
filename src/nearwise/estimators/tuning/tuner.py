"""From checked rows and their classes to a blend."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nearwise.estimators.tuning.blend import Blend, Member
from nearwise.estimators.tuning.grid import Grid, read_grid
from nearwise.estimators.tuning.race import Race
from nearwise.estimators.tuning.scalers import Bases, Space
from nearwise.estimators.tuning.trial import plan_trial
from nearwise.scoring.defaults import read_scoring
from nearwise.scoring.groups import in_order_of_appearance
from nearwise.scoring.targets import Target
from nearwise.threads import thread_count

_ROUNDS = 20
# Equal classes maximise mean recall, and F1 peaks between that and the classes as they come.
_BALANCE = {"balanced_accuracy": 1.0, "recall": 1.0, "f1": 0.5}


@dataclass(eq=False, repr=False, kw_only=True)
class Tuner:
    """The parameters of `KNeighborsClassifierCV`, which documents them."""

    metrics: Any = None
    scalers: Any = None
    k: Any = None
    weights: str | None = None
    blend: bool = True
    cv: Any = "auto"
    scoring: str = "accuracy"
    random_state: Any = 0
    device: str = "cpu"
    n_jobs: int | None = None


def tune(
    tuner: Tuner,
    rows: np.ndarray,
    is_category: np.ndarray,
    target: Target,
    groups: np.ndarray | None,
    random: np.random.RandomState,
) -> Blend:
    """The blend that suits the rows, which it keeps. `random` stands for `random_state`."""
    grid = read_grid(tuner.metrics, tuner.scalers, tuner.k, tuner.weights, len(rows))
    balance = _BALANCE.get(read_scoring(tuner.scoring, target)[0], 0.0)
    n_threads = thread_count(tuner.n_jobs)
    # Sums over the classes then round alike, however the labels are spelled.
    codes = in_order_of_appearance(target.values)
    bases = Bases(rows, is_category)
    spaces = {name: Space(name, bases) for name in grid.pairs}
    if grid.size == 1:
        ((scaler, (metric,)),) = grid.pairs.items()
        members = [Member(scaler, metric, _within(grid, len(rows)).ks[0], grid.weights[0], 1.0)]
    else:
        trial = plan_trial(tuner.cv, rows, codes, groups, balance, random.randint(2**31 - 1))
        grid = _within(grid, trial.most_neighbors, f" under {trial.description}")
        race = Race(rows, codes, spaces, grid, trial, balance, tuner.device, n_threads)
        members = race.winners(_ROUNDS if tuner.blend else 1)
    scalers = dict.fromkeys(member.scaler for member in members)
    projections = {name: spaces[name].projection(codes) for name in scalers}
    for place, member in enumerate(members):
        if member.metric.definition.learn is not None and member.metric.learned is None:
            metric = member.metric.learn(projections[member.scaler].apply(rows))
            members[place] = replace(member, metric=metric)
    classes = np.asarray(target.classes)
    blend = Blend(rows, target.values, classes, tuple(members), projections, balance)
    blend.build(tuner.device)
    return blend


def _within(grid: Grid, n_rows: int, where: str = "") -> Grid:
    """The grid without the values of k that exceed `n_rows`."""
    if grid.ks[0] > n_rows:
        raise ValueError(
            f"k={grid.ks[0]} is more than the {n_rows} rows that there are to search{where}. "
            f"Use k={n_rows} or less, or fit on more rows."
        )
    return replace(grid, ks=[k for k in grid.ks if k <= n_rows])
