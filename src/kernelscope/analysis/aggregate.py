"""The one roll-up: counts add, and rates are means weighted by time.

Groups may be kernels, regions, the nodes of a scope tree or the pairs of a comparison.
"""

from collections.abc import Sequence
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.typing import SeriesGroupBy

from kernelscope.catalog.metric_trends import adds_up

Numbers = TypeVar("Numbers", pd.DataFrame, pd.Series, np.ndarray)
Labelled = TypeVar("Labelled", pd.DataFrame, pd.Series)
Positions = NDArray[np.intp] | slice

EVERY_ROW = slice(None)


def time_weights(rows: pd.DataFrame) -> pd.Series:
    """What each row weighs in a mean. A report with no durations still has rates; its launches then weigh the same."""
    return rows["duration_ns"].fillna(rows["invocations" if "invocations" in rows else "launches"]).astype(float)


class Rollup:
    """Says which group each member is in. A row that is in several groups is a member several times.

    A table or series that is passed in is aligned to the members by its index, and comes back indexed by group. An
    array has a value for each row in turn, and comes back with one for each group.
    """

    def __init__(
        self,
        groups: pd.Index,
        codes: ArrayLike,
        labels: pd.Index,
        *,
        rows: Positions = EVERY_ROW,
        weights: ArrayLike = 1,
        repeats: ArrayLike = 1,
    ) -> None:
        """`codes` and `rows` are the members' positions in `groups` and among the rows.

        Each row has one of `labels`, of `weights`, and of `repeats`: how often its counts are added.
        """
        self.groups = groups
        self.codes = np.asarray(codes, np.intp)
        self.rows = rows
        self.members = labels[rows]
        self.weights = self._of_members(weights)
        self._repeats = self._of_members(repeats)
        self._order = np.argsort(self.codes, kind="stable")
        self._filled, self._starts = np.unique(self.codes[self._order], return_index=True)

    @classmethod
    def of_rows(cls, rows: pd.DataFrame, keys: Sequence[str], *, sort: bool = False) -> Self:
        """The rows that agree in the columns `keys`, weighted by their time. Their counts are added once."""
        grouped = rows.groupby(list(keys), sort=sort, dropna=False, observed=True)
        return cls(grouped.size().index, grouped.ngroup(), rows.index, weights=time_weights(rows))

    def total(self, counts: Numbers) -> Numbers:
        """NaN where any member lacks the count, since a part must not pass for the whole."""
        return self._shaped_like(counts, self._sum(self._aligned(counts) * _per_member(self._repeats)))

    def total_of_known(self, counts: Numbers) -> Numbers:
        """The sum over the members that hold the count, and NaN where none does."""
        values = self._aligned(counts) * _per_member(self._repeats)
        known = ~np.isnan(values)
        return self._shaped_like(counts, np.where(self._sum(known) > 0, self._sum(np.where(known, values, 0)), np.nan))

    def mean(self, rates: Numbers, weights: ArrayLike | None = None) -> Numbers:
        """Over the members that hold the rate, weighted by time unless other `weights` are given."""
        values = self._aligned(rates)
        known = ~np.isnan(values)
        weights = _per_member(self.weights if weights is None else self._of_members(weights))
        with np.errstate(invalid="ignore"):  # a group in which no member holds the rate
            means = self._sum(np.where(known, values * weights, 0)) / self._sum(np.where(known, weights, 0))
        return self._shaped_like(rates, means)

    def any(self, conditions: Numbers) -> Numbers:
        return self._shaped_like(conditions, self._sum(self._aligned(conditions) > 0) > 0)

    def metrics(self, values: pd.DataFrame) -> pd.DataFrame:
        """For columns that are named after NVIDIA's metrics: each one's total or mean, as its name says."""
        summed = np.array([adds_up(name) for name in values.columns], bool)
        both = pd.concat([self.total(values.loc[:, summed]), self.mean(values.loc[:, ~summed])], axis=1)
        return both.reindex(columns=values.columns)

    def prevailing(self, labels: pd.Series, *, last_resort: str | None = None) -> pd.DataFrame:
        """Per group, the `label` that holds most of its time, that `share`, and the longest `member` that has it.

        `last_resort` prevails only in a group that has no other label.
        """
        weights, held = pd.Series(self.weights), self._by_member(labels).reset_index(drop=True)
        share = weights.groupby([self.codes, held]).transform("sum") / weights.groupby(self.codes).transform("sum")
        ranks = pd.DataFrame({"group": self.codes, "preferred": held != last_resort, "share": share, "weight": weights})
        ranked = ranks.assign(label=held, member=self.members).sort_values(
            ranks.columns.tolist(), ascending=[True, False, False, False]
        )
        chosen = ranked.drop_duplicates("group")
        return chosen[["label", "share", "member"]].set_axis(self.groups[self._filled])

    def _of_members(self, of_rows: ArrayLike) -> NDArray[np.float64]:
        values = np.asarray(of_rows, float)
        return values[self.rows] if values.ndim else values

    def _by_member(self, values: Labelled) -> Labelled:
        return values if values.index.equals(self.members) else values.reindex(self.members)

    def _aligned(self, values: Numbers) -> NDArray[np.float64]:
        """Members × columns."""
        if isinstance(values, np.ndarray):
            matrix = self._of_members(values)
        else:
            matrix = self._by_member(values).to_numpy(float, na_value=np.nan)
        return matrix if matrix.ndim == 2 else matrix[:, None]

    def _sum(self, matrix: NDArray[Any]) -> NDArray[np.float64]:
        sums = np.zeros((len(self.groups), matrix.shape[1]))
        if len(self._starts):
            sums[self._filled] = np.add.reduceat(matrix[self._order], self._starts, dtype=float)
        return sums

    def _shaped_like(self, given: Numbers, matrix: NDArray[Any]) -> Numbers:
        if isinstance(given, pd.DataFrame):
            return pd.DataFrame(matrix, self.groups, given.columns)
        if isinstance(given, pd.Series):
            return pd.Series(matrix[:, 0], self.groups, name=given.name)
        return matrix if given.ndim == 2 else matrix[:, 0]


def scope_rollup(members: Sequence[NDArray[np.int64]], rows: pd.DataFrame) -> Rollup:
    """The nodes of a scope tree as groups, by position. `members` are each node's labels in the index of `rows`."""
    codes = np.repeat(np.arange(len(members)), [len(labels) for labels in members])
    labels = pd.Index(np.concatenate([np.zeros(0, np.int64), *members]))
    return Rollup(pd.RangeIndex(len(members)), codes, labels, weights=time_weights(rows).loc[labels])


def complete_sums(groups: "SeriesGroupBy[Any, Any]") -> pd.Series:
    """NaN where any member lacks its value. This is pandas 3's `sum(skipna=False)`."""
    return groups.sum().where(groups.count() == groups.size())


def _per_member(factors: NDArray[np.float64]) -> NDArray[np.float64]:
    return factors.reshape(-1, 1)
