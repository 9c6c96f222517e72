"""A tuned classifier as plain data, which predicts and explains without scikit-learn."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nearwise.data.encoding import Encoding
from nearwise.estimators.explanation.evidence import Evidence
from nearwise.estimators.explanation.origins import before_encoding
from nearwise.estimators.tuning.projection import Projection
from nearwise.metrics import Metric
from nearwise.scoring.defaults import WIDE
from nearwise.scoring.votes import class_shares, distance_weights
from nearwise.search import Index

WEIGHTS = ("uniform", "distance")

_VOTES_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class Member:
    """One k-NN classifier of a blend.

    Attributes
    ----------
    scaler : str
    metric : Metric
    k : int
    weights : {"uniform", "distance"}
    share : float
        Its part of the blend's vote. The members' shares add up to 1.
    """

    scaler: str
    metric: Metric
    k: int
    weights: str
    share: float

    def __str__(self) -> str:
        return f"{self.metric}, {self.scaler}, k = {self.k}, {self.weights} weights"


@dataclass(frozen=True, eq=False)
class Blend:
    """Training rows, and the members that vote with them. Each index is built on first use.

    Attributes
    ----------
    rows : ndarray of shape (n_rows, n_columns)
        Encoded, but not scaled. They are never copied, so they must not change.
    codes : ndarray of shape (n_rows,)
        Each row's position in `classes`.
    classes : ndarray of shape (n_classes,)
    members : tuple of Member
        The heaviest first.
    projections : dict
        The `Projection` of each member's scaler.
    balance : float
        Each vote is divided by this power, from 0 to 1, of the size of its class.
    """

    rows: np.ndarray
    codes: np.ndarray
    classes: np.ndarray
    members: tuple[Member, ...]
    projections: dict[str, Projection]
    balance: float = 0.0
    _spaces: dict[str, np.ndarray] = field(default_factory=dict, init=False, repr=False)
    _indexes: dict[tuple[str, Metric, str], Index] = field(
        default_factory=dict, init=False, repr=False
    )
    _factors: np.ndarray = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_factors", class_factors(self.codes, self.balance))

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_spaces": {}, "_indexes": {}}

    def proba(
        self, queries: np.ndarray, device: str = "cpu", n_jobs: int | None = None
    ) -> np.ndarray:
        """Each class's share of the vote for checked rows. The winner of a tie is lifted."""
        shares = np.empty((len(queries), len(self.classes)))
        step = _VOTES_AT_ONCE // sum(member.k for member in self.members) + 1
        for start in range(0, len(queries), step):
            neighbors, votes = self._votes(queries[start : start + step], device, n_jobs)
            shares[start : start + step] = self._count(neighbors, votes)
        return shares

    def winners(
        self, queries: np.ndarray, device: str = "cpu", n_jobs: int | None = None
    ) -> np.ndarray:
        """The position in `classes` of each query's largest share."""
        step = _VOTES_AT_ONCE // len(self.classes) + 1
        parts = np.split(queries, range(step, len(queries), step))
        return np.concatenate([self.proba(part, device, n_jobs).argmax(axis=1) for part in parts])

    def evidence(
        self,
        query: np.ndarray,
        X: Any = None,
        encoding: Encoding | None = None,
        device: str = "cpu",
        n_jobs: int | None = None,
    ) -> Evidence:
        """The vote for a checked table of one row, which `encoding` may have made from `X`."""
        neighbors, votes = self._votes(query, device, n_jobs)
        (probabilities,) = self._count(neighbors, votes)
        shown, notes, share_names = self._explainer(), [], None
        projection = self.projections[shown.scaler]
        if len(self.members) > 1:
            which = "" if shown is self.members[0] else " that keeps the columns apart"
            notes.append(
                f"Votes are totals over a blend of {len(self.members)} members. Distances and "
                f"shares are those of the heaviest{which} ({shown}), with {shown.share:.0%} of "
                "the vote."
            )
        if projection.mixing is not None:
            owners = [f"x{column}" for column in range(query.shape[1])]
            if encoding is not None:
                owners = [encoding.names[source] for source in encoding.sources]
            share_names = projection.mixing.names(owners)
            notes.append(
                f"The {projection.name} scaler whitens the rows, which mixes columns, so the "
                "shares belong to components. Each is named with its weightiest features."
            )
        evidence = Evidence(
            index=self._index(shown, device),
            query=projection.apply(query)[0],
            neighbors=neighbors[0],
            votes=votes[0],
            targets=self.codes,
            prediction=self.classes[probabilities.argmax()],
            classes=self.classes,
            probabilities=probabilities,
            values=query[0],
            row_values=lambda rows: np.asarray(self.rows[rows]),
            share_names=share_names,
            notes=notes,
        )
        return evidence if encoding is None else before_encoding(evidence, encoding, X)

    def build(self, device: str) -> None:
        """Make the indexes now, so that rows which a distance refuses are refused at once."""
        for member in self.members:
            self._index(member, device)

    def _explainer(self) -> Member:
        """The heaviest member; but components of an image's pixels could not be drawn as a map."""
        apart = [m for m in self.members if self.projections[m.scaler].mixing is None]
        return apart[0] if apart and self.rows.shape[1] >= WIDE else self.members[0]

    def _count(self, neighbors: np.ndarray, votes: np.ndarray) -> np.ndarray:
        return class_shares(self.codes[neighbors], len(self.classes), votes)

    def _votes(
        self, queries: np.ndarray, device: str, n_jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every member's neighbours side by side, and their votes.

        The heaviest member's come first, so a tie goes to the class nearest by its distance.
        """
        projected = {name: space.apply(queries) for name, space in self.projections.items()}
        found: dict[Index, tuple[np.ndarray, np.ndarray]] = {}
        neighbors, votes = [], []
        indexes = [self._index(member, device) for member in self.members]
        for member, index in zip(self.members, indexes, strict=True):
            if index not in found:
                k = max(m.k for m, own in zip(self.members, indexes, strict=True) if own is index)
                found[index] = index.nearest(projected[member.scaler], k, n_jobs=n_jobs)
            distances, rows = (part[:, : member.k] for part in found[index])
            own = neighbor_votes(distances, self._factors[self.codes[rows]], member.weights)
            neighbors.append(rows)
            votes.append(own * (member.share / own.sum(axis=1, keepdims=True)))
        return np.hstack(neighbors), np.hstack(votes)

    def _index(self, member: Member, device: str) -> Index:
        key = member.scaler, member.metric, device
        if key not in self._indexes:
            if member.scaler not in self._spaces:
                self._spaces[member.scaler] = self.projections[member.scaler].apply(self.rows)
            rows = self._spaces[member.scaler]
            self._indexes.setdefault(key, Index(rows, member.metric, device=device, copy=False))
        return self._indexes[key]


def class_factors(codes: np.ndarray, balance: float) -> np.ndarray:
    """What each class's votes are multiplied by."""
    return np.maximum(np.bincount(codes), 1.0) ** -balance


def neighbor_votes(distances: np.ndarray, factors: np.ndarray, weights: str) -> np.ndarray:
    """The votes of neighbours whose classes have these `factors`."""
    return factors * distance_weights(distances) if weights == "distance" else factors
