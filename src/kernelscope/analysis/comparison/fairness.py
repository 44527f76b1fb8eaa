"""What else differs between two runs, and may be behind a difference in time."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.completeness import INCOMPLETE, losses, unshared_reports
from kernelscope.analysis.comparison.display import verdict_text
from kernelscope.analysis.comparison.noise import verdicts
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.counters import Counters
from kernelscope.analysis.joining.join import replays_of
from kernelscope.model.diagnostics import Diagnostic, Problem
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import conform
from kernelscope.model.profile import Profile, is_joined
from kernelscope.model.schema import DURATION

_COLUMNS = {"kind": TEXT, "pair": "Int64", "message": TEXT, "caveat": TEXT}
_HARDWARE = "The hardware accounts for some of the change."

# The code of each problem is the `kind` of its row. A fact named `pair` fills that column.
_DIFFERENT_SETTINGS = {
    column: Problem(column, f"Different {what}: {{before:list}} against {{after:list}}. {advice}")
    for column, what, advice in [
        ("tool", "tools", "They time the same kernel differently."),
        ("device", "GPUs", _HARDWARE),
        ("tool_version", "tool versions", "Metrics and default settings change between versions."),
        ("clock_control", "clock control", "Record both with the same --clock-control."),
        ("cache_control", "cache control", "Record both with the same --cache-control."),
        ("replay_mode", "replay modes", "Record both with the same --replay-mode."),
    ]
}
_DIFFERENT_CHIPS = Problem(
    "device", "Different GPUs: compute capability {before:list} against {after:list}. " + _HARDWARE
)
_DIFFERENT_CLOCKS = Problem("clock", "Different {unit} clocks: {before:quantity hz} against {after:quantity hz}.")
_OTHER_TOOL_LEFT_OUT = Problem("tool", "Left out of the {side}: {count:counted launch} not timed by {tool}.")
_NO_LAUNCHES = Problem("empty", "The {side} has no launches.")
_FAILED = Problem("failed", "Failed launches are left out of the {side}'s time: {count} of {total}.")
_UNTIMED = Problem("untimed", "The {side} has launches without a duration. Collect with: ncu --metrics " + DURATION)
_LAUNCH_COUNT = Problem(
    "launch_count",
    "The sides ran {count} of {total} pairs a different number of times, which their totals include. "
    "To leave that out, compare per launch.",
)
_UNRELATED = Problem(
    "unrelated",
    "These runs have little in common: most of the time on each side is in kernels with no partner on the other. "
    "Causes are given only for pairs that you match yourself.",
)
_ITERATIONS = Problem(
    "iterations",
    "The baseline ran {before:counted iteration} and the candidate {after}. For one step, compare per launch.",
)
_TIMES_DISAGREE = Problem(
    "elapsed",
    "Kernel time is {kernel}, but elapsed time is {elapsed}. Kernel time leaves out gaps and copies, and counts "
    "kernels that overlap twice.",
)
_PROBLEM_SIZE = Problem(
    "problem_size",
    "{label}: {before:quantity} against {after:quantity} operations per launch. "
    "The problem size or the algorithm differs.",
)
_NOISE = Problem(
    "noise",
    "{label}: {change:+.0%} counts as unchanged, since its launches vary by ±{noise:.0%}. "
    "Record more launches, or lock the clocks.",
)

_PARTNERS_KEPT = Problem(
    "filter", "Pairs stay whole, so this includes {count:counted launch} that the filters alone would leave out."
)
_PARTNERS_DROPPED = Problem("filter", "Pairs are excluded whole, which also leaves out {count:counted launch}.")

_CAVEATS = {
    _DIFFERENT_SETTINGS["tool"]: "timed by different tools",
    _DIFFERENT_SETTINGS["device"]: "on different GPUs",
    _DIFFERENT_CHIPS: "on different GPUs",
    _DIFFERENT_CLOCKS: "at different clocks",
    _DIFFERENT_SETTINGS["clock_control"]: "with different clock control",
}
"""The serious problems, in the few words that go beside every verdict. Lost launches are serious too."""
OF_RECORDING = (*_DIFFERENT_SETTINGS, _DIFFERENT_CLOCKS.code, _FAILED.code, INCOMPLETE.code)
"""The kinds of warning that bear on every pair."""
OF_ONE_PAIR = (_PROBLEM_SIZE.code, _NOISE.code)

_BOTH = "both sides"
_CLOCK_TOLERANCE = 1.05
_OPERATIONS_TOLERANCE = 1.25
_NOTABLE_OPERATIONS = 1e6
_CHAIN = 4


def in_one_tool(baseline: Profile, candidate: Profile) -> tuple[Profile, Profile, list[Diagnostic]]:
    """A folder may hold a report and a trace of the same launches. Then only a tool that both sides have counts."""
    sides = [_in_tool_of(candidate, baseline), _in_tool_of(baseline, candidate)]
    tools = list(map(_tools, sides))
    common = set(tools[0].dropna()) & set(tools[1].dropna())
    notes: list[Diagnostic] = []
    for index, name in enumerate(SIDES):
        if common and tools[index].nunique() > 1:
            chosen = "ncu" if "ncu" in common else min(common)
            kept = tools[index] == chosen
            sides[index] = sides[index].select(launches=sides[index].launches["launch"][kept])
            notes.append(_OTHER_TOOL_LEFT_OUT.of(name, side=name, count=int((~kept).sum()), tool=chosen))
    return sides[0], sides[1], notes


def _tools(profile: Profile) -> pd.Series:
    return profile.launches["report"].map(profile.reports.set_index("report")["tool"])


def _in_tool_of(other: Profile, side: Profile) -> Profile:
    """Against a run that only ncu timed, a joined one goes by ncu's launches too."""
    if is_joined(side) and not is_joined(other) and set(_tools(other)) == {"ncu"}:
        return replays_of(side) or side
    return side


def about_whole_runs(unrelated: bool, steps: tuple[int, int]) -> list[Diagnostic]:
    uneven = [_ITERATIONS.of(_BOTH, before=steps[0], after=steps[1])] if steps[0] != steps[1] else []
    return [_UNRELATED.of(_BOTH)] if unrelated else uneven


def about_both_times(kernel: pd.Series, elapsed: pd.Series | None) -> list[Diagnostic]:
    if elapsed is None or elapsed["verdict"] in (kernel["verdict"], "unknown"):
        return []
    return [_TIMES_DISAGREE.of(_BOTH, kernel=verdict_text(kernel), elapsed=verdict_text(elapsed))]


def about_conditions(baseline: Profile, candidate: Profile, left_out: list[Diagnostic]) -> list[Diagnostic]:
    """How the two runs were recorded, and what they lack."""
    return [
        *losses(baseline, candidate),
        *unshared_reports(baseline, candidate),
        *left_out,
        *_differing_conditions(baseline, candidate),
    ]


def about_launches(baseline: Profile, candidate: Profile) -> list[Diagnostic]:
    return [*_unusable(baseline, "baseline"), *_unusable(candidate, "candidate")]


def about_narrowing(brought: int, dropped: int) -> list[Diagnostic]:
    counts = {_PARTNERS_KEPT: brought, _PARTNERS_DROPPED: dropped}
    return [problem.of(_BOTH, count=count) for problem, count in counts.items() if count]


def about_pairs(
    pairs: pd.DataFrame, sides: Sequence[SideAverages], operations: Sequence[pd.DataFrame], threshold: float
) -> list[Diagnostic]:
    """`operations` are each side's, by launch."""
    return [*_iterations(pairs, *sides), *_problem_sizes(pairs, sides, operations), *_hidden_by_noise(pairs, threshold)]


def caveat_of(note: Diagnostic) -> str:
    """Empty unless the note puts every verdict in doubt."""
    if note.launches_lost or note.problem is _FAILED:
        return f"the {note.facts['side']} lost launches"
    return _CAVEATS.get(note.problem, "")


def largest_effect(notes: Iterable[Diagnostic]) -> float:
    """The factor by which the serious notes could change a time. Only a clock's is bounded."""
    effects = (
        max(ratio := note.facts["before"] / note.facts["after"], 1 / ratio)
        if note.problem is _DIFFERENT_CLOCKS
        else math.inf
        for note in notes
        if caveat_of(note)
    )
    return max(effects, default=1.0)


def warning_table(notes: Iterable[Diagnostic]) -> pd.DataFrame:
    """The serious ones come first."""
    rows = [
        {"kind": note.code, "pair": note.facts.get("pair"), "message": str(note), "caveat": caveat_of(note)}
        for note in notes
    ]
    return conform(sorted(rows, key=lambda row: not row["caveat"]), _COLUMNS)


def _differing_conditions(baseline: Profile, candidate: Profile) -> Iterator[Diagnostic]:
    """A setting that a file does not record is not taken to differ."""
    for column, problem in _DIFFERENT_SETTINGS.items():
        before, after = _setting(baseline, column), _setting(candidate, column)
        if before and after and before != after and not (column == "tool_version" and _same_release(before, after)):
            yield problem.of(_BOTH, before=before, after=after)
    old_chips, new_chips = (
        sorted(side.launches["compute_capability"].dropna().unique()) for side in (baseline, candidate)
    )
    unnamed = not (_setting(baseline, "device") and _setting(candidate, "device"))
    if unnamed and old_chips and new_chips and old_chips != new_chips:
        yield _DIFFERENT_CHIPS.of(_BOTH, before=old_chips, after=new_chips)
    for unit, what in (("sm", "SM"), ("dram", "DRAM")):
        old, new = _clock(baseline, unit), _clock(candidate, unit)
        if old > new * _CLOCK_TOLERANCE or new > old * _CLOCK_TOLERANCE:
            yield _DIFFERENT_CLOCKS.of(_BOTH, unit=what, before=old, after=new)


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
    """Weighted by time, since a short kernel's clock is measured poorly. A trace does not say what its clocks were."""
    if is_joined(profile):
        return np.nan
    counters = Counters(profile, rf"{unit}__cycles_elapsed")
    clocks, seconds = counters.clock(unit), counters.seconds
    usable = (clocks > 0) & (seconds > 0)
    return float(np.average(clocks[usable], weights=seconds[usable])) if usable.any() else np.nan


def _hidden_by_noise(pairs: pd.DataFrame, threshold: float) -> Iterator[Diagnostic]:
    change = pairs["candidate_ns"] / pairs["baseline_ns"] - 1
    beyond = verdicts(pairs["baseline_ns"], pairs["candidate_ns"], threshold) != "unchanged"
    for pair in pairs.index[beyond & (pairs["verdict"] == "unchanged")]:
        label = pairs["title"][pair]
        yield _NOISE.of(label, pair=pair, label=label, change=change[pair], noise=pairs["noise"][pair])


def _unusable(profile: Profile, side: str) -> Iterator[Diagnostic]:
    launches = profile.launches
    if launches.empty:
        yield _NO_LAUNCHES.of(side, side=side)
    if failed := int(launches["failed"].sum()):
        yield _FAILED.of(side, side=side, count=failed, total=len(launches))
    if (launches["duration_ns"].isna() & ~launches["failed"]).any():
        yield _UNTIMED.of(side, side=side)


def _iterations(pairs: pd.DataFrame, baseline: SideAverages, candidate: SideAverages) -> Iterator[Diagnostic]:
    matched = (baseline.rounds > 0) & (candidate.rounds > 0)
    scaled = ~np.isclose(pairs["candidate_ns"], pairs["candidate_per_launch_ns"] * candidate.rounds)
    if differing := int((matched & (baseline.rounds != candidate.rounds) & ~scaled).sum()):
        yield _LAUNCH_COUNT.of(_BOTH, count=differing, total=int(matched.sum()))


def _problem_sizes(
    pairs: pd.DataFrame, sides: Sequence[SideAverages], operations: Sequence[pd.DataFrame]
) -> Iterator[Diagnostic]:
    before, after = (
        side.total(counts)["operations"].reindex(pairs["pair"]) for side, counts in zip(sides, operations, strict=True)
    )
    smaller, larger = before.clip(upper=after.fillna(0)), before.clip(lower=after)
    # A side with no counted operations may do them in a type that has no counter, such as int32.
    differs = (smaller > 0) & (larger > _NOTABLE_OPERATIONS) & (larger > smaller * _OPERATIONS_TOLERANCE)
    # Nor does a chain of kernels compute what the one does that they were fused into.
    fewer, more = np.sort([pairs[f"{side}_kernels"].map(len) for side in SIDES], axis=0)
    fused = (more >= _CHAIN) & (fewer != more)
    for pair in differs.index[differs & ~fused]:
        label = " in ".join(filter(None, [pairs["title"][pair], pairs["region"][pair]]))
        yield _PROBLEM_SIZE.of(label, pair=pair, label=label, before=before[pair], after=after[pair])
