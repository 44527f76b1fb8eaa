"""How many warps each SM could hold and did hold, and the resource that caps them."""

import math

import numpy as np
import pandas as pd

from kernelscope.analysis.condensing import condensed
from kernelscope.analysis.groupings import By, GroupedLaunches, title_last
from kernelscope.analysis.kernel.group_gaps import missing_by_group, missing_overall
from kernelscope.analysis.kernel.measures import launch_measures
from kernelscope.analysis.missing import with_missing
from kernelscope.catalog import occupancy_metrics as catalog
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, metric_values, require_profile

_PERCENTS = ["theoretical_pct", "achieved_pct"]
_RATES = [*_PERCENTS, "theoretical_warps", "achieved_warps"]
_LIMITS = [limit for limits in catalog.CAPS.values() for limit in limits]
_SETTINGS = ["blocks_per_sm", *_LIMITS, "block_size", "registers_per_thread", "shared_bytes_per_block", "waves"]
_FULL = 99.99
_ADVICE_INPUTS = ["capped_by", *_SETTINGS[:-1], "sm_registers", "sm_shared_bytes", "driver_bytes", "under_one_wave"]


def occupancy(profile: Profile, *, by: By = "launch") -> pd.DataFrame:
    """One row per launch, kernel or region: theoretical and achieved occupancy, what caps it, and what would lift it.

    Occupancies are means by time. A group's cap is the one that most of its time runs under, and its launch settings
    are those of the longest launch with that cap.
    """
    require_profile(profile)
    profile = condensed(profile, by)
    grouped = GroupedLaunches(profile, by)
    launches = _per_launch(profile).loc[grouped.launches.index]
    typical = launches.loc[grouped.prevailing(launches["capped_by"])["member"].to_numpy()]
    identity = grouped.identity()
    absent = launches[list(catalog.ESSENTIAL)].isna().rename(columns=catalog.ESSENTIAL)
    details = typical[["capped_by", *_SETTINGS]].assign(advice=_advice(typical)).set_axis(identity.index)
    table = pd.concat([identity, grouped.mean(launches[_RATES]), details], axis=1)
    gaps = ("occupancy", profile, grouped, absent, catalog.OCCUPANCY_NEEDS)
    return with_missing(title_last(table.assign(missing=missing_by_group(*gaps)).reset_index()), missing_overall(*gaps))


def _per_launch(profile: Profile) -> pd.DataFrame:
    table = metric_values(profile, list(catalog.METRICS.values())).set_axis(list(catalog.METRICS), axis=1)
    if table[_PERCENTS].isna().any(axis=None):
        derived = launch_measures(profile)[["theoretical_occupancy_pct", "achieved_occupancy_pct"]]
        table[_PERCENTS] = table[_PERCENTS].fillna(derived.set_axis(_PERCENTS, axis=1))
    table["shared_bytes_per_block"] = table["static_bytes"] + table["dynamic_bytes"]
    complete = table[[limit for limit in _LIMITS if limit in catalog.ESSENTIAL]].notna().all(axis=1)
    table["blocks_per_sm"] = table[_LIMITS].min(axis=1).where(complete)
    return table.assign(capped_by=_caps(table), under_one_wave=table["waves"] < 1)


def _caps(table: pd.DataFrame) -> pd.Series:
    """Every resource that allows no more blocks than the SM holds, since lifting only one of them gains nothing."""
    names = pd.Series("", table.index, TEXT)
    for cap, limits in catalog.CAPS.items():
        binds = table[list(limits)].min(axis=1) == table["blocks_per_sm"]
        names = names.mask(binds, names + catalog.CAP_SEPARATOR + cap)
    names = names.str.removeprefix(catalog.CAP_SEPARATOR).replace("", catalog.UNKNOWN)
    return names.mask(table["theoretical_pct"] >= _FULL, catalog.UNCAPPED)


def _advice(launches: pd.DataFrame) -> pd.Series:
    """Worked out once for each distinct configuration."""
    inputs = launches[_ADVICE_INPUTS]
    codes = inputs.groupby(_ADVICE_INPUTS, dropna=False, sort=False).ngroup()
    sentences = {
        code: _advise(row)
        for code, row in zip(codes.unique(), inputs[~codes.duplicated()].to_dict("records"), strict=True)
    }
    return codes.map(sentences).astype(TEXT)


def _advise(launch: dict) -> str:
    caps = launch["capped_by"].split(catalog.CAP_SEPARATOR)
    sentences = ["The grid is under one wave, so it cannot reach the theoretical figure."] * launch["under_one_wave"]
    if "block_size" in caps:
        small = launch["limit_blocks"] == launch["blocks_per_sm"]
        sentences.append(
            "The SM runs out of block slots: use larger blocks."
            if small
            else "Whole blocks leave warp slots empty: choose a block size that divides the SM's threads."
        )
    elif caps[0] in catalog.CAPS:
        sentences.append(f"One more block per SM needs {' and '.join(_NEEDS[cap](launch) for cap in caps)}.")
    return " ".join(sentences)


def _register_need(launch: dict) -> str:
    """Each partition of an SM has its own share of the registers, and a warp cannot span two."""
    if math.isnan(launch["block_size"]):
        return "fewer registers per thread"
    warps = (launch["blocks_per_sm"] + 1) * math.ceil(launch["block_size"] / catalog.WARP_SIZE)
    total = catalog.SM_REGISTERS if math.isnan(launch["sm_registers"]) else launch["sm_registers"]
    each = total / catalog.SM_PARTITIONS / math.ceil(warps / catalog.SM_PARTITIONS) / catalog.WARP_SIZE
    return f"at most {each // catalog.REGISTER_STEP * catalog.REGISTER_STEP:.0f} registers per thread"


def _shared_need(launch: dict) -> str:
    each = launch["sm_shared_bytes"] / (launch["blocks_per_sm"] + 1) // catalog.SHARED_STEP * catalog.SHARED_STEP
    room = each - np.nan_to_num(launch["driver_bytes"])
    if room >= launch["shared_bytes_per_block"] or launch["shared_bytes_per_block"] == 0:
        return "a larger shared-memory carve-out"
    return (
        "less shared memory per block" if math.isnan(room) else f"at most {room:,.0f} bytes of shared memory per block"
    )


_NEEDS = {"registers": _register_need, "shared_memory": _shared_need, "barriers": lambda _: "fewer named barriers"}
