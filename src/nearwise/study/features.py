"""A study's rows, as numbers that each fold prepares from its own training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nearwise.data.encoding import CodedTable
from nearwise.data.scaling import fit_scaling


@dataclass(frozen=True, eq=False)
class Features:
    """Numbers, or a table with categories or gaps.

    Attributes
    ----------
    rows : ndarray
        All rows as numbers. For a `table` they are encoded from all rows, and so serve only to
        look for copies, series and outliers, never to score.
    table : CodedTable or None
    is_category : ndarray of bool
        For each column of `rows`.
    """

    rows: np.ndarray
    table: CodedTable | None
    is_category: np.ndarray

    @classmethod
    def of_rows(cls, rows: np.ndarray) -> Self:
        return cls(rows, None, np.zeros(rows.shape[1], dtype=bool))

    @classmethod
    def of_table(cls, table: CodedTable) -> Self:
        encoding = table.learn()
        return cls(table.encode(encoding), table, encoding.is_category)

    def encoded(self, train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, ...]:
        """The training and test rows as the former encode them, and the category columns."""
        if self.table is None:
            return self.rows.take(train, axis=0), self.rows.take(test, axis=0), self.is_category
        encoding = self.table.learn(train)
        known, new = self.table.encode(encoding, train), self.table.encode(encoding, test)
        return known, new, encoding.is_category

    def prepared(
        self, train: np.ndarray, test: np.ndarray, scaler: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """The training and test rows, encoded and scaled by what the training rows teach."""
        known, new, passing = self.encoded(train, test)
        if scaler == "raw":
            return known, new
        scaling = fit_scaling(known, scaler, passing)
        return scaling.apply(known), scaling.apply(new)

    def changed(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        """With `change` applied to the block of measurements. Categories and gaps stay."""
        if self.table is None:
            return self.of_rows(change(self.rows))
        columns = list(self.table.columns)
        numeric = [j for j, column in enumerate(columns) if column.levels is None]
        for j, values in zip(numeric, change(self.rows[:, ~self.is_category]).T, strict=True):
            gaps = np.isnan(columns[j].values)
            columns[j] = replace(columns[j], values=np.where(gaps, np.nan, values))
        return self.of_table(replace(self.table, columns=columns))
