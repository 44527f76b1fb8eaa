"""Rolls per-launch values up to kernels or regions: counts add, and rates are weighted by time."""

from typing import Literal

import pandas as pd

from kernelscope.errors import ReportError
from kernelscope.model.profile import Profile

By = Literal["launch", "kernel", "region"]
OUTSIDE_RANGES = "(outside ranges)"


class Grouping:
    """Groups the launches of a profile that did not fail. Methods take tables indexed by launch."""

    def __init__(self, profile: Profile, by: By) -> None:
        if by not in ("launch", "kernel", "region"):
            raise ReportError(f"by must be launch, kernel or region, not {by!r}")
        launches = profile.launches
        self.by = by
        self.launches = launches[~launches["failed"]].set_index("launch", drop=False).rename_axis(None)
        self._keys = self.launches[by].rename(by)

    def identity(self) -> pd.DataFrame:
        """Per group, in order of first launch: what names it, its `launches` and its `duration_ns`."""
        groups = self.launches.groupby(self._keys, sort=False)
        names = {"launch": ["kernel", "short_name", "region"], "kernel": ["short_name"], "region": []}[self.by]
        table = groups[names].first()
        return table.assign(launches=groups["invocations"].sum(), duration_ns=groups["duration_ns"].sum(min_count=1))

    def total(self, counts: pd.DataFrame) -> pd.DataFrame:
        """Sums per group, NaN where any of its launches lacks the count. A summary row counts once per invocation."""
        counts = counts.reindex(self.launches.index).mul(self.launches["invocations"], axis=0)
        return counts.groupby(self._keys, sort=False).sum(skipna=False)

    def mean(self, rates: pd.DataFrame) -> pd.DataFrame:
        """Means per group, weighted by duration, over the launches that hold the rate."""
        rates = rates.reindex(self.launches.index)
        # A report with no durations still has rates; its launches then weigh the same.
        weights = self.launches["duration_ns"].fillna(self.launches["invocations"])
        weighted = rates.mul(weights, axis=0).groupby(self._keys, sort=False).sum(min_count=1)
        return weighted / rates.notna().mul(weights, axis=0).groupby(self._keys, sort=False).sum()
