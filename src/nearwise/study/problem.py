"""What a study is asked: the user's arguments, checked and put in one form."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nearwise.arrays import as_rows, column_names
from nearwise.data.dataset import Dataset
from nearwise.data.encoding import code_table, needs_encoding
from nearwise.data.scaling import check_scaler
from nearwise.data.wording import counted, listed, quoted, with_reasons
from nearwise.metrics import Metric, get_metric
from nearwise.scoring.defaults import WIDE, keep_together
from nearwise.scoring.groups import group_codes
from nearwise.scoring.spelling import several
from nearwise.scoring.splits import Splits, make_splits
from nearwise.scoring.targets import Target, read_target
from nearwise.study.features import Features

METRICS = (
    *("shasd", "shasd_r", "shasd_nd", "hassanat", "lorentzian", "canberra", "braycurtis"),
    *("euclidean", "manhattan", "chebyshev", "cosine", "correlation"),
)
SCALERS = ("raw", "zscore", "minmax", "robust")

_BEYOND_CHANCE = 30  # rows
_POSITIVE_WORDS = {"1", "true", "yes", "positive", "pos"}


@dataclass(frozen=True, eq=False)
class Problem:
    """The data of a study, and how it is split. `source` is its `Dataset`, if it came as one."""

    features: Features
    target: Target
    splits: Splits
    n_features: int
    duplicates: int
    left_out: list[str]
    notes: list[str]
    source: Dataset | None

    @property
    def class_names(self) -> list[str]:
        classes = self.target.classes
        return [] if classes is None else [str(label) for label in classes]


def read_problem(X: Any, y: Any, cv: Any, groups: Any, task: str, random_state: int) -> Problem:
    """Check the data and split it. The arguments are those of `compare`."""
    source = X if isinstance(X, Dataset) else None
    automatic = isinstance(cv, str) and cv.strip().lower() == "auto"
    left_out: list[str] = []
    notes = []
    if source is not None:
        X, y = source.X, source.y if y is None else y
        groups = source.groups if groups is None else groups
        cv = source.split if automatic and source.split is not None else cv
        left_out += source.left_out
    if y is None:
        raise ValueError("A study needs labels. Pass y, with one label for each row of X.")
    _check_target_is_apart(X, y)

    if needs_encoding(X):
        table = code_table(X)
        features, n_features = Features.of_table(table), len(table.columns)
        as_rows(features.rows)
        left_out += table.left_out
        if table.left_out:
            notes.append(f"Left out: {with_reasons(table.left_out)}.")
        if groups is None and table.groups is not None:
            groups = table.groups
            notes.append(f"Rows with the same {quoted(str(table.groups_name))} form a group.")
    else:
        features = Features.of_rows(as_rows(X))
        n_features = features.rows.shape[1]
    rows = features.rows
    if len(rows) < 3:
        raise ValueError(f"X has {counted(len(rows), 'row')}, but a study needs at least 3.")
    target = read_target(y, len(rows), task)
    if (column := _copy_of_target(rows, target)) is not None:
        names = features.table.learn().output_names if features.table else column_names(X)
        notes.append(
            f"Column {quoted(names[column]) if names else column} equals the target in every row. "
            "Unless new rows will have it too, leave it out: it gives the answers away."
        )
    if target.classes is None and task == "auto":
        notes.append(
            f"The target is a number with {len(np.unique(target.values)):,} different values, so "
            "this is a regression, scored by MAE and R². Set task to classification if they are "
            "classes."
        )

    wide = n_features >= WIDE or (source is not None and source.image_shape is not None)
    groups = _read_groups(groups, len(rows))
    groups, copies, duplicates = keep_together(rows, groups, wide, automatic)
    if copies is not None:
        notes.append(
            f"Identical rows were kept on one side of every split: {duplicates:,} of the "
            f"{len(rows):,} repeat an earlier one."
        )
    splits = make_splits(
        cv, rows, target.labels, groups=groups, copies=copies, random_state=random_state
    )
    notes += splits.notes
    return Problem(features, target, splits, n_features, duplicates, left_out, notes, source)


def _check_target_is_apart(X: Any, y: Any) -> None:
    """A column may share the target's name, as today's price does with tomorrow's."""
    if isinstance(y, str):
        raise ValueError(
            f"y={y!r} must be one label for each row. Pass that column as y, and the others as X."
        )
    name = getattr(y, "name", None)
    if name in list(getattr(X, "columns", ())) and np.array_equal(X[name], y):
        raise ValueError(
            f"X still holds the target, {quoted(str(name))}, which would give the answers away. "
            "Drop that column from X."
        )


def _copy_of_target(rows: np.ndarray, target: Target) -> int | None:
    """A feature that has the target's own numbers. Only the user knows whether it may stay."""
    values = target.values if target.classes is None else target.classes[target.values]
    if values.dtype.kind not in "biuf" or len(rows) < _BEYOND_CHANCE:
        return None
    likely = (rows[:_BEYOND_CHANCE] == values[:_BEYOND_CHANCE, None]).all(axis=0)
    return next((int(j) for j in np.flatnonzero(likely) if (rows[:, j] == values).all()), None)


def _read_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    if isinstance(groups, str) and groups.lower() != "none":
        raise ValueError(
            f"groups={groups!r} must be one value for each row, such as X[{groups!r}], or 'none'."
        )
    return None if groups is None or isinstance(groups, str) else group_codes(groups, n_rows)


def read_metrics(metrics: Any) -> list[Metric]:
    """The distances, each once."""
    found = map(get_metric, METRICS if metrics is None else several(metrics, "metrics"))
    return list({str(metric): metric for metric in found}.values())


def read_scalers(scalers: Any) -> list[str]:
    """The scalers' names, each once."""
    given = SCALERS if scalers is None else several(scalers, "scalers")
    return list(dict.fromkeys(map(check_scaler, given)))


def default_scalers(metrics: list[Metric], problem: Problem) -> tuple[list[str], list[str]]:
    """The usual scalers, less any whose negative values a distance would refuse; and a note."""
    refusing = [str(metric) for metric in metrics if metric.definition.domain == "non-negative"]
    folds = [*problem.splits.folds, *filter(None, [problem.splits.holdout])]

    def makes_negatives(scaler: str) -> bool:
        prepared = (problem.features.prepared(fold.train, fold.test, scaler) for fold in folds)
        return any(rows.min() < 0 for parts in prepared for rows in parts)

    unfit = list(filter(makes_negatives, SCALERS)) if refusing else []
    if len(unfit) in (0, len(SCALERS)):  # If none fits, the search names a negative value.
        return list(SCALERS), []
    return [scaler for scaler in SCALERS if scaler not in unfit], [
        f"Scalers that make negative values, which {listed(refusing)} cannot take, were left out "
        f"for every distance: {listed(unfit)}."
    ]


def read_positive(positive: object, problem: Problem) -> int | None:
    """The code of the positive class: as given, or by a name such as 1 or yes, or the rarer."""
    names = problem.class_names
    if len(names) != 2:
        if positive is None:
            return None
        raise ValueError(
            f"positive={positive!r} needs two classes, but there are {len(names)}. Leave it out."
        )
    if positive is None:
        plain = list(map(_plainly, names))
        evident = [code for code in (0, 1) if plain[code] in _POSITIVE_WORDS]
        if len(evident) == 1 and "2" not in plain:
            return evident[0]
        return 1 - int(np.bincount(problem.target.values).argmax())
    wanted = str(positive).strip()
    for spell in (str, _plainly):
        if found := [code for code in (0, 1) if spell(names[code]) == spell(wanted)]:
            return found[0]
    raise ValueError(
        f"positive={positive!r} is not a class. Use {quoted(names[0])} or {quoted(names[1])}."
    )


def _plainly(label: str) -> str:
    return label.casefold().removesuffix(".0")
