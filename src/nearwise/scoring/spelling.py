"""The spellings of choices, of k and of a split, which Python and the command line share."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

_WHOLE = r"\s*([0-9]{1,18})\s*"
_MOST_REPEATS = 1000


@dataclass(frozen=True)
class Shuffled:
    """Stratified folds, repeated."""

    folds: int = 10
    repeats: int = 2


@dataclass(frozen=True)
class LeaveOneOut:
    """Each row, or each group, against all the others."""


@dataclass(frozen=True)
class Shares:
    """Percentages of training, validation and test rows. There may be no validation rows."""

    train: int
    validation: int
    test: int


@dataclass(frozen=True)
class Forward:
    """Folds forward in time, with `gap` rows unused before each. None measures the gap."""

    folds: int = 5
    gap: int | None = None


Scheme = Shuffled | LeaveOneOut | Shares | Forward


def several(given: Any, name: str) -> list[Any]:
    """An argument that is one choice or several, as a list."""
    choices = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not choices:
        raise ValueError(f"{name} is empty. Name at least one, or leave it out for the default.")
    return choices


def parse_k(spec: int | str | Iterable[int | str], n_rows: int) -> list[int]:
    """The sorted values of k in `5`, `range(1, 16)`, `[1, "sqrt"]`, `"1-15"` or `"1-9:2,sqrt"`.

    `"sqrt"` is the whole part of √n_rows. A range stops at its first value past `n_rows`.
    """
    if isinstance(spec, range) and spec.step > 0:
        spec = spec[: n_rows + 1]
    parts: Iterable[object]
    if isinstance(spec, str):
        parts = spec.split(",")
    else:
        parts = spec if isinstance(spec, Iterable) else [spec]
    values = sorted({value for part in parts for value in _k_values(part, n_rows)})
    if not values:
        raise ValueError("k is empty. Give at least one number of neighbours, such as 5 or 1-15.")
    return values


def _k_values(part: object, n_rows: int) -> Iterable[int]:
    if isinstance(part, Integral) and not isinstance(part, bool) and int(part) >= 1:
        return [int(part)]
    if isinstance(part, str):
        if part.strip().lower() == "sqrt":
            return [max(1, math.isqrt(n_rows))]
        if found := re.fullmatch(f"{_WHOLE}(?:-{_WHOLE}(?::{_WHOLE})?)?", part):
            first, last, step = int(found[1]), int(found[2] or found[1]), int(found[3] or 1)
            if 1 <= first <= last and step >= 1:
                return range(first, min(last, max(first, n_rows + step)) + 1, step)
    raise ValueError(
        f"{part!r:.60} is not a value of k. Use whole numbers from 1, rising ranges or sqrt, "
        "as in 5, 1-15, 1-15:2 or 1,3,sqrt."
    )


def parse_cv(spec: int | str) -> Scheme:
    """The scheme that `10`, `"10x2"`, `"loo"`, `"60/20/20"` or `"time:5,gap=20"` stands for."""
    text = str(spec).strip().lower()
    if text == "loo":
        return LeaveOneOut()
    if found := re.fullmatch(f"{_WHOLE}(?:[x×]{_WHOLE})?", text):
        folds, repeats = int(found[1]), int(found[2] or 1)
        if folds < 2 or not 1 <= repeats <= _MOST_REPEATS:
            raise ValueError(
                f"cv={spec!r} asks for {folds} folds, {repeats} times. "
                f"Use at least 2 folds, 1 to {_MOST_REPEATS} times."
            )
        return Shuffled(folds, repeats)
    if found := re.fullmatch(f"{_WHOLE}(?:/{_WHOLE})?/{_WHOLE}", text):
        given = [int(share) for share in found.groups() if share]
        if sum(given) != 100 or 0 in given:
            raise ValueError(
                f"cv={spec!r} must be percentages above 0 that add up to 100, such as 60/20/20."
            )
        return Shares(int(found[1]), int(found[2] or 0), int(found[3]))
    if found := re.fullmatch(rf"time\s*(?::{_WHOLE})?(?:[,:]\s*gap\s*={_WHOLE})?", text):
        folds = int(found[1] or Forward.folds)
        if folds < 1:
            raise ValueError(f"cv={spec!r} asks for no folds. Use at least 1, as in time:5.")
        return Forward(folds, int(found[2]) if found[2] else None)
    raise ValueError(
        f"cv={spec!r:.60} is not a way to split rows. Use auto, 10 (folds), 10x2 (folds, "
        "repeated), loo, 60/20/20, 80/20 or time:5,gap=20."
    )
