"""Traffic between SM, shared memory, L1, L2 and DRAM."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import Rollup
from kernelscope.analysis.condensing import condensed
from kernelscope.analysis.counters import Counters, Values, first_known, ratio, sum_known
from kernelscope.analysis.groupings import By, GroupedLaunches, title_last
from kernelscope.analysis.kernel.group_gaps import missing_by_group, missing_overall
from kernelscope.analysis.kernel.measures import launch_measures
from kernelscope.analysis.missing import with_missing
from kernelscope.analysis.roofline import integrated
from kernelscope.analysis.roofline.counts import dram_use, with_system_l2
from kernelscope.catalog.memory_metrics import ESSENTIAL, MEMORY_NEEDS, PATHS, SECTOR_BYTES, Choices, Path
from kernelscope.catalog.roofline_metrics import DRAM_PERCENT, SYSTEM_L2
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, require_profile, take_launches

_COUNTS = ["bytes", "requests", "sectors", "wavefronts", "bank_conflicts"]
_MEASURES = [
    "bytes",
    "bytes_per_s",
    "share_of_peak",
    "hit_rate",
    "requests",
    "sectors",
    "sectors_per_request",
    "wavefronts",
    "bank_conflicts",
]
_PATH_TABLE = pd.DataFrame(
    [{"path": name, "unit": path.unit, "direction": path.direction or None} for name, path in PATHS.items()],
    dtype=TEXT,
)
_NAMES = [name for path in PATHS.values() for field in path if isinstance(field, tuple) for name in field]
_PATTERN = f"({'|'.join([*_NAMES, *SYSTEM_L2.values()])})(_lookup_hit)?(\\.|$)|{integrated.PATTERN}"

Measures = dict[str, Values]


def memory(profile: Profile, *, by: By = "launch") -> pd.DataFrame:
    """One row per launch, kernel or region and `path`: bytes, share of peak, hit rate and sectors per request.

    The paths `shared`, `l1`, `l2` and `dram` are each unit's whole traffic and have no `direction`. The others are
    kinds of access to the `unit` that they name. A unit's `share_of_peak` is its percentage in `bottlenecks`.
    """
    require_profile(profile)
    profile = condensed(profile, by)
    grouped = GroupedLaunches(profile, by)
    counters = _read_counters(take_launches(profile, grouped.launches["launch"]))
    measures = {name: _measure(counters, path) for name, path in PATHS.items()}
    _complete_totals(measures)
    busy = launch_measures(profile).loc[counters.index]
    for unit in ("l1", "l2", "dram"):
        measures[unit]["share_of_peak"] = first_known(
            busy[f"{unit}_pct"].to_numpy() / 100, measures[unit]["share_of_peak"]
        )
    identity = grouped.identity().reset_index()
    table = combine(_rows(counters, measures, grouped), ["group", "order"]).reset_index()
    absent = _absent(counters, measures)
    names = identity.drop(columns=["launches", "duration_ns"])
    gaps = ("memory", profile, grouped, absent, MEMORY_NEEDS)
    advice = missing_by_group(*gaps).reset_index(drop=True).rename("missing")
    result = table.join(names, on="group").join(_PATH_TABLE, on="order").join(advice, on="group")
    result = result[[*names.columns, "launches", "duration_ns", *_PATH_TABLE.columns, *_MEASURES, "missing"]]
    return with_missing(title_last(result), missing_overall(*gaps))


def combine(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Rows of `memory` merged by `keys`. Counts add, hit rates are weighted by sectors, and other rates by time."""
    merged = Rollup.of_rows(rows, keys, sort=True)
    table = merged.total(rows[["launches", "duration_ns", *_COUNTS]]).astype({"launches": "int64"})
    return table.assign(
        bytes_per_s=merged.mean(rows["bytes_per_s"]),
        share_of_peak=merged.mean(rows["share_of_peak"]),
        hit_rate=merged.mean(rows["hit_rate"], rows["sectors"]).fillna(merged.mean(rows["hit_rate"])),
        sectors_per_request=table["sectors"] / table["requests"].where(table["requests"] > 0),
    )


def _read_counters(profile: Profile) -> Counters:
    counters = Counters(profile, _PATTERN)
    integrated.complete(counters)
    counters.define(DRAM_PERCENT[0], dram_use(profile)["percent"].to_numpy())
    return counters


def _measure(counters: Counters, path: Path) -> Measures:
    def first(read: Callable[[str], Values], choices: Choices) -> Values:
        return first_known(counters.unknown, *map(read, choices))

    total, rate = with_system_l2(counters.total), with_system_l2(counters.rate)
    counts = {name: first(total, getattr(path, name)) for name in _COUNTS}
    if path.unit != "l2" or not path.direction:  # between L1 and L2, bytes and sectors are counted at different ends
        counts["sectors"] = first_known(counts["sectors"], counts["bytes"] / SECTOR_BYTES)
    counts["bytes"] = first_known(counts["bytes"], counts["sectors"] * SECTOR_BYTES)
    hits = first(lambda name: ratio(counters.total(f"{name}_lookup_hit"), counters.total(name)), path.sectors)
    # Hits and totals come from separate replay passes, so their ratio can pass 1.
    hit_rate = first_known(counters.get(*path.hit_percent) / 100, np.minimum(hits, 1))
    return counts | {
        "bytes_per_s": first_known(first(rate, path.bytes), ratio(counts["bytes"], counters.seconds)),
        "hit_rate": np.where(counts["sectors"] == 0, np.nan, hit_rate),
        "share_of_peak": first_known(
            counters.get(*path.peak_percent) / 100, first(counters.share_of_peak, path.wavefronts + path.bytes)
        ),
    }


def _complete_totals(measures: dict[str, Measures]) -> None:
    """A unit with no counter of its own is the sum of its paths, if both its reads and its writes are known."""
    for unit, read, write in (("l1", "global_load", "global_store"), ("dram", "dram_read", "dram_write")):
        parts = [measures[name] for name, path in PATHS.items() if path.unit == unit and path.direction]
        for column in ("bytes", "bytes_per_s", "sectors", "requests"):
            known = ~np.isnan(measures[read][column] + measures[write][column])
            summed = np.where(known, sum_known(part[column] for part in parts), np.nan)
            measures[unit][column] = first_known(measures[unit][column], summed)


def _rows(counters: Counters, measures: dict[str, Measures], grouped: Rollup) -> pd.DataFrame:
    """A launch has a row for each unit, so that it is listed whatever it holds, and for each path that it measured."""
    invocations = counters.launches["invocations"].to_numpy()
    duration_ns = first_known(counters.launches["duration_ns"].to_numpy(), counters.seconds * invocations * 1e9)
    positions, parts = np.arange(len(invocations))[grouped.rows], []
    for order, (name, values) in enumerate(measures.items()):
        listed = ~np.isnan(first_known(*values.values()))[positions] | (not PATHS[name].direction)
        columns = values | {count: values[count] * invocations for count in _COUNTS}
        columns |= {"order": np.full(len(invocations), order), "launches": invocations, "duration_ns": duration_ns}
        parts.append(
            {key: column[positions[listed]] for key, column in columns.items()} | {"group": grouped.codes[listed]}
        )
    return pd.DataFrame({key: np.concatenate([part[key] for part in parts]) for key in parts[0]})


def _absent(counters: Counters, measures: dict[str, Measures]) -> pd.DataFrame:
    """Launches × the metrics that the diagram needs, true where one is lacking."""
    counts = {f"{getattr(PATHS[name], count)[0]}.sum": measures[name][count] for name, count in ESSENTIAL.items()}
    percentages = {
        choices[0]: counters.get(*choices)
        for path in PATHS.values()
        for choices in (path.hit_percent, path.peak_percent)
        if choices and not path.direction
    }
    return pd.DataFrame(counts | percentages, counters.index).isna()
