"""The spaces that the tuner searches: the usual scalers, and those that learn from labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from nearwise.data.scaling import SCALERS, fit_scaling
from nearwise.estimators.tuning import directions
from nearwise.estimators.tuning.projection import Mixing, Projection, Terms

_MOST_TERMS = 256  # Beyond this, a covariance is slow to invert and mostly noise.
_PRINCIPAL_AXES = 96
_MOST_TEACHING_ROWS = 20_000
_MOST_TEACHING_VALUES = 1 << 23


@dataclass(frozen=True)
class _Lesson:
    """A usual scaler, the powers of `Terms` to take of each number, and what labels then teach.

    With no powers, the columns stay apart and `rule` gives a factor for each.
    """

    start: str
    powers: tuple[int, ...]
    rule: Callable[[np.ndarray, np.ndarray], np.ndarray]


_LESSONS = {
    "fscore": _Lesson("zscore", (), directions.feature_strengths),
    "whitened": _Lesson("zscore", (0,), directions.whitening),
    "linear": _Lesson("zscore", (0,), directions.mean_directions),
    "curved": _Lesson("robust", (1, 2, 3), directions.mean_directions),
    "quadratic": _Lesson("zscore", (0,), directions.shape_directions),
    "robust_quadratic": _Lesson("robust", (1,), directions.shape_directions),
}
ALL_SCALERS = (*SCALERS, *_LESSONS)

_Base = tuple[str, tuple[int, ...]]  # a lesson's start and powers


class Bases:
    """One table under the parts of scalers that need no labels. Spaces and folds share them."""

    def __init__(self, rows: np.ndarray, is_category: np.ndarray) -> None:
        self._rows, self._is_category = rows, is_category
        self._projections: dict[_Base, Projection] = {}
        self._narrowed: dict[_Base, np.ndarray] = {}

    def projection(self, base: _Base) -> Projection:
        if base not in self._projections:
            self._projections[base] = self._learned(*base)
        return self._projections[base]

    def rows(self, base: _Base, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        """These rows, projected. Only principal components are dear and small enough to keep."""
        if base in self._narrowed:
            return self._narrowed[base][which]
        return self.projection(base).apply(self._rows[which])

    def _learned(self, start: str, powers: tuple[int, ...]) -> Projection:
        rows = self._rows
        if not powers:
            return Projection(start, fit_scaling(rows, start, self._is_category))
        scaled = self.rows((start, ()), _teachers(np.arange(len(rows)), rows.shape[1]))
        mixing = _unit_terms(scaled, self._is_category, powers)
        projection = replace(self.projection((start, ())), mixing=mixing)
        if 2 * len(mixing.offset) < rows.shape[1]:
            self._narrowed[start, powers] = projection.apply(rows)
        return projection


class Space:
    """One scaler on one table.

    Attributes
    ----------
    base : Projection
        The part that needs no labels.
    uses_labels : bool
    """

    def __init__(self, name: str, bases: Bases) -> None:
        self._lesson = lesson = _LESSONS.get(name)
        self.uses_labels = lesson is not None
        key = (name, ()) if lesson is None else (lesson.start, lesson.powers)
        self.base = replace(bases.projection(key), name=name)
        self.based = partial(bases.rows, key)

    def taught(self, based: np.ndarray, codes: np.ndarray, teachers: np.ndarray) -> np.ndarray:
        """Rows that `base` has projected, as the labels of the rows `teachers` transform them."""
        if self._lesson is None:
            return based
        teachers = _teachers(teachers, based.shape[1])
        learned = self._lesson.rule(based[teachers], codes[teachers])
        return based * learned.astype(based.dtype) if self.base.mixing is None else based @ learned

    def projection(self, codes: np.ndarray) -> Projection:
        """The whole scaler, as all the labels teach it."""
        if self._lesson is None:
            return self.base
        scaling, mixing = self.base.scaling, self.base.mixing
        teachers = _teachers(np.arange(len(codes)), len(scaling.center))
        learned = self._lesson.rule(self.based(teachers), codes[teachers])
        if mixing is None:
            return replace(self.base, scaling=replace(scaling, spread=scaling.spread / learned))
        mixing = Mixing(mixing.terms, mixing.matrix @ learned, mixing.offset @ learned)
        return replace(self.base, mixing=mixing)


def _teachers(candidates: np.ndarray, width: int) -> np.ndarray:
    """As many of these rows as are worth learning from."""
    most = max(2000, min(_MOST_TEACHING_ROWS, _MOST_TEACHING_VALUES // width))
    if len(candidates) <= most:
        return candidates
    return np.sort(np.random.default_rng(0).choice(candidates, most, replace=False))


def _unit_terms(scaled: np.ndarray, is_category: np.ndarray, powers: tuple[int, ...]) -> Mixing:
    """The terms, centred and of unit spread; or, if there are many, their principal components."""
    categories, numbers = np.flatnonzero(is_category), np.flatnonzero(~is_category)
    terms = Terms(
        np.concatenate([categories, np.tile(numbers, len(powers))]),
        np.repeat([0, *powers], [len(categories), *[len(numbers)] * len(powers)]),
    )
    values = terms.of(scaled)
    unit = fit_scaling(values, "zscore", np.arange(len(categories)))
    # A term that hardly varies, such as the square of ±1, is rounding error and not a signal.
    factors = 1 / np.maximum(unit.spread, 1e-6)
    if len(factors) <= _MOST_TERMS:
        matrix = np.diag(factors)
    else:
        centred = (values - values.mean(axis=0)) * factors
        matrix = factors[:, None] * directions.leading_axes(centred, _PRINCIPAL_AXES)
    return Mixing(terms, matrix, -unit.center @ matrix)
