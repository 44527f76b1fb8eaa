"""Finds which of the host's ranges each launch lay in, and so when each range's work ran on the GPU."""

import numpy as np
import pandas as pd

from kernelscope.analysis.timeline.intervals import Integers
from kernelscope.analysis.timeline.work import ABSENT, DeviceWork, integers


def projected_ranges(work: DeviceWork, nvtx: pd.DataFrame, ranges: pd.DataFrame) -> pd.DataFrame:
    """Each range's `start` and `end` on this device, from its first launch in `nvtx` to the end of its last.

    `ranges` are the report's timed ranges. The result has their index, and the `depth` among a launch's ranges.
    """
    launched = np.flatnonzero((work["launch"] != ABSENT) & (work.call != ABSENT))
    rows = np.r_[launched, ABSENT][pd.Index(work["launch"][launched]).get_indexer(pd.Index(nvtx["launch"]))]
    nvtx, rows = nvtx[rows != ABSENT], rows[rows != ABSENT]
    names, distinct = pd.factorize(ranges["name"])
    named, asked = pd.factorize(nvtx["range_name"])
    calls = {
        "name": np.r_[distinct.get_indexer(asked), ABSENT][named],
        **{column: work.of_call(column)[rows] for column in ("process", "thread", "start")},
    }
    held = {"name": names, **{column: integers(ranges[column]) for column in ("process", "thread", "start", "end")}}
    around = _latest_around(calls, held, ["name", "process", "thread"])
    # A launch can lie in another thread's range, as those of a backward pass do.
    elsewhere = {column: values[around == ABSENT] for column, values in calls.items()}
    around[around == ABSENT] = _latest_around(elsewhere, held, ["name", "process"])
    inside = pd.DataFrame({"start": work["start"][rows], "end": work["end"][rows], "depth": nvtx["depth"].to_numpy()})
    groups = inside[around != ABSENT].groupby(ranges.index.to_numpy()[around[around != ABSENT]])
    return groups.agg({"start": "min", "end": "max", "depth": "max"})


def _latest_around(calls: dict[str, Integers], ranges: dict[str, Integers], keys: list[str]) -> Integers:
    """For each call, the position of the range with the same keys that began last before it, if that is still open."""
    asked = pd.DataFrame(calls)[[*keys, "start"]].sort_values("start", kind="stable")
    held = pd.DataFrame(ranges)[[*keys, "start"]].rename_axis("position").reset_index().sort_values("start")
    found = np.full(len(asked), ABSENT)
    found[asked.index] = pd.merge_asof(asked, held, on="start", by=keys)["position"].fillna(ABSENT)
    return np.where(calls["start"] <= np.r_[ranges["end"], 0][found], found, ABSENT)
