"""nvprof counts and times a program in separate runs, and has a few L2 metrics that ncu has no twin for."""

import pandas as pd

from kernelscope.analysis.counters import Counters, first_known, ratio
from kernelscope.catalog.memory_metrics import SECTOR_BYTES
from kernelscope.model.profile import Profile, take_launches

PATTERN = r"flop_count_|l2_(read|write)_(transactions|throughput)$"


def join_runs(profile: Profile) -> tuple[Profile, pd.Series]:
    """Gives each row of a metric run its kernel's mean time in a timing run, whose own rows are then left out.

    Returns the remaining launches, and seconds per invocation by launch. Names are all that the two runs share.
    """
    reports, launches = profile.reports, profile.launches
    rows = launches[~launches["failed"] & launches["report"].isin(reports.loc[reports["tool"] == "nvprof", "report"])]
    counted = rows[rows["duration_ns"].isna()].set_index("launch")
    timed = rows[rows["duration_ns"].notna() & rows["kernel"].isin(counted["kernel"])]
    if timed.empty:
        return profile, pd.Series(dtype=float)
    totals = timed.groupby("kernel")[["duration_ns", "invocations"]].sum()
    seconds = counted["kernel"].map(totals["duration_ns"] / totals["invocations"] / 1e9)
    return take_launches(profile, launches["launch"].drop(timed.index)), seconds


def complete(counters: Counters) -> None:
    """Adds the L2 metrics under ncu's names, and the time that a count and its throughput imply."""
    for direction in ("read", "write"):
        counter = f"lts__t_sectors_op_{direction}"
        counters.define(f"{counter}.sum", counters.get(f"l2_{direction}_transactions"))
        counters.define(f"{counter}.sum.per_second", counters.get(f"l2_{direction}_throughput") / SECTOR_BYTES)
    read_bytes = first_known(
        counters.get("dram__bytes_read.sum"), SECTOR_BYTES * counters.get("dram__sectors_read.sum")
    )
    counters.seconds = first_known(
        counters.seconds,
        ratio(read_bytes, counters.get("dram__bytes_read.sum.per_second")),
        ratio(counters.get("lts__t_sectors_op_read.sum"), counters.get("lts__t_sectors_op_read.sum.per_second")),
    )
