"""The description of a distance, from which every kernel is built."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal

from nearwise.metrics.snapshots import snapshot

Function = Callable[..., Any]


@dataclass(frozen=True)
class Shortcuts:
    """Proven facts about a distance, which let a search rule rows out without measuring them.

    Giving any at all asserts that terms are never negative and that the finish is a constant times
    ``total ** (1 / root)``. A fact that is false gives wrong neighbours.

    Attributes
    ----------
    least : callable, optional
        ``least(a, low, high)``, at most the term of `a` and any value from `low` to `high`.
        Leaving it out asserts that the term is least at an end, or at the point nearest `a`. For a
        ratio, that must hold of ``term - t * denominator`` for every t ≥ 0, and
        ``term(a, b) + denominator(a, b)`` must be at least ``denominator(a, a)``.
    root : float
        The root that the finish takes.
    degree : float, optional
        Rounding both values to float32 moves the term no more than it would move
        ``abs(a - b) ** degree``, which allows a float32 filter. 0 says that it never raises it.
    of_difference : bool
        The term is exactly ``abs(a - b) ** degree``. Such sums are rescaled if they would overflow
        or underflow, and with degree 2 a matrix product can filter them.
    subadditive : bool
        The term obeys the triangle inequality, and the finish changes nothing.
    scale : callable, optional
        The term is ``abs(a - b) * min(scale(a), scale(b))``, so a filter divides once per value
        instead of once per pair.
    log1p_of : callable, optional
        The term is ``log1p(log1p_of(a, b))``, so a filter takes one logarithm for several terms.
    full_denominator : float, optional
        The whole denominator is this, up to rounding, or less if a prepared row is all zeros. A
        filter can then leave it out.
    """

    least: Function | None = None
    root: float = 1
    degree: float | None = None
    of_difference: bool = False
    subadditive: bool = False
    scale: Function | None = None
    log1p_of: Function | None = None
    full_denominator: float | None = None


@dataclass(frozen=True, eq=False)
class Definition:
    """A distance, for any values of its parameters. `summed` documents the fields."""

    term: Function
    name: str
    formula: str
    aliases: tuple[str, ...] = ()
    check: Function | None = None
    domain: Literal["real", "non-negative", "binary"] = "real"
    learn: Function | None = None
    prepare: Function | None = None
    prepares_each_value: bool = False
    combine: str | Function = "sum"
    denominator: Function | None = None
    finish: Function | None = None
    regroup: Function | None = None
    extra_shares: tuple[str, ...] = ()
    is_metric: bool | Function = False
    sign_symmetric: bool | Function = False
    ray_monotone: bool | Function = False
    equals_hassanat: bool | Function = False
    term_bound: float | Function = math.inf
    shortcuts: Shortcuts | Function | None = None

    @property
    def defaults(self) -> dict[str, Any]:
        """The parameters: whatever the term takes after its two values."""
        return {name: p.default for name, p in list(parameters_of(self.term).items())[2:]}

    @cached_property
    def frozen(self) -> "Definition":
        """The same, with the global values that its functions read when it was first used."""
        if self.is_built_in:
            return self
        steps = "term", "denominator", "finish", "prepare"
        return replace(self, **{step: snapshot(getattr(self, step)) for step in steps})

    @cached_property
    def can_meet_any_value(self) -> bool:
        """Whether only built-in terms read a row, which come to no harm from NaN or infinity."""
        reads_first = self.prepare or self.learn or self.domain == "non-negative"
        return self.is_built_in and not reads_first

    @cached_property
    def is_built_in(self) -> bool:
        return self.term.__module__ == "nearwise.metrics.catalogue"


@cache
def parameters_of(function: Function) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(getattr(function, "py_func", function)).parameters


def wanted_by(function: Function, offered: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the `offered` values that `function` names, in its own order."""
    return {name: offered[name] for name in parameters_of(function) if name in offered}
