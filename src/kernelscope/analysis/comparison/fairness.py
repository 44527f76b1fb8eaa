"""What else differs between two runs, and may be behind a difference in time."""

from collections.abc import Iterator
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.noise import verdicts
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.counters import Counters
from kernelscope.analysis.kernel.work import launch_work
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile
from kernelscope.model.schema import DURATION, conform

_COLUMNS = {"kind": TEXT, "pair": "Int64", "message": TEXT}
_SETTINGS = {
    "tool": ("tools", "They time the same kernel differently."),
    "device": ("GPUs", "The hardware accounts for some of the change."),
    "tool_version": ("tool versions", "Metrics and default settings change between versions."),
    "clock_control": ("clock control", "Record both with the same --clock-control."),
    "cache_control": ("cache control", "Record both with the same --cache-control."),
    "replay_mode": ("replay modes", "Record both with the same --replay-mode."),
}
_DAMAGED = "is cut off|is corrupt|is damaged"
_CLOCK_TOLERANCE = 1.05
_OPERATIONS_TOLERANCE = 1.25
_NOTABLE_OPERATIONS = 1e6

Note = tuple[str, int | None, str]


def in_one_tool(baseline: Profile, candidate: Profile) -> tuple[Profile, Profile, list[Note]]:
    """A folder may hold a report and a trace of the same launches. Then only a tool that both sides have counts."""
    sides = [baseline, candidate]
    tools = [side.launches["report"].map(side.reports.set_index("report")["tool"]) for side in sides]
    common = set(tools[0].dropna()) & set(tools[1].dropna())
    notes: list[Note] = []
    for index, name in enumerate(SIDES):
        if common and tools[index].nunique() > 1:
            chosen = "ncu" if "ncu" in common else min(common)
            kept = tools[index] == chosen
            sides[index] = sides[index].select(launches=sides[index].launches["launch"][kept])
            others = counted((~kept).sum(), "launch")
            notes.append(("tool", None, f"Left out of the {name}: {others} not timed by {chosen}."))
    return sides[0], sides[1], notes


def fairness_warnings(
    pairs: pd.DataFrame, baseline: SideAverages, candidate: SideAverages, threshold: float, left_out: list[Note]
) -> pd.DataFrame:
    notes = [
        *left_out,
        *_unusable(baseline.profile, "baseline"),
        *_unusable(candidate.profile, "candidate"),
        *differing_conditions(baseline.profile, candidate.profile),
        *_iterations(pairs, baseline, candidate),
        *_problem_sizes(pairs, baseline, candidate),
        *_hidden_by_noise(pairs, threshold),
    ]
    return conform(pd.DataFrame(notes, columns=list(_COLUMNS)), _COLUMNS)


def differing_conditions(baseline: Profile, candidate: Profile) -> Iterator[Note]:
    """A setting that a file does not record is not taken to differ."""
    for column, (what, advice) in _SETTINGS.items():
        before, after = _setting(baseline, column), _setting(candidate, column)
        if before and after and before != after and not (column == "tool_version" and _same_release(before, after)):
            yield column, None, f"Different {what}: {', '.join(before)} against {', '.join(after)}. {advice}"
    old_chips, new_chips = (
        sorted(side.launches["compute_capability"].dropna().unique()) for side in (baseline, candidate)
    )
    unnamed = not (_setting(baseline, "device") and _setting(candidate, "device"))
    if unnamed and old_chips and new_chips and old_chips != new_chips:
        chips = f"compute capability {', '.join(old_chips)} against {', '.join(new_chips)}"
        yield "device", None, f"Different GPUs: {chips}. {_SETTINGS['device'][1]}"
    for unit, what in (("sm", "SM"), ("dram", "DRAM")):
        old, new = _clock(baseline, unit), _clock(candidate, unit)
        if old > new * _CLOCK_TOLERANCE or new > old * _CLOCK_TOLERANCE:
            clocks = " against ".join(format_quantity(clock, "hz") for clock in (old, new))
            yield "clock", None, f"Different {what} clocks: {clocks}."


def _setting(profile: Profile, column: str) -> list[str]:
    launches, reports = profile.launches, profile.reports
    values = reports.loc[reports["report"].isin(launches["report"]), column].dropna()
    if column == "device" and launches["device_name"].notna().any():
        values = launches["device_name"].dropna()  # a selection may use one of a report's GPUs
    return sorted(values.unique())


def _same_release(before: list[str], after: list[str]) -> bool:
    """Formats print a version with more or fewer parts."""
    return len({tuple(version.split(".")[:3]) for version in before + after}) == 1


def _clock(profile: Profile, unit: str) -> float:
    """Weighted by time, since a short kernel's clock is measured poorly."""
    counters = Counters(profile, rf"{unit}__cycles_elapsed")
    clocks, seconds = counters.clock(unit), counters.seconds
    known = (clocks > 0) & (seconds > 0)
    return float(np.average(clocks[known], weights=seconds[known])) if known.any() else np.nan


def damage(profile: Profile, side: str) -> list[str]:
    """A side that lost launches looks faster than it was."""
    lost = profile.warnings[profile.warnings["message"].str.contains(_DAMAGED)]
    return [
        f"The {side} is incomplete: {PureWindowsPath(report).name}: {message}."
        for report, message in lost.to_numpy().tolist()
    ]


def _hidden_by_noise(pairs: pd.DataFrame, threshold: float) -> Iterator[Note]:
    change = pairs["candidate_ns"] / pairs["baseline_ns"] - 1
    beyond = verdicts(pairs["baseline_ns"], pairs["candidate_ns"], threshold) != "unchanged"
    for pair in pairs.index[beyond & (pairs["verdict"] == "unchanged")]:
        yield (
            "noise",
            pair,
            f"{pairs['label'][pair]}: {change[pair]:+.0%} counts as unchanged, since its launches vary by "
            f"±{pairs['noise'][pair]:.0%}. Record more launches, or lock the clocks.",
        )


def _unusable(profile: Profile, side: str) -> Iterator[Note]:
    launches = profile.launches
    yield from (("incomplete", None, message) for message in damage(profile, side))
    if launches.empty:
        yield "empty", None, f"The {side} has no launches."
    if failed := int(launches["failed"].sum()):
        yield "failed", None, f"Failed launches are left out of the {side}'s time: {failed} of {len(launches)}."
    if (launches["duration_ns"].isna() & ~launches["failed"]).any():
        yield "untimed", None, f"The {side} has launches without a duration. Collect with: ncu --metrics {DURATION}"


def _iterations(pairs: pd.DataFrame, baseline: SideAverages, candidate: SideAverages) -> Iterator[Note]:
    matched = (baseline.rounds > 0) & (candidate.rounds > 0)
    scaled = ~np.isclose(pairs["candidate_ns"], pairs["candidate_per_launch_ns"] * candidate.rounds)
    if differing := int((matched & (baseline.rounds != candidate.rounds) & ~scaled).sum()):
        yield (
            "launch_count",
            None,
            f"The sides ran {differing} of {int(matched.sum())} pairs a different number of times, which their totals "
            "include. To leave that out, compare per launch.",
        )


def _problem_sizes(pairs: pd.DataFrame, baseline: SideAverages, candidate: SideAverages) -> Iterator[Note]:
    before, after = (
        side.total(launch_work(side.profile)[["operations"]])["operations"].reindex(pairs["pair"])
        for side in (baseline, candidate)
    )
    smaller, larger = before.clip(upper=after.fillna(0)), before.clip(lower=after)
    # A side with no counted operations may do them in a type that has no counter, such as int32.
    differs = (smaller > 0) & (larger > _NOTABLE_OPERATIONS) & (larger > smaller * _OPERATIONS_TOLERANCE)
    for pair in differs.index[differs]:
        counts = " against ".join(format_quantity(side[pair]) for side in (before, after))
        where = f" in {region}" if (region := pairs["region"][pair]) else ""
        yield (
            "problem_size",
            pair,
            f"{pairs['label'][pair]}{where}: {counts} operations per launch. "
            "The problem size or the algorithm differs.",
        )
