"""Values of launches as values of a pair's side: counts for one pass through its kernels, rates weighted by time."""

from collections.abc import Sequence

import pandas as pd

from kernelscope.analysis.aggregate import Rollup, time_weights
from kernelscope.model.profile import Profile, metric_values, take_launches


class SideAverages(Rollup):
    """`launches` are one side's rows of the member table, and `rounds` says how often each pair's job ran there."""

    def __init__(self, profile: Profile, launches: pd.DataFrame, rounds: Sequence[int]) -> None:
        self.profile = profile
        self.launches = launches
        self.rounds = pd.Series(rounds, dtype="float64")
        codes, pairs = pd.factorize(launches["pair"].to_numpy(), sort=True)
        per_round = launches["invocations"].to_numpy() / self.rounds.to_numpy()[launches["pair"].to_numpy()]
        members = pd.Index(launches["launch"])
        super().__init__(pd.Index(pairs), codes, members, weights=time_weights(launches), repeats=per_round)

    def only(self, *pairs: int) -> "SideAverages":
        launches = self.launches[self.launches["pair"].isin(pairs)]
        return SideAverages(take_launches(self.profile, launches["launch"]), launches, self.rounds.tolist())

    def metrics_named(self, names: Sequence[str]) -> pd.DataFrame:
        """Pairs × `names`."""
        return self.metrics(metric_values(self.profile, names))
