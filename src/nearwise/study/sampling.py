"""Keeping a large study to a minute or two, by scoring a sample of its test rows.

The limits count operations, not seconds, so the same input gives the same result on any machine.
"""

from dataclasses import replace

import numpy as np

from nearwise.scoring.folds import Fold
from nearwise.scoring.splits import Splits

_MOST_TERMS = 2e12  # One term compares one feature of two rows.
_SAMPLED_TERMS = 7e11
_TERMS_PER_PAIR = 8  # What a pair of rows costs besides its features.
_MOST_EVIDENCE_BYTES = 1 << 28
_FEWEST_ROWS = 1000
_FEWEST_OTHERS = 100


def sampled(
    splits: Splits,
    labels: np.ndarray | None,
    n_features: int,
    n_searches: int,
    evidence_bytes: int,
    random_state: int,
) -> tuple[Splits, list[str]]:
    """The splits with fewer test rows if they need it, and a note that says so.

    A test row takes `n_searches` searches, and leaves `evidence_bytes` in memory.
    """
    n_tested = sum(len(fold.test) for fold in splits.folds)
    n_train = sum(fold.n_train * len(fold.test) for fold in splits.folds) / n_tested
    terms = n_train * (n_features + _TERMS_PER_PAIR) * n_searches
    fitting = _MOST_EVIDENCE_BYTES / evidence_bytes
    most = max(_FEWEST_ROWS, min(_MOST_TERMS / terms, fitting))
    wanted = max(_FEWEST_ROWS, min(_SAMPLED_TERMS / terms, fitting))
    if labels is not None:  # Room for enough rows outside the largest class, however rare.
        others = 1 - np.bincount(labels).max() / len(labels)
        wanted = min(most, max(wanted, _FEWEST_OTHERS / others))

    random = np.random.default_rng(random_state)
    folds, holdout, notes = splits.folds, splits.holdout, []
    if n_tested > most:
        if splits.interchangeable:  # Every fold needs its own scalers and indexes, so use few.
            sizes = np.cumsum([len(fold.test) for fold in folds])
            folds = folds[: np.searchsorted(sizes, wanted) + 1]
        share = wanted / sum(len(fold.test) for fold in folds)
        folds = [thinned(fold, labels, share, random) for fold in folds]
        notes.append(_note(folds, n_tested, f"rows tested by {len(splits.folds)} fold(s)"))
    if holdout is not None and (n_held := len(holdout.test)) > 2 * most:
        holdout = thinned(holdout, labels, 2 * wanted / n_held, random)
        notes.append(_note([holdout], n_held, "test rows"))
    return replace(splits, folds=folds, holdout=holdout), notes


def thinned(
    fold: Fold, labels: np.ndarray | None, share: float, random: np.random.Generator
) -> Fold:
    """The fold with a `share` of each class's test rows, and at least one."""
    rows = random.permutation(fold.test)
    strata = np.zeros(len(rows), dtype=np.int64) if labels is None else labels[rows]
    classes = np.split(rows[np.argsort(strata, kind="stable")], np.cumsum(np.bincount(strata)))
    kept = [members[: max(1, round(share * len(members)))] for members in classes]
    return replace(fold, test=np.sort(np.concatenate(kept)))


def _note(folds: list[Fold], n_before: int, what: str) -> str:
    return (
        f"The data is large, so a stratified sample of {sum(len(f.test) for f in folds):,} of the "
        f"{n_before:,} {what} was scored, each against all of its training rows. "
        "all_rows=True (--all-rows) scores them all."
    )
