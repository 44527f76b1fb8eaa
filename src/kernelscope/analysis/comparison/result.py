"""`compare`, and the object that it returns."""

import math
from collections.abc import Hashable
from functools import cached_property
from numbers import Real

import pandas as pd

from kernelscope.analysis.comparison import attribution, display, fairness, gate
from kernelscope.analysis.comparison.averaging import SideAverages
from kernelscope.analysis.comparison.causes import explain
from kernelscope.analysis.comparison.causes.explanation import Explained
from kernelscope.analysis.comparison.code.listings import paired_code
from kernelscope.analysis.comparison.code.mix import paired_mix
from kernelscope.analysis.comparison.elapsed import (
    ELAPSED_TIME,
    KERNEL_TIME,
    WHOLE_RUN_PAIR,
    Elapsed,
    elapsed_of,
    for_time,
)
from kernelscope.analysis.comparison.matched_runs import MatchedRuns
from kernelscope.analysis.comparison.matching import Matches
from kernelscope.analysis.comparison.matching.matcher import homes_of
from kernelscope.analysis.comparison.matching.overrides import Homes
from kernelscope.analysis.comparison.metric_diff import metric_diff
from kernelscope.analysis.comparison.narrowing import Narrowing
from kernelscope.analysis.comparison.noise import DEFAULT_THRESHOLD
from kernelscope.analysis.comparison.pairs import SIDES, by_home, member_table, pair_table
from kernelscope.analysis.comparison.side_by_side import paired_stalls, side_by_side
from kernelscope.errors import ReportError
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.frames import detached
from kernelscope.model.profile import Profile
from kernelscope.model.selection import NameFilter, RegionFilter


def compare(
    baseline: Profile,
    candidate: Profile,
    *,
    matches: Matches = None,
    threshold: float = DEFAULT_THRESHOLD,
    per_launch: bool = False,
) -> "Comparison":
    """Matches the launches of two runs, and shows which changes account for the difference in time, and why.

    `matches` dictates pairs, as {baseline: candidate} or a list of (baseline, candidate). Each side is a kernel's name,
    `regex:PATTERN`, `nvtx:REGION`, a launch id, several of those, or None for no partner. `threshold` is the fraction
    by which times must differ to count as changed. `per_launch` scales the candidate to the baseline's launch counts.
    """
    for side, profile in zip(SIDES, (baseline, candidate), strict=True):
        if not isinstance(profile, Profile):
            raise ReportError(f"the {side} must be a Profile from kernelscope.load, not {type(profile).__name__}")
    check_fraction("threshold", threshold)
    return Comparison(MatchedRuns.of(baseline, candidate, matches), threshold, per_launch)


def narrowed(comparison: "Comparison", narrowing: Narrowing) -> "Comparison":
    """Nothing is matched again, and a pair that stays whole is explained once for all selections."""
    if not narrowing:
        return comparison
    runs = comparison._runs.narrowed(narrowing)
    if runs.pairs == comparison._runs.pairs and runs.profiles == comparison._runs.profiles:
        return comparison
    return Comparison(runs, comparison.threshold, comparison._per_launch, comparison._explained)


def in_doubt(comparison: "Comparison", row: pd.Series) -> bool:
    """Whether the `caveat` alone could have given this row of times its `verdict`."""
    if row["verdict"] not in ("faster", "slower", "unchanged") or not comparison.caveat:
        return False
    shorter, longer = sorted([row["baseline_ns"], row["candidate_ns"]])
    return not longer > shorter * fairness.largest_effect(comparison._of_recording) * (1 + comparison.threshold)


def launch_homes(comparison: "Comparison") -> Homes:
    return homes_of(comparison._runs.pairs)


def check_fraction(name: str, value: float) -> None:
    if not isinstance(value, Real) or not 0 <= value < math.inf:
        raise ReportError(f"{name} must be a fraction from 0, such as 0.05 for 5%, not {value!r}")


class Comparison:
    """Two runs, matched. Get one from `kernelscope.compare`. Tables other than `pairs` are computed on first use."""

    def __init__(
        self, runs: MatchedRuns, threshold: float, per_launch: bool, explained: dict[Hashable, Explained] | None = None
    ) -> None:
        self.baseline, self.candidate = runs.profiles
        self.threshold = threshold
        self._runs = runs
        self._per_launch = per_launch
        self._explained = {} if explained is None else explained
        self._members = member_table(runs.pairs, *runs.profiles)
        self._pairs = pair_table(
            runs.pairs, self._members, threshold, per_launch=per_launch, added_scales=runs.added_scales
        )
        self._sides = self._side(0), self._side(1)

    def select(
        self,
        *,
        include: NameFilter = None,
        exclude: NameFilter = None,
        nvtx: RegionFilter = None,
        name_base: str | None = None,
    ) -> "Comparison":
        """The pairs that pass the filters of `Profile.select`, numbered afresh, with their partners, times and causes.

        A pair stays if a kernel on either side is included, and goes if one is excluded. Of a pair that also ran
        outside `nvtx`, only the repeats inside it stay.
        """
        return narrowed(self, Narrowing.by_filters(self._runs.profiles, include, exclude, nvtx, name_base))

    @property
    def pairs(self) -> pd.DataFrame:
        """One row per group of launches that do the same job, in the order in which they ran."""
        return detached(self._pairs)

    @property
    def launches(self) -> pd.DataFrame:
        """One row per side and launch, with its `pair`."""
        return detached(self._members)

    @property
    def total(self) -> pd.Series:
        """Both sides' summed kernel time, with the `speedup` and `verdict`."""
        return attribution.total_row(self._pairs, self.threshold)

    @property
    def elapsed(self) -> pd.Series | None:
        """Both sides' elapsed time, with the `speedup` and `verdict`. None unless both are traces."""
        return self._elapsed.total(self.threshold) if self._elapsed else None

    @property
    def elapsed_parts(self) -> pd.DataFrame | None:
        """The same for each `part` of it: compute, exposed communication, exposed copies and idle time."""
        return self._elapsed.parts(self.threshold) if self._elapsed else None

    @cached_property
    def regions(self) -> pd.DataFrame:
        """One row per NVTX region, parents first."""
        return attribution.region_table(self._by_home, self.threshold)

    @cached_property
    def kernels(self) -> pd.DataFrame:
        """The pairs summed over regions, largest change first."""
        return attribution.kernel_table(self._pairs, self.threshold)

    @property
    def causes(self) -> pd.DataFrame:
        """One row per changed pair and cause, ranked by `priority`. Those between traces' kernels have pair -1."""
        return detached(self._explanation[0])

    @property
    def evidence(self) -> pd.DataFrame:
        """One row per cause and metric that supports it."""
        return detached(self._explanation[1])

    @property
    def missing(self) -> str:
        """What to collect for firmer causes. Empty if nothing is missing."""
        return self._explanation[0].attrs["missing"]

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """One row per pair and metric. For one pair, `diff` is quicker."""
        return metric_diff(*self._sides, self.threshold)

    @cached_property
    def stalls(self) -> pd.DataFrame:
        """One row per pair, side and stall reason, with its `share` of the warps' time."""
        return paired_stalls(self._sides)

    @cached_property
    def warnings(self) -> pd.DataFrame:
        """One row per reason to doubt that the comparison is fair. The serious ones come first, and have a `caveat`."""
        runs = self._runs
        return fairness.warning_table(
            [
                *self._of_recording,
                *fairness.about_whole_runs(runs.whole.unrelated, (1, 1) if self._per_launch else runs.steps),
                *fairness.about_both_times(self.total, self.elapsed),
                *runs.notes,
                *fairness.about_pairs(self._pairs, self._sides, runs.whole.operations, self.threshold),
            ]
        )

    @property
    def caveat(self) -> str:
        """What puts every verdict in doubt, such as `timed by different tools`. Empty if nothing does."""
        return ", ".join(dict.fromkeys(filter(None, map(fairness.caveat_of, self._of_recording))))

    def waterfall(
        self, by: str = "kernel", *, depth: int | None = None, top: int | None = None, time: str | None = None
    ) -> pd.DataFrame:
        """Bars from one total to the other, by kernel, region, category, library, operator, module, site or report.

        `depth` cuts the paths of regions and modules, and bars beyond the `top` largest become one. Between traces the
        totals are elapsed time, and idle time, copies and communication have bars too, unless `time` is "kernel".
        """
        time = time or (ELAPSED_TIME if self._elapsed and self._elapsed.is_known else KERNEL_TIME)
        elapsed = for_time(self._elapsed, time)
        pairs = self._by_home if by == "region" else self._pairs
        table = attribution.waterfall_table(
            pairs, self._sides, self.threshold, by=by, depth=depth, top=top, elapsed=elapsed
        )
        table.attrs |= {"time": time, "per_gpu": bool(elapsed and elapsed.per_gpu)}
        return table

    def regressions(self, limit: float | None = None, *, by: str = "total", time: str = KERNEL_TIME) -> pd.DataFrame:
        """What is slower by more than the fraction `limit`: the total and, if `by` says so, each kernel or region.

        With `time="elapsed"`, the total is the elapsed time of two traces.
        """
        limit = self.threshold if limit is None else limit
        check_fraction("limit", limit)
        gate.refuse_incomplete(self.baseline, self.candidate)
        return gate.regressions(
            self._by_home if by == "region" else self._pairs, limit, by, for_time(self._elapsed, time)
        )

    def profiles(self, pair: int) -> tuple[Profile, Profile]:
        """The baseline's and the candidate's launches of one pair, for any other analysis."""
        before, after = self._only(pair)
        return before.profile, after.profile

    def side_by_side(self, pair: int) -> pd.DataFrame:
        """Launch configuration, occupancy, pipe use and memory traffic of one pair."""
        sides = self._only(pair)
        return side_by_side(self._pairs.iloc[pair], sides, self.threshold)

    def instructions(self, pair: int) -> pd.DataFrame:
        """One row per `opcode` of one pair, with each side's counts as in `kernelscope.instructions`.

        The largest change comes first. Executed counts are for one pass through the pair's kernels.
        """
        return paired_mix(pair, self._only(pair))

    def code(self, pair: int, *, by: str = "line") -> pd.DataFrame:
        """The source of each side's longest kernel, or with `by="loop"` the SASS of its hot loop, aligned row by row.

        `change` is same, changed, added or removed. Each side has its `text`, `samples`, their `share` and top stall.
        """
        return paired_code(pair, self._only(pair), by)

    def diff(self, pair: int | None = None, query: str = "") -> pd.DataFrame:
        """The rows of `metrics`, for one pair or all, whose name, label or section holds every word of `query`."""
        table = self.metrics if pair is None else metric_diff(*self._only(pair), self.threshold)
        text = (table["metric"] + " " + table["label"] + " " + table["section"]).str.lower()
        keep = pd.Series(True, index=table.index)
        for word in query.lower().split():
            keep &= text.str.contains(word, regex=False)
        return table[keep].reset_index(drop=True)

    def __repr__(self) -> str:
        return f"<Comparison: {self._headline()}>"

    def _repr_html_(self) -> str:
        overview = display.overview(self._pairs, self.causes)
        causes = self.causes[self.causes["pair"] == WHOLE_RUN_PAIR]
        between = map(
            "{}, {}. {}".format,
            causes["cause"],
            causes["accounts_for_ns"].map(display.signed_time),
            display.evidence_text(causes),
        )
        return display.as_html(self._headline(), overview, [*between, *self.warnings["message"], self.missing])

    def _headline(self) -> str:
        kernels, elapsed = display.headline(self), self.elapsed
        return kernels if elapsed is None else f"elapsed {display.change_text(elapsed)}; kernel time {kernels}"

    @cached_property
    def _elapsed(self) -> Elapsed | None:
        as_run = self._sides[1].launches["duration_ns"].sum()
        scale = self._pairs["candidate_ns"].sum() / as_run if self._per_launch and as_run else 1
        return elapsed_of(self.baseline, self.candidate, scale)

    @cached_property
    def _explanation(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        # In unrelated runs a kernel does two jobs, and nothing was changed to make it faster.
        comparable = (self._pairs["matched_by"] == "override") | (not self._runs.whole.unrelated)
        of_whole_run = self._elapsed.explanation(self.threshold) if self._elapsed else ([], [])
        return explain(self._pairs[comparable], *self._sides, of_whole_run, self._runs.pairs, self._explained)

    @cached_property
    def _of_recording(self) -> list[Diagnostic]:
        return [*self._runs.whole.conditions, *fairness.about_launches(self.baseline, self.candidate)]

    @cached_property
    def _by_home(self) -> pd.DataFrame:
        return by_home(self._pairs, self._runs.pairs)

    def _side(self, index: int) -> SideAverages:
        members = self._members[self._members["side"] == SIDES[index]]
        rounds = [pair.rounds[index] for pair in self._runs.pairs]
        return SideAverages((self.baseline, self.candidate)[index], members, rounds)

    def _only(self, pair: int) -> tuple[SideAverages, SideAverages]:
        if pair not in self._pairs.index:
            raise ReportError(f"there is no pair {pair!r}: this comparison has {len(self._pairs)}, numbered from 0")
        return self._sides[0].only(pair), self._sides[1].only(pair)
