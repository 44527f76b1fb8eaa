"""Time, throughput, limiters and stalls for each NVTX region."""

import numpy as np
import pandas as pd

from kernelscope.analysis import missing
from kernelscope.analysis.aggregate import scope_rollup
from kernelscope.analysis.condensing import condensed
from kernelscope.analysis.kernel.bottlenecks import bottlenecks
from kernelscope.analysis.kernel.stalls import MOST_OF_THE_TIME, shares_by_launch, stalls
from kernelscope.analysis.missing import with_missing
from kernelscope.analysis.region_tree import region_times
from kernelscope.analysis.timeline.regions import elapsed_times
from kernelscope.catalog.stall_reasons import ISSUING
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, require_profile

__all__ = ["ELAPSED_NOTE", "TIME_NOTE", "region_times", "regions"]

TIME_NOTE = "A region's time is summed kernel time, not wall time."
ELAPSED_NOTE = (
    "Time is summed kernel time. Elapsed runs from each range's first work on the GPU to the end of its last."
)

_THROUGHPUTS = ["sm_pct", "memory_pct", "dram_pct"]


def regions(profile: Profile, *, fold: bool = False) -> pd.DataFrame:
    """One row per NVTX region, in tree order, and one for the launches outside every range.

    Repeated ranges merge. `fold` also merges numbered siblings, such as `layer_0` and `layer_1`, into `layer_*`.
    `duration_ns` is summed kernel time, not wall time; `self_ns` is the part outside the region's children.
    A trace also gives `elapsed_ns`, from each range's first GPU work to the end of its last, and the `idle_ns` in that.
    Throughputs are weighted by time. `limiter_mix` and `stall_mix` map limiters and stall reasons to their shares.
    """
    require_profile(profile)
    table, members = region_times(profile, fold=fold)
    merged = condensed(profile, "region")
    limits = bottlenecks(merged)
    launches = limits.set_index("launch")
    inside = scope_rollup(
        [ids[np.isin(ids, launches.index)] for ids in members] if merged is not profile else members, launches
    )
    limiter_mix = _as_dicts(inside.mean(pd.get_dummies(launches["limiter"])))
    shares = _stall_shares(merged)
    stall_mix, explained = _as_dicts(inside.mean(shares)), inside.mean(shares.any(axis=1))
    table = table.join(inside.mean(launches[_THROUGHPUTS])).assign(
        limiter=_first_keys(limiter_mix),
        limiter_mix=pd.Series(limiter_mix, table.index, object),
        top_stall=_first_keys(stall_mix).where(explained >= MOST_OF_THE_TIME),
        stall_mix=pd.Series(stall_mix, table.index, object),
    )
    table = table.join(elapsed_times(profile, table, members))
    if len(profile.launches) and profile.nvtx.empty:
        return with_missing(table, [missing.NO_RANGES.of("regions")])
    table.attrs["missing"] = limits.attrs["missing"]
    return table


def _stall_shares(profile: Profile) -> pd.DataFrame:
    """Launches × reasons, from the one basis that most launches have, since counters and samples must not mix."""
    table = stalls(profile)
    if len(table):
        table = table[table["basis"] == table.drop_duplicates("launch")["basis"].mode().iloc[0]]
    return shares_by_launch(table, profile.launches["launch"])


def _as_dicts(shares: pd.DataFrame) -> list[dict[str, float]]:
    """Largest share first."""
    named = (zip(shares.columns, row, strict=True) for row in shares.to_numpy().tolist())
    return [dict(sorted((pair for pair in row if pair[1] > 0), key=lambda pair: -pair[1])) for row in named]


def _first_keys(mixes: list[dict[str, float]]) -> pd.Series:
    return pd.Series([next((key for key in mix if key != ISSUING), None) for mix in mixes], dtype=TEXT)
