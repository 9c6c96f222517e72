"""Trying every setting on the first queries, and only the promising ones on the rest."""

from dataclasses import dataclass, replace

import numpy as np

from nearwise.estimators.tuning.blend import Member, class_factors, neighbor_votes
from nearwise.estimators.tuning.grid import Grid
from nearwise.estimators.tuning.scalers import Space
from nearwise.estimators.tuning.selection import Ballot, Judge, choose_members
from nearwise.estimators.tuning.trial import Trial
from nearwise.metrics import Metric
from nearwise.scoring.folds import Fold
from nearwise.search import Index
from nearwise.threads import run_tasks

_FINALISTS = 10
_FEWEST_TO_DROP_BY = 150  # queries
_SMALL_TABLE = 1 << 18  # values, below which threads gain more side by side than within a search

Pair = tuple[str, Metric]
Found = tuple[np.ndarray, np.ndarray]  # distances and class codes, queries by neighbours


@dataclass(frozen=True, eq=False)
class Race:
    """A grid of settings on one table. `grid.ks` must fit the trial."""

    rows: np.ndarray
    codes: np.ndarray
    spaces: dict[str, Space]
    grid: Grid
    trial: Trial
    balance: float
    device: str
    n_threads: int

    def winners(self, rounds: int) -> list[Member]:
        """The members that `rounds` of forward selection choose."""
        heat, final = self._stages()
        pairs = [(name, metric) for name, metrics in self.grid.pairs.items() for metric in metrics]
        found = self._search(pairs, heat)
        if final:
            judge = self._judge(heat)
            best = [min(judge.errors(b).min() for b in self._ballots(p, found[p])) for p in pairs]
            pairs = [pairs[i] for i in np.sort(np.argsort(best, kind="stable")[:_FINALISTS])]
            found = {p: _joined([found[p], rest]) for p, rest in self._search(pairs, final).items()}
        ballots = [ballot for pair in pairs for ballot in self._ballots(pair, found[pair])]
        return choose_members(ballots, self._judge(heat + final), rounds)

    def _stages(self) -> tuple[list[Fold], list[Fold]]:
        """The folds that every setting sees, and those that only the finalists do."""
        folds = self.trial.folds
        counts = np.cumsum([len(fold.test) for fold in folds])
        first = max(_FEWEST_TO_DROP_BY, counts[-1] // 6)
        if self.grid.n_pairs <= _FINALISTS or counts[-1] < 2 * first:
            return folds, []
        if len(folds) == 1:
            heat, final = (replace(folds[0], test=t) for t in np.split(folds[0].test, [first]))
            return [heat], [final]
        taken = 1 + int(np.searchsorted(counts, first))
        return folds[:taken], folds[taken:]

    def _search(self, pairs: list[Pair], folds: list[Fold]) -> dict[Pair, Found]:
        side_by_side = self.n_threads if self.rows.size < _SMALL_TABLE else 1
        scalers = list(dict.fromkeys(scaler for scaler, _ in pairs))
        n_jobs = max(1, self.n_threads // min(side_by_side, len(scalers)))

        def search(scaler: str) -> dict[Pair, Found]:
            metrics = [metric for name, metric in pairs if name == scaler]
            return self._search_space(scaler, metrics, folds, n_jobs)

        parts = run_tasks(search, scalers, side_by_side)
        return {pair: found for part in parts for pair, found in part.items()}

    def _search_space(
        self, scaler: str, metrics: list[Metric], folds: list[Fold], n_jobs: int
    ) -> dict[Pair, Found]:
        space, units, k = self.spaces[scaler], self.trial.units, self.grid.ks[-1]
        if units is not None and not space.uses_labels:
            folds = [replace(folds[0], test=np.concatenate([fold.test for fold in folds]))]
        based = space.based()
        parts: list[list[Found]] = [[] for _ in metrics]
        for fold in folds:
            # A scaler that had seen a query's label would have moved it towards its own class.
            rows, codes, leave_out = space.taught(based, self.codes, fold.train), self.codes, None
            queries = rows[fold.test]
            if units is None:
                rows, codes = rows[fold.train], codes[fold.train]
            else:
                leave_out = units, units[fold.test], units[fold.test]
            for metric, found in zip(metrics, parts, strict=True):
                index = Index(rows, metric, device=self.device, copy=False)
                distances, neighbors = index.nearest(queries, k, n_jobs=n_jobs, leave_out=leave_out)
                found.append((distances, codes[neighbors]))
        return {(scaler, m): _joined(found) for m, found in zip(metrics, parts, strict=True)}

    def _ballots(self, pair: Pair, found: Found) -> list[Ballot]:
        distances, labels = found
        factors = class_factors(self.codes, self.balance)[labels]
        return [
            Ballot(*pair, weights, labels, neighbor_votes(distances, factors, weights))
            for weights in self.grid.weights
        ]

    def _judge(self, folds: list[Fold]) -> Judge:
        truth = self.codes[np.concatenate([fold.test for fold in folds])]
        return Judge(truth, np.bincount(self.codes), self.grid.ks, self.balance)


def _joined(parts: list[Found]) -> Found:
    distances, labels = zip(*parts, strict=True)
    return np.concatenate(distances), np.concatenate(labels)
