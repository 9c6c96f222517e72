"""A distance's terms, with feature weights and gaps allowed for."""

import math
from functools import cached_property, lru_cache
from typing import Any

from nearwise.metrics.definition import Definition, Function, Shortcuts
from nearwise.metrics.formulas import formula_of
from nearwise.metrics.metric import Metric
from nearwise.metrics.pair import ADD, LARGER, PairSteps
from nearwise.simd.formula import Formula
from nearwise.simd.symbols import greatest, least, where
from nearwise.simd.tracing import trace

# Covers the rounding of any float64 sum, relative to its size, for up to a million features.
ROUNDING = 1e-9


class Terms:
    """The pieces from which kernels' formulas are traced. They work on symbols and on arrays.

    A kernel keeps a running `total`, and for some distances an `other`: the denominator of a ratio,
    or else the weight of the features that both rows have.
    """

    def __init__(self, metric: Metric, weighted: bool, skips: bool) -> None:
        definition = metric.definition.frozen
        self.params, self.weighted, self.skips = metric.params, weighted, skips
        self.is_trusted = metric.shortcuts is not None
        self.shortcuts = metric.shortcuts or Shortcuts()
        self.is_max = metric.combine == "max"
        # What a total starts from, and a feature left out adds. Users' terms may be negative.
        self.start = -math.inf if self.is_max and not self.is_trusted else 0.0
        self.combine = LARGER if self.is_max else ADD
        self.term = self.formula(definition.term, 2)
        self.denominator = definition.denominator and self.formula(definition.denominator, 2)
        self.has_finish = definition.finish is not None
        finish = definition.finish or (lambda total: total)
        self.finish = formula_of(finish, 2, self.params, exact_powers=True)
        # Filters treat a ratio whose denominator is bounded as a plain sum.
        self.is_ratio = bool(self.denominator) and not self.shortcuts.full_denominator
        self.counts_present = skips and not self.denominator and not self.is_max
        self._rises = metric.ray_monotone and not self.is_ratio
        self.power = self.shortcuts.root if self.shortcuts.of_difference else 1

    def formula(self, function: Function, inputs: int) -> Formula:
        return formula_of(function, inputs, self.params)

    def weigh(self, value: Any, a: Any, b: Any, weight: Any, nothing: float = 0.0) -> Any:
        """What one feature adds. As in SciPy, a weight only decides whether a maximum sees it."""
        if self.weighted:
            value = where(weight > 0, value if self.is_max else value * weight, nothing)
        return where((a == a) & (b == b), value, nothing) if self.skips else value

    def add(self, total: Any, value: Any) -> Any:
        if not self.is_max:
            return total + value
        larger = greatest(total, value)
        return larger if self.is_trusted else where(value == value, larger, value)

    def add_other(self, other: Any, a: Any, b: Any, weight: Any) -> Any:
        if self.denominator:
            return other + self.weigh(self.denominator(a, b), a, b, weight)
        return other + self.weigh(1, a, b, weight) if self.counts_present else other

    def ratio(self, total: Any, other: Any, total_weight: Any) -> Any:
        """The total as the finish takes it: over the denominator, or scaled up for the gaps."""
        if self.denominator:
            return where(total == 0, 0, total / other)
        return total * (total_weight / other) if self.counts_present else total

    def distance(self, total: Any, other: Any, total_weight: Any) -> Any:
        return self.finish(self.ratio(total, other, total_weight), total_weight)

    @cached_property
    def pair_steps(self) -> PairSteps:
        rescales = self.power > 1

        def step(total: Any, other: Any, a: Any, b: Any, weight: Any, scale: Any) -> Any:
            term = self.term((a - b) * scale, 0.0) if rescales else self.term(a, b)
            total = self.add(total, self.weigh(term, a, b, weight, self.start))
            if self.skips and not self.counts_present:
                return total, self._shared(other, a, b, weight)
            return total, self.add_other(other, a, b, weight)

        def finish(total: Any, other: Any, total_weight: Any) -> Any:
            if not self.skips:
                return self.distance(total, other, total_weight)
            distance = self.distance(total, where(abs(other) < 1e-315, 0, other), total_weight)
            return where(other == 0, math.inf, distance)

        def gap(top: Any, other: Any, a: Any, b: Any, weight: Any, _: Any) -> Any:
            return greatest(top, where(self.weigh(1, a, b, weight) > 0, abs(a - b), 0)), other

        combine = trace(self.add, 2)
        power = self.power if rescales else 0
        return PairSteps(
            trace(step, 6), combine, trace(finish, 3), trace(gap, 6), power, self.start
        )

    def _shared(self, other: Any, a: Any, b: Any, weight: Any) -> Any:
        """`other` for a maximum or a ratio, with a trace left by each feature that rows share.

        Rows that share none are infinitely far apart, which 0/0 must not be mistaken for.
        """
        value = self.denominator(a, b) if self.denominator else 1
        added = self.weigh(value, a, b, weight)
        return other + where(self.weigh(1, a, b, weight) > 0, where(added == 0, 5e-324, added), 0)

    @cached_property
    def least(self) -> Formula:
        """Of (a, low, high, weight, limit): at most what any value in that interval adds.

        A ratio is within `limit` only if Σ(term − limit·denominator) ≤ 0, so that is its term here.
        """
        proven = self.shortcuts.least and self.formula(self.shortcuts.least, 3)

        def at(a: Any, b: Any, limit: Any) -> Any:
            if self.denominator and self.is_ratio:
                return self.term(a, b) - limit * (1 + ROUNDING) * self.denominator(a, b)
            return self.term(a, b)

        def bound(a: Any, low: Any, high: Any, weight: Any, limit: Any) -> Any:
            if proven:
                value = proven(a, low, high)
            elif self._rises:
                value = at(a, least(greatest(a, low), high), limit)
            elif self.is_ratio:
                value = least(
                    *(at(a, b, limit) for b in (low, high, least(greatest(a, low), high)))
                )
            else:
                value = where((low <= a) & (a <= high), 0, least(at(a, low, 0), at(a, high, 0)))
            return self.weigh(value, a, low, weight)

        return trace(bound, 5)


@lru_cache(maxsize=1024)
def _terms(definition: Definition, params: tuple[Any, ...], weighted: bool, skips: bool) -> Terms:
    return Terms(Metric(definition, dict(params)), weighted, skips)


def terms_of(metric: Metric, weighted: bool, skips: bool) -> Terms:
    return _terms(metric.definition, tuple(metric.params.items()), weighted, skips)
