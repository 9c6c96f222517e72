"""A distance with its parameters chosen."""

import pickle
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from nearwise.arrays import Floats, as_row
from nearwise.metrics.definition import Definition, Shortcuts, wanted_by

if TYPE_CHECKING:
    from nearwise.metrics.measure import Measure


class Metric:
    """A distance. Call it on two rows, or pass it wherever a distance's name is accepted.

    Get one from `get_metric`, `summed` or `psi`. ``str(metric)`` is its spelling.

    Attributes
    ----------
    name, formula : str
    params : dict
    is_metric : bool
        It obeys the metric axioms, so a ball tree may use it.
    sign_symmetric : bool
        Negating both rows leaves it unchanged.
    ray_monotone : bool
        It never falls as one row moves away from the other along a straight line.
    term_bound : float
        The most that one term can add to it. In `shasd_nd`, a feature has two terms.
    equals_hassanat : bool
        It is the Hassanat distance on non-negative rows.
    extra_shares : tuple of str
        The names of the shares that `contributions` gives after those of the features.
    learned : ndarray or None
        What `learn` took from training rows.
    """

    def __init__(
        self, definition: Definition, params: dict[str, float], learned: Floats | None = None
    ) -> None:
        self.definition, self._params, self.learned = definition, params, learned
        self.name, self.formula = definition.name, definition.formula
        self.extra_shares = definition.extra_shares
        self.__name__ = self.name
        if definition.check is not None:
            self._settled(definition.check)
        self.is_metric: bool = self._settled(definition.is_metric)
        self.sign_symmetric: bool = self._settled(definition.sign_symmetric)
        self.ray_monotone: bool = self._settled(definition.ray_monotone)
        self.equals_hassanat: bool = self._settled(definition.equals_hassanat)
        self.term_bound = float(self._settled(definition.term_bound))
        self.shortcuts: Shortcuts | None = self._settled(definition.shortcuts)
        self.combine: str = self._settled(definition.combine)
        if self.combine not in ("sum", "max"):
            raise ValueError(f'combine must be "sum" or "max", not {self.combine!r}.')

    @property
    def params(self) -> dict[str, float]:
        return dict(self._params)

    def _settled(self, value: Any) -> Any:
        return value(**wanted_by(value, self.params)) if callable(value) else value

    def __call__(self, x: Any, y: Any) -> float:
        """The distance between two rows."""
        first, second = as_row(x, "x"), as_row(y, "y")
        return self.plain_measure(first.shape[1]).one_distance(first, second)

    @cached_property
    def plain_measure(self) -> Any:
        """From a number of features to the `Measure` with no weights and no gaps."""
        from nearwise.metrics.measure import Measure

        def measure(n_features: int) -> "Measure":
            return Measure(self, n_features)

        return lru_cache(maxsize=4)(measure)

    @cached_property
    def jit(self) -> Any:
        """The distance as a Numba function of two rows, for UMAP and pynndescent."""
        from nearwise.metrics.standalone import standalone

        return standalone(self)

    def learn(self, rows: Floats) -> "Metric":
        """This distance with what it needs from training rows, such as their variances."""
        if self.definition.learn is None:
            return self
        learn = self.definition.learn
        rows = np.asarray(rows, np.float64)
        return self.with_learned(learn(rows, **wanted_by(learn, self.params)))

    def with_learned(self, learned: Any) -> "Metric":
        """This distance with an earlier result of `learn`."""
        if learned is None:
            return self
        if self.definition.learn is None:
            raise ValueError(f"The distance {self} learns nothing from training rows.")
        values = np.array(learned, np.float64, order="C")
        if not np.isfinite(values).all():
            raise ValueError(f"What {self} learned from the training rows is not finite.")
        return Metric(self.definition, self.params, values)

    def __str__(self) -> str:
        defaults = self.definition.defaults
        changed = [
            f"{name}={repr(value).removesuffix('.0')}"
            for name, value in self.params.items()
            if value != defaults[name]
        ]
        return f"{self.name}:{','.join(changed)}" if changed else self.name

    def __repr__(self) -> str:
        return f"get_metric({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Metric):
            return NotImplemented
        same = self.definition is other.definition and self.params == other.params
        return same and np.array_equal(np.asarray(self.learned), np.asarray(other.learned))

    def __hash__(self) -> int:
        return hash(str(self))

    def __deepcopy__(self, _: Any) -> "Metric":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's own functions travel by value, so that a worker process needs no plugin."""
        if self.definition.is_built_in:
            return _built_in, (str(self), self.learned)
        from numba.core.serialize import dumps

        return _users_own, (dumps(self.definition.frozen), self.params, self.learned)


def _built_in(spelling: str, learned: Floats | None) -> Metric:
    from nearwise.metrics.registry import get_metric

    return get_metric(spelling).with_learned(learned)


def _users_own(definition: bytes, params: dict[str, float], learned: Floats | None) -> Metric:
    return Metric(_unpickled(definition), params, learned)


@lru_cache(maxsize=32)
def _unpickled(definition: bytes) -> Any:
    """One object for many copies, so that they share their compiled code."""
    return pickle.loads(definition)
