"""More than two runs: each job followed from step to step, through its renames."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import complete_sums
from kernelscope.analysis.comparison import display
from kernelscope.analysis.comparison.matching.overrides import Matches, applies, as_overrides
from kernelscope.analysis.comparison.matching.regions import common_path
from kernelscope.analysis.comparison.noise import verdicts
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.comparison.result import DEFAULT_THRESHOLD, Comparison, compare
from kernelscope.errors import ReportError
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import with_text_columns
from kernelscope.model.profile import Profile, launch_paths, require_profile
from kernelscope.model.scopes import path_text, scope_names
from kernelscope.model.selection import NameFilter, RegionFilter


def series(
    *profiles: Profile,
    names: Sequence[str] | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    per_launch: bool = False,
    matches: Matches = None,
) -> "TuningSeries":
    """Compares each run with the one before it. `names` label the steps, in place of their files' names.

    With `per_launch`, times and verdicts leave out how often a step ran each kernel. Each of `matches` applies at the
    steps that have what it names.
    """
    if len(profiles) < 2:
        raise ReportError(f"a series needs at least two runs, not {len(profiles)}")
    if names is not None and len(names) != len(profiles):
        raise ReportError(f"{len(names)} names were given for {len(profiles)} runs")
    for profile in profiles:
        require_profile(profile)
    overrides = as_overrides(matches)
    by_step = {runs: [found for found in overrides if applies(found, *runs)] for runs in pairwise(profiles)}
    for before, after in overrides:
        if not any((before, after) in found for found in by_step.values()):
            raise ReportError(f"cannot match {before} with {after}: no run has the first and is followed by the second")
    steps = [
        compare(*runs, matches=by_step[runs], threshold=threshold, per_launch=per_launch) for runs in pairwise(profiles)
    ]
    return TuningSeries(list(names or _step_names(profiles)), steps, per_launch)


class TuningSeries:
    """A tuning series. Get one from `kernelscope.series`. A track is one job, whatever its kernels are called."""

    def __init__(self, names: list[str], comparisons: list[Comparison], per_launch: bool) -> None:
        self._names = _distinct(names)
        self._per_launch = per_launch
        self.comparisons = tuple(comparisons)
        """Each step against the one before it."""

    @cached_property
    def kernels(self) -> pd.DataFrame:
        """One row per track and step in which it ran."""
        launches = self._tracked_launches()
        groups = launches.groupby(["track", "step"])
        table = groups.agg(
            kernels=("kernel", _unique),
            short_names=("short_name", _unique),
            launches=("invocations", "sum"),
        ).astype({"kernels": "object", "short_names": "object"})
        table["duration_ns"] = complete_sums(groups["duration_ns"])
        rounds = launches.groupby(["track", "step", "kernel"])["invocations"].sum().groupby(["track", "step"]).min()
        table["per_launch_ns"] = table["duration_ns"] / rounds
        table = table.reset_index()
        time = table[self._time]
        table["speedup"] = time.groupby(table["track"]).transform("first") / time
        table.insert(1, "label", table["track"].map(self._labels(launches, "short_name")).astype(TEXT))
        table.insert(3, "name", table["step"].map(dict(enumerate(self._names))).astype(TEXT))
        table = table.join(self._changes(launches, table), on=["track", "step"]).fillna({"verdict": "", "cause": ""})
        return table.assign(title=table["track"].map(self._labels(launches, "title")).astype(TEXT))

    @cached_property
    def steps(self) -> pd.DataFrame:
        """One row per run: its total time, its speedup over the first and the previous run, and its verdict.

        `baseline_ns`, `candidate_ns`, `step_speedup`, `verdict` and `caveat` are those of its comparison with the
        previous run. Per launch, `duration_ns` is at the first run's launch counts.
        """
        totals = pd.DataFrame([step.total for step in self.comparisons], index=range(1, len(self._names)))
        before, after = (totals[f"{side}_ns"].astype(float) for side in SIDES)
        # A step may enter its two comparisons with different times: scaled in one, or filtered by another partner.
        rescaling = (after.shift().fillna(before) / before).mask(np.isclose(after.shift(), before), 1).fillna(1)
        chained = pd.concat([pd.Series([before.iloc[0]]), after * rescaling.cumprod()])
        # Per launch, each comparison weighs the kernels by its own baseline's counts, so such ratios do not multiply.
        for step in totals.index[(rescaling != 1).cummax() & self._per_launch]:
            first, later = self.comparisons[0].baseline, self.comparisons[step - 1].candidate
            chained.loc[step] = compare(first, later, per_launch=True).total["candidate_ns"]
        table = pd.DataFrame(
            {
                "name": self._names,
                "launches": np.array([totals["baseline_launches"].iloc[0], *totals["candidate_launches"]], "int64"),
                "duration_ns": chained if self._per_launch else [before.iloc[0], *after],
                "speedup": chained.iloc[0] / chained.where(chained > 0),
                "step_speedup": totals["speedup"].astype(float),
                "verdict": ["", *totals["verdict"]],
                "baseline_ns": before,
                "candidate_ns": after,
                "caveat": ["", *(step.caveat for step in self.comparisons)],
            },
            index=pd.RangeIndex(len(self._names), name="step"),
        )
        return with_text_columns(table.reset_index())

    @cached_property
    def warnings(self) -> pd.DataFrame:
        """The warnings of each comparison, under the later of its two steps. The serious ones come first."""
        parts = [
            comparison.warnings.assign(step=step, name=self._names[step])
            for step, comparison in enumerate(self.comparisons, start=1)
        ]
        table = pd.concat(parts).sort_values("caveat", key=lambda text: text == "", kind="stable", ignore_index=True)
        return table[["step", "name", "kind", "message", "caveat"]].astype({"name": TEXT})

    def select(
        self,
        *,
        include: NameFilter = None,
        exclude: NameFilter = None,
        nvtx: RegionFilter = None,
        name_base: str | None = None,
    ) -> "TuningSeries":
        """The series after `Comparison.select` at each step."""
        steps = [
            step.select(include=include, exclude=exclude, nvtx=nvtx, name_base=name_base) for step in self.comparisons
        ]
        return TuningSeries(self._names, steps, self._per_launch)

    def wide(self) -> pd.DataFrame:
        """Tracks × steps, in nanoseconds. NaN where a track did not run."""
        table = self.kernels.pivot(index="track", columns="step", values=self._time)
        labels = self.kernels.groupby("track")["label"].first()
        return table.reindex(columns=range(len(self._names))).set_axis(self._names, axis=1).set_axis(pd.Index(labels))

    def __repr__(self) -> str:
        return f"<TuningSeries: {self._headline()}>"

    def _repr_html_(self) -> str:
        notes = self.warnings["name"] + ": " + self.warnings["message"]
        return display.as_html(self._headline(), display.track_cells(self), notes)

    @property
    def _time(self) -> str:
        return "per_launch_ns" if self._per_launch else "duration_ns"

    def _headline(self) -> str:
        return f"{len(self._names)} runs, " + " → ".join(map(display.time_text, self.steps["duration_ns"]))

    def _tracked_launches(self) -> pd.DataFrame:
        """Every step's launches with their `track`, and their `pair` in the comparison with the step before."""
        parents: dict[tuple[int, int], tuple[int, int]] = {}

        def root(node: tuple[int, int]) -> tuple[int, int]:
            while node in parents:
                node = parents[node]
            return node

        sides = [dict(list(comparison.launches.groupby("side"))) for comparison in self.comparisons]
        nothing = self.comparisons[0].launches.iloc[:0]
        rows = [sides[0].get("baseline", nothing), *(side.get("candidate", nothing) for side in sides)]
        # A launch of a middle step is in two comparisons, and ties its pair in one to its pair in the other.
        for index, later in enumerate(sides[1:], start=1):
            ties = rows[index].merge(later.get("baseline", nothing), on="launch")[["pair_x", "pair_y"]]
            for earlier, following in ties.drop_duplicates().to_numpy().tolist():
                first, second = sorted([root((index - 1, earlier)), root((index, following))])
                if first != second:
                    parents[second] = first
        launches = pd.concat([part.assign(step=step) for step, part in enumerate(rows)], ignore_index=True)
        nodes = zip((launches["step"] - 1).clip(lower=0).tolist(), launches["pair"].tolist(), strict=True)
        return launches.assign(track=pd.factorize(pd.Series(list(map(root, nodes)), dtype="object"))[0])

    def _labels(self, launches: pd.DataFrame, names: str) -> dict[int, str]:
        """A track goes by its latest kernels, and by its region too where that is needed to tell it from another."""
        last = launches[launches["step"] == launches.groupby("track")["step"].transform("max")]
        latest = last.drop_duplicates(["track", names]).groupby("track")[names].agg(" + ".join)
        regions = launches.groupby("track")["region"].last()
        labels = latest.mask(latest.duplicated(keep=False) & (regions != ""), latest + " in " + regions)
        return dict(zip(labels.index, _distinct(labels.tolist()), strict=True))

    def _changes(self, launches: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
        """Each track's verdict against the step before, and the first cause of its pair that changed most."""
        parts = []
        for step, comparison in enumerate(self.comparisons, start=1):
            causes = comparison.causes.query("priority == 1")[["pair", "cause"]]
            tracks = launches.loc[launches["step"] == step, ["track", "step", "pair"]].drop_duplicates()
            parts.append(tracks.merge(comparison.pairs, on="pair").merge(causes, on="pair", how="left"))
        pairs = pd.concat(parts).sort_values("delta_ns", key=abs, ascending=False, kind="stable")
        changes = pairs.drop_duplicates(["track", "step"]).set_index(["track", "step"])
        after = table.set_index(["track", "step"])[self._time].reindex(changes.index)
        before = table.assign(step=table["step"] + 1).set_index(["track", "step"])[self._time].reindex(changes.index)
        margin = changes["noise"].fillna(0).clip(lower=self.comparisons[0].threshold)
        verdict = verdicts(before, after, margin).mask(before.isna() & (changes["verdict"] == "added"), "added")
        return pd.DataFrame({"verdict": verdict, "cause": changes["cause"].where(verdict.isin(["faster", "slower"]))})


def _unique(names: pd.Series) -> tuple[str, ...]:
    return tuple(names.unique())


def _step_names(profiles: Sequence[Profile]) -> list[str]:
    """Files' names or, for selections from one file, their regions or kernels."""
    for describe in (_file_name, _folder_name, _region_name, _kernel_name):
        names = [describe(profile) for profile in profiles]
        if all(names) and len(set(names)) == len(names):
            return names
    return [_file_name(profile) or "run" for profile in profiles]


def _file_name(profile: Profile) -> str:
    return PurePath(profile.reports["report"].iloc[0]).stem if len(profile.reports) == 1 else _folder_name(profile)


def _folder_name(profile: Profile) -> str:
    folder = common_path(PurePath(path).parent.parts for path in profile.reports["path"].dropna())
    return folder[-1] if folder else ""


def _region_name(profile: Profile) -> str:
    return path_text(common_path(scope_names(around[0]) for around in launch_paths(profile).values())[-1:])


def _kernel_name(profile: Profile) -> str:
    names = profile.launches["short_name"].unique()
    return str(names[0]) if len(names) == 1 else ""


def _distinct(names: list[str]) -> list[str]:
    totals, seen = Counter(names), Counter[str]()
    result = []
    for name in names:
        seen[name] += 1
        result.append(f"{name} ({seen[name]})" if totals[name] > 1 else name)
    return result
