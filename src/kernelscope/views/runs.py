"""The runs that a dashboard offers, and the selections from them that its filters make."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Protocol, TypeVar

import pandas as pd

from kernelscope.analysis.regions import region_times
from kernelscope.errors import ReportError
from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP
from kernelscope.model.profile import Profile, take_launches
from kernelscope.views.memo import Memo
from kernelscope.views.state import State

T = TypeVar("T")
Progress = Callable[[str, float], None]

_SELECTIONS_KEPT = 12
_RESULTS_KEPT = 96


class Selection:
    """Some launches of a run, and what has been worked out about them."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._results = Memo(_RESULTS_KEPT)

    def result(self, analysis: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """`analysis(profile, *arguments, **options)`, computed once. Callers must not change it."""
        key = (analysis, arguments, tuple(sorted(options.items())))
        return self._results.get(key, lambda: analysis(self.profile, *arguments, **options))

    def derived(self, function: Callable[..., T], *arguments: Any) -> T:
        """Like `result`, for a function of this selection."""
        return self._results.get((function, arguments), lambda: function(self, *arguments))

    @cached_property
    def launches(self) -> pd.DataFrame:
        return self.profile.launches.set_index("launch", drop=False).rename_axis(None)

    def tree(self, fold: bool) -> pd.DataFrame:
        """The regions, indexed by `region_key`, with the launch ids of each in `members`."""
        return self.result(_keyed_regions, fold)


class Run:
    def __init__(self, profile: Profile, *, private: bool = False) -> None:
        self.whole = Selection(profile)
        self.private = private
        self.memo = Memo(_RESULTS_KEPT)
        self._single = Memo(_SELECTIONS_KEPT)
        self._named = Memo(_SELECTIONS_KEPT)
        self._narrowed = Memo(_SELECTIONS_KEPT)

    def named(self, state: State) -> Selection:
        """The launches that pass the name filters."""
        if not (state.include or state.exclude):
            return self.whole
        return self._named.get((state.include, state.exclude), lambda: self._select(state))

    def narrowed(self, state: State) -> Selection:
        """Those of them that are in the chosen region. A run without that region has none."""
        named = self.named(state)
        if not state.region:
            return named

        def narrow() -> Selection:
            members = named.tree(bool(state.fold))["members"].get(state.region, ())
            return Selection(take_launches(named.profile, members))

        return self._narrowed.get((state.include, state.exclude, state.region, state.fold), narrow)

    def single(self, launch: int) -> Selection:
        return self._single.get(launch, lambda: Selection(take_launches(self.whole.profile, [launch])))

    def _select(self, state: State) -> Selection:
        include, exclude = self._patterns(state.include), self._patterns(state.exclude)
        return Selection(self.whole.profile.select(include=include, exclude=exclude))

    def _patterns(self, typed: str) -> list[str]:
        """Terms between semicolons. One that is neither a `regex:` nor a kernel's name is searched for in the names."""
        names = self.whole.launches[["function", "kernel", "short_name"]]
        terms = filter(None, map(str.strip, typed.split(";")))
        return [
            term if term.startswith("regex:") or (names == term).any(axis=None) else f"regex:(?i){re.escape(term)}"
            for term in terms
        ]


def region_key(path: Sequence[str], domain: str = DEFAULT_DOMAIN, kind: str = PUSH_POP) -> str:
    """Names a region in a link, alike in every run. A slash within a name is escaped, so keys are distinct."""
    text = "/".join(re.sub(r"[\\/@]", r"\\\g<0>", name) for name in path) or "@outside"
    return text if (domain, kind) == (DEFAULT_DOMAIN, PUSH_POP) else f"{text}@{kind}@{domain}"


def region_keys(regions: pd.DataFrame) -> pd.Index:
    return pd.Index(list(map(region_key, regions["path"], regions["domain"], regions["kind"])), dtype=TEXT)


def _keyed_regions(profile: Profile, fold: bool) -> pd.DataFrame:
    table, members = region_times(profile, fold=fold)
    table = table.assign(members=pd.Series(members, dtype="object"), key=region_keys(table))
    return table.set_index("key", drop=False).rename_axis(None)


class Runs(Protocol):
    def names(self) -> list[str]: ...

    def open(self, name: str, progress: Progress | None = None) -> Run:
        """Raises ReportError if there is no such run, or it cannot be read."""

    def start(self) -> State:
        """What to show when a link says nothing else."""


def opening_state(names: Sequence[str]) -> State:
    """One run alone, two compared, or more as a series whose ends are compared."""
    steps = "\n".join(names) if len(names) > 2 else ""
    return State(baseline=names[0], candidate=names[-1] if len(names) > 1 else "", steps=steps)


def distinct(name: str, taken: Sequence[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
    return next(found for found in (name, *numbered) if found not in taken)


class GivenRuns:
    """Profiles that are already loaded, as in a notebook."""

    def __init__(self, profiles: Sequence[Profile], names: Sequence[str] = ()) -> None:
        if not profiles or not all(isinstance(profile, Profile) for profile in profiles):
            raise ReportError("give one or more profiles, as kernelscope.load returns them")
        self._runs: dict[str, Run] = {}
        for profile, name in zip(profiles, names or map(_name_of, profiles), strict=True):
            self._runs[distinct(name, self.names())] = Run(profile)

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
