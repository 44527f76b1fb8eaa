"""Estimates the share of a launch's time that a fix could cut, given what else would then limit it."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from kernelscope.catalog.limiter_metrics import SM_PARTS
from kernelscope.catalog.thresholds import Thresholds

SM_RESOURCES = (*SM_PARTS, "sm")
MEMORY_RESOURCES = ("l1", "l2", "dram", "memory")
# About what ncu measures for a kernel that does nothing, and what a trace does.
SHORTEST_LAUNCH_NS, _SHORTEST_TRACED_NS = 2000, 1000


class Savings:
    """Takes the result of `diagnose`. Estimates are NaN for a launch whose throughputs are unknown."""

    def __init__(self, launches: pd.DataFrame, thresholds: Thresholds) -> None:
        self._loads = _resource_loads(launches).where(launches["limiter"] != "unknown", axis=0)
        self._busiest = self._loads.max(axis=1)
        self._idle = launches["limiter"].isin(["latency", "small_grid"])
        self._saturated = thresholds["saturated"]
        fixed = (SHORTEST_LAUNCH_NS / launches["counted_ns"]).clip(lower=_SHORTEST_TRACED_NS / launches["each_ns"])
        self._largest_cut = (1 - fixed).clip(lower=0).fillna(1)

    def less_work(self, removed: Mapping[str, pd.Series | float]) -> pd.Series:
        """For a fix that removes these shares of the resources' work.

        A launch with a busy resource speeds up until the next one is as busy, so relieving any other saves nothing.
        A launch without one saves only the time that a resource spent on the removed work.
        """
        shares = pd.DataFrame(dict(removed), self._loads.index).reindex(columns=self._loads.columns)
        freed = self._loads * shares.fillna(0)
        left = (self._loads - freed).max(axis=1)
        idle_cut = np.minimum(freed.max(axis=1) / 100, 1 - left / self._saturated)
        cut = (1 - left / self._busiest).mask(self._idle, idle_cut)
        return self._bounded(cut.where(shares.notna().any(axis=1)))

    def relieving(self, resources: Iterable[str], share: pd.Series | float) -> pd.Series:
        """For a fix that removes the same share of each of these resources' work."""
        return self.less_work(dict.fromkeys(resources, share))

    def less_idling(self, idle_share: pd.Series | float) -> pd.Series:
        """For a fix that fills this share of idle time, which helps until the busiest resource is saturated."""
        headroom = 1 - self._busiest / self._saturated
        return self._bounded(pd.Series(np.minimum(headroom, idle_share), headroom.index))

    def _bounded(self, cut: pd.Series) -> pd.Series:
        return cut.clip(lower=0).clip(upper=self._largest_cut)


def _resource_loads(launches: pd.DataFrame) -> pd.DataFrame:
    sm, memory = launches["sm_pct"], launches["memory_pct"]
    return pd.DataFrame(
        {
            **{part: launches[f"{part}_pct"].clip(upper=sm) for part in SM_PARTS},
            "dram": launches["dram_pct"],
            "l2": launches["l2_load_pct"].clip(upper=memory),
            "l1": launches["l1_load_pct"].clip(upper=memory),
            # The totals stand in where the report does not say which part is behind them.
            "sm": sm.where((launches["busiest"] == "sm") | launches["issue_pct"].isna()),
            "memory": memory.where(launches["busiest"] == "memory"),
        }
    )
