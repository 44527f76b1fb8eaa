"""Where the time went, by kernel."""

import pandas as pd

from kernelscope.model.profile import Profile, require_profile


def summary(profile: Profile) -> pd.DataFrame:
    """One row per kernel, longest first: its launches, total time, share of all kernel time and time per launch.

    Failed launches are counted in `failed` and nowhere else.
    """
    require_profile(profile)
    launches = profile.launches
    succeeded = launches["invocations"].where(~launches["failed"], 0)
    groups = launches.assign(succeeded=succeeded, each_ns=launches["duration_ns"] / launches["invocations"]).groupby(
        "kernel", sort=False
    )
    total = groups["duration_ns"].sum(min_count=1)
    table = pd.DataFrame(
        {
            "short_name": groups["short_name"].first(),
            "launches": groups["succeeded"].sum(),
            "duration_ns": total,
            "share": total / total.sum(),
            "mean_ns": total / groups["succeeded"].sum(),
            "min_ns": groups["each_ns"].min(),
            "max_ns": groups["each_ns"].max(),
            "failed": groups["failed"].sum(),
        }
    )
    return table.sort_values("duration_ns", ascending=False, kind="stable").reset_index()


def transfer_summary(profile: Profile) -> pd.DataFrame:
    """Copies and memsets by direction, longest first. The rate is summed bytes over summed time."""
    totals = profile.transfers.groupby("direction")[["invocations", "bytes", "duration_ns"]].sum(skipna=False)
    table = totals.rename(columns={"invocations": "transfers"})
    table["bytes_per_s"] = table["bytes"] * 1e9 / table["duration_ns"].where(table["duration_ns"] > 0)
    return table.sort_values("duration_ns", ascending=False).reset_index()
