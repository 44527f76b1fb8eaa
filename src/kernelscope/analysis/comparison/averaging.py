"""Values of launches as values of a pair's side: counts for one pass through its kernels, rates weighted by time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kernelscope.catalog.metric_trends import adds_up
from kernelscope.model.profile import Profile, metric_values, take_launches


class SideAverages:
    """`members` are one side's rows of the member table, and `rounds` says how often each pair's job ran there."""

    def __init__(self, profile: Profile, members: pd.DataFrame, rounds: Sequence[int]) -> None:
        self.profile = profile
        self.members = members
        self.rounds = pd.Series(rounds, dtype="float64")

    def only(self, *pairs: int) -> "SideAverages":
        members = self.members[self.members["pair"].isin(pairs)]
        return SideAverages(take_launches(self.profile, members["launch"]), members, self.rounds.tolist())

    def counts(self, values: pd.DataFrame) -> pd.DataFrame:
        """By pair, from a table by launch. NaN where a launch lacks the count."""
        shares = self.members["invocations"].to_numpy() / self.rounds.to_numpy()[self.members["pair"].to_numpy()]
        return self._by_pair(self._aligned(values) * shares[:, None], values.columns).sum(skipna=False)

    def rates(self, values: pd.DataFrame) -> pd.DataFrame:
        """By pair, over the launches that hold the rate."""
        weights = self.members["duration_ns"].fillna(self.members["invocations"]).to_numpy()[:, None]
        known = self._aligned(values)
        weighted = self._by_pair(known * weights, values.columns).sum(min_count=1)
        return weighted / self._by_pair(~np.isnan(known) * weights, values.columns).sum()

    def metrics(self, names: Sequence[str]) -> pd.DataFrame:
        """Pairs × `names`."""
        values = metric_values(self.profile, names)
        summed = np.array([adds_up(name) for name in values.columns], bool)
        both = pd.concat([self.counts(values.loc[:, summed]), self.rates(values.loc[:, ~summed])], axis=1)
        return both.reindex(columns=values.columns)

    def _aligned(self, values: pd.DataFrame) -> np.ndarray:
        return values.reindex(self.members["launch"]).to_numpy(dtype="float64")

    def _by_pair(self, matrix: np.ndarray, columns: pd.Index) -> "pd.api.typing.DataFrameGroupBy":
        return pd.DataFrame(matrix, columns=columns, copy=False).groupby(self.members["pair"].to_numpy())
