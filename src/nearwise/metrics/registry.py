"""Distances by name: defining one, and reading the `name:param=value` spelling."""

import difflib
import inspect
import math
import os
import re
import runpy
from dataclasses import fields
from functools import lru_cache
from numbers import Real
from typing import Any, overload

from nearwise.metrics.definition import Definition, Function, Shortcuts, parameters_of
from nearwise.metrics.metric import Metric
from nearwise.metrics.spreads import from_inverse_covariance, from_variances

_BY_NAME: dict[str, Definition] = {}
# SciPy's names for what a distance would otherwise learn from training rows.
_GIVEN = {("seuclidean", "v"): from_variances, ("mahalanobis", "vi"): from_inverse_covariance}


@overload
def summed(term: Function, /, **options: Any) -> Metric: ...
@overload
def summed(**options: Any) -> Function: ...
def summed(term: Function | None = None, /, **options: Any) -> Any:
    """Define a distance from a plain function of two numbers, one from each row.

    The function gives one feature's term, and may use arithmetic, conditionals, `math` and NumPy.
    Any further arguments, with their defaults, are the distance's parameters. Every other function
    below is also given the parameters that it names. Global values are read once, on first use.

    Parameters
    ----------
    name, formula : str, optional
        By default the function's name, and the first line of its docstring.
    aliases : tuple of str, optional
    check : callable, optional
        Raises `ValueError` for parameters that make no sense.
    domain : {"real", "non-negative", "binary"}, default="real"
        Where the properties hold. Negative values are refused for "non-negative".
    learn : callable, optional
        ``learn(rows)`` gives an array from the training rows. It is passed to a `prepare` that
        names `learned`, and otherwise weighs each feature's term.
    prepare : callable, optional
        ``prepare(row)`` gives the row whose values the terms compare. If it names `weights`, it
        applies the feature weights itself. It runs compiled if it is a Numba function.
    prepares_each_value : bool, default=False
        `prepare` does not mix features, so weights and gaps keep their meaning.
    combine : {"sum", "max"}, default="sum"
    denominator : callable, optional
        A second term. The first sum is divided by its sum; 0/0 is 0.
    finish : callable, optional
        ``finish(total)``, or ``finish(total, count)`` with the features' count or total weight.
    regroup : callable, optional
        Turns shares of the prepared values (rows by values) into shares of the features.
    extra_shares : tuple of str, optional
        Names for what `regroup` puts after the features.
    is_metric, sign_symmetric, ray_monotone, equals_hassanat : bool, default=False
    term_bound : float, default=inf
        See `Metric`; `check_metric` tests the first. Searches rely on none of them, except on
        `ray_monotone` when there are `shortcuts`.
    shortcuts : Shortcuts, optional
        Facts that speed a search up. Nothing is assumed without them.

    `combine`, `shortcuts` and the properties may also be functions of the parameters.

    Examples
    --------
    >>> @summed
    ... def capped(a, b, cap=1.0):
    ...     return min(abs(a - b), cap)
    >>> get_metric("capped:cap=2")([0, 0], [1, 5])
    3.0
    """
    if term is None:
        return lambda term: summed(term, **options)
    term = getattr(term, "py_func", term)
    if not inspect.isfunction(term) or len(parameters_of(term)) < 2:
        raise TypeError("summed needs a function of two numbers, such as def capped(a, b).")
    name = options.pop("name", term.__name__).lower()
    options.setdefault("formula", (inspect.getdoc(term) or "a user's own").splitlines()[0])
    unknown = options.keys() - {field.name for field in fields(Definition)}
    if unknown:
        raise TypeError(f"summed has no option {min(unknown)!r}. See help(nearwise.summed).")
    if isinstance(options.get("aliases"), str):
        options["aliases"] = (options["aliases"],)
    definition = Definition(term, name, **options)
    _check(definition)
    metric = _with_params(definition, ())
    _BY_NAME.update({alias.lower(): definition for alias in (name, *definition.aliases)})
    _spelled.cache_clear()
    return metric


def _check(definition: Definition) -> None:
    for name in map(str.lower, (definition.name, *definition.aliases)):
        if not re.fullmatch(r"[\w.-]+", name):
            raise ValueError(f"{name!r} cannot name a distance. Pass name= with letters or digits.")
        if name == "precomputed" or (name in _BY_NAME and _BY_NAME[name].is_built_in):
            raise ValueError(f"{name!r} is a built-in name. Give your distance another.")
    if definition.domain not in ("real", "non-negative", "binary"):
        raise ValueError(
            f'domain is "real", "non-negative" or "binary", not {definition.domain!r}.'
        )
    for name, default in definition.defaults.items():
        if not isinstance(default, Real):
            raise TypeError(f"The parameter {name} of {definition.name} needs a numeric default.")
    if not (callable(definition.shortcuts) or isinstance(definition.shortcuts, Shortcuts | None)):
        raise TypeError("shortcuts must be a nearwise.Shortcuts, or a function that returns one.")


def get_metric(metric: str | Metric = "shasd", /, **params: Any) -> Metric:
    """A distance from its spelling, such as ``"shasd"`` or ``"minkowski:p=3"``.

    Parameters can also be given as keywords, as can SciPy's `V` and `VI`.

    Examples
    --------
    >>> get_metric("minkowski", p=3)
    get_metric('minkowski:p=3')
    """
    if not params and isinstance(metric, (str, Metric)):
        return metric if isinstance(metric, Metric) else _spelled(metric)
    if isinstance(metric, Metric):
        definition, learned = metric.definition, metric.learned
        given = {name: v for name, v in metric.params.items() if v != definition.defaults[name]}
    elif isinstance(metric, str):
        (definition, given), learned = _parse(metric), None
    else:
        raise TypeError(
            f"A distance is a name such as 'shasd', or a nearwise Metric, not {metric!r}. "
            "@nearwise.summed makes a Metric from a function of two numbers."
        )
    for key, value in params.items():
        if (definition.name, key.lower()) in _GIVEN:
            learned = None if value is None else _GIVEN[definition.name, key.lower()](value)
            continue
        name = _parameter(definition, key)
        number = _number(definition, name, value)
        if given.setdefault(name, number) != number:
            raise ValueError(f"{name} is given twice, as {given[name]:g} and as {number:g}.")
    return _with_params(definition, tuple(sorted(given.items()))).with_learned(learned)


@lru_cache(maxsize=1024)
def _spelled(spelling: str) -> Metric:
    definition, given = _parse(spelling)
    return _with_params(definition, tuple(sorted(given.items())))


@lru_cache(maxsize=1024)
def _with_params(definition: Definition, given: tuple[tuple[str, float], ...]) -> Metric:
    return Metric(definition, {**definition.defaults, **dict(given)})


def _parse(spelling: str) -> tuple[Definition, dict[str, float]]:
    name, colon, rest = (part.strip() for part in spelling.partition(":"))
    if name.lower() not in _BY_NAME:
        close = difflib.get_close_matches(name.lower()[:100], _BY_NAME, n=1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        raise ValueError(
            f"There is no distance named {name[:100]!r}. {hint}`nearwise metrics` lists them. "
            "A distance of your own must be defined first (on the command line, by --plugin)."
        )
    definition, given = _BY_NAME[name.lower()], dict[str, float]()
    for setting in rest.split(",") if colon else ():
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise ValueError(f"Write {spelling[:100]!r} as name:param=value, like minkowski:p=3.")
        key = _parameter(definition, key)
        if key in given:
            raise ValueError(f"{key} is given twice in {spelling[:100]!r}.")
        given[key] = _number(definition, key, value)
    return definition, given


def _parameter(definition: Definition, key: str) -> str:
    known = definition.defaults
    for name in known:
        if name == key or (key not in known and name.lower() == key.lower()):
            return name
    choices = f"It takes {', '.join(known)}." if known else "It takes none."
    raise ValueError(f"The distance {definition.name} has no parameter {key[:100]!r}. {choices}")


def _number(definition: Definition, name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if math.isnan(number):
        raise ValueError(f"{name} of {definition.name} must be a number, not {value!r:.100}.")
    whole = number.is_integer() and abs(number) < 2**53
    return int(number) if whole and isinstance(definition.defaults[name], int) else number


def list_metrics() -> list[Metric]:
    """Every known distance, with its default parameters."""
    return [_with_params(definition, ()) for definition in dict.fromkeys(_BY_NAME.values())]


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file, so that the distances that it defines are known by name."""
    if not os.path.isfile(path):
        raise FileNotFoundError(f"There is no plugin file {os.fspath(path)}.")
    try:
        runpy.run_path(os.fspath(path), run_name="nearwise_plugin")
    except Exception as error:
        raise ValueError(f"{os.fspath(path)} failed: {type(error).__name__}: {error}") from error
