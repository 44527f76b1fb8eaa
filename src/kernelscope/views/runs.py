"""The runs that a dashboard offers, and the launches of each that pass its filters."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import pandas as pd

from kernelscope.analysis.comparison import Comparison
from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.analysis.joining.join import joined_where_possible
from kernelscope.analysis.lanes.clock import Span, run_clock
from kernelscope.errors import ReportError
from kernelscope.model.names import kernel_key
from kernelscope.model.profile import Profile
from kernelscope.views.cache import ResultCache
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import (
    BASELINE,
    CANDIDATE,
    EXCLUDE,
    FOLD,
    GROUP_FILTERS,
    INCLUDE,
    REGION,
    SPANS,
    STEPS,
)
from kernelscope.views.state import State

Progress = Callable[[str, float], None]

_SUBSETS_KEPT = 12
_RESULTS_KEPT = 96


class Kernel(NamedTuple):
    key: str
    name: str
    short_name: str
    title: str


class HeldComparison(NamedTuple):
    result: Comparison
    partial_regions: frozenset[str]


class Run:
    def __init__(self, profile: Profile, *, private: bool = False) -> None:
        self.whole = CachedProfile(joined_where_possible(profile))
        self.private = private
        self.cache = ResultCache(_RESULTS_KEPT)
        self.matched_before: dict[Run, HeldComparison] = {}
        """In a snapshot, by candidate, the comparisons that were made before the filters cut both runs down."""
        self.before_span: tuple[Run, Span] | None = None
        """In a snapshot of a span, the launches of any time, from which its elapsed time follows. None is named."""
        self.cut_regions: frozenset[str] = frozenset()
        """In a snapshot of one region, the keys of those that it holds only a part of. No view shows them."""
        self._by_ids = ResultCache(_SUBSETS_KEPT)
        self._by_name = ResultCache(_SUBSETS_KEPT)
        self._by_region = ResultCache(_SUBSETS_KEPT)

    @cached_property
    def kernels(self) -> dict[str, Kernel]:
        """Each kernel under its key, and under its short name for older links."""
        names = self.whole.launches[["kernel", "short_name", "title"]].drop_duplicates("kernel").to_numpy().tolist()
        kernels = [Kernel(kernel_key(name), name, short_name, title) for name, short_name, title in names]
        return {kernel.short_name: kernel for kernel in kernels} | {kernel.key: kernel for kernel in kernels}

    def kernel_of(self, launch: int | None) -> Kernel | None:
        names = self.whole.launches["kernel"]
        return self.kernels[kernel_key(names[launch])] if launch is not None and launch in names.index else None

    def filtered_by_name(self, state: State, side: str | None) -> CachedProfile:
        """By the names of kernels and of groups, and by the span of `side`."""
        span = state[SPANS[side]] if side else None
        include, exclude = (tuple(filter(None, map(str.strip, state[typed]))) for typed in (INCLUDE, EXCLUDE))
        groups = tuple(chosen_groups(state).items())
        if not (include or exclude or groups or span):
            return self.whole

        def select() -> CachedProfile:
            launches = self.whole.launches
            keep = pd.Series(not include, launches.index)
            for term in include:
                keep |= self._matching(term)
            for term in exclude:
                keep &= ~self._matching(term)
            for name, value in groups:
                keep &= GROUPINGS[name].keys(launches).replace("", GROUPINGS[name].blank) == value
            if span:
                keep &= run_clock(self.whole.profile).overlaps(launches, span)
            return self.whole.take(launches["launch"][keep])

        return self._by_name.get((include, exclude, groups, span), select)

    def filtered(self, state: State, side: str | None) -> CachedProfile:
        """By name, span and region. A run without that region has no launch left."""
        named, region, fold = self.filtered_by_name(state, side), state[REGION], state[FOLD]
        if not region:
            return named

        def narrow() -> CachedProfile:
            members = named.region_tree(fold=fold)["members"].get(region, ())
            # A range around the whole run shares its results.
            return named if len(members) == len(named.launches) else named.take(members)

        return self._by_region.get((named, region, fold), narrow)

    def only(self, *launches: int) -> CachedProfile:
        return self._by_ids.get(launches, lambda: self.whole.take(launches))

    def _matching(self, term: str) -> pd.Series:
        """By launch. A term that is neither a `regex:` nor a kernel's name is searched for in names and titles."""
        launches = self.whole.launches

        def selected(pattern: str, name_base: str | None = None) -> pd.Series:
            return launches["launch"].isin(
                self.whole.profile.select(include=pattern, name_base=name_base).launches["launch"]
            )

        if term.startswith("regex:"):
            # A pattern that excludes some names must not let their launches in by their titles.
            return by_name if (by_name := selected(term)).any() else selected(term, "title")
        if (launches[["function", "kernel", "short_name"]] == term).any(axis=None):
            return selected(term)
        part = f"regex:(?i){re.escape(term)}"
        return selected(part) | selected(part, "title")


def chosen_groups(state: State) -> dict[str, str]:
    """By grouping, the group that the reader has narrowed to."""
    return {name: state[parameter] for name, parameter in GROUP_FILTERS.items() if state[parameter]}


def group_labels(state: State) -> dict[str, str]:
    """`chosen_groups`, as people call them."""
    return {name: GROUPINGS[name].names.get(value, value) for name, value in chosen_groups(state).items()}


def common_cache(runs: Sequence[Run]) -> ResultCache:
    """For results about these runs together. Those that involve an upload go when its visitor does."""
    return next((run for run in runs if run.private), runs[0]).cache


class Runs(Protocol):
    def names(self) -> list[str]: ...

    def open(self, name: str, progress: Progress | None = None) -> Run:
        """Raises ReportError if there is no such run, or it cannot be read."""

    def start(self) -> State:
        """What to show when a link says nothing else."""


def opening_state(names: Sequence[str]) -> State:
    """One run alone, two compared, or more as a series whose ends are compared."""
    candidate, steps = names[-1] if len(names) > 1 else "", tuple(names) if len(names) > 2 else ()
    return State().but(BASELINE.to(names[0]) | CANDIDATE.to(candidate) | STEPS.to(steps))


def unused_name(name: str, taken: Sequence[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
    return next(found for found in (name, *numbered) if found not in taken)


class LoadedRuns:
    """Profiles that are already loaded, as in a notebook."""

    def __init__(self, profiles: Sequence[Profile], names: Sequence[str] = ()) -> None:
        if not profiles or not all(isinstance(profile, Profile) for profile in profiles):
            raise ReportError("give one or more paths, or profiles as kernelscope.load returns them")
        self._runs: dict[str, Run] = {}
        for profile, name in zip(profiles, names or [""] * len(profiles), strict=True):
            self._runs[unused_name(name or _name_of(profile), self.names())] = Run(profile)

    def names(self) -> list[str]:
        return list(self._runs)

    def open(self, name: str, progress: Progress | None = None) -> Run:
        if name not in self._runs:
            raise ReportError(f"there is no run called {name}")
        return self._runs[name]

    def start(self) -> State:
        return opening_state(self.names())


def _name_of(profile: Profile) -> str:
    reports = profile.reports["report"].tolist()
    return reports[0] + (f" and {len(reports) - 1} more" if len(reports) > 1 else "")
