"""Some launches of a run, and what has been worked out about them."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, TypeVar

import pandas as pd

from kernelscope.analysis.counter_coverage import most_telling_first
from kernelscope.analysis.regions import region_times
from kernelscope.model.profile import Profile, take_launches
from kernelscope.views.cache import ResultCache
from kernelscope.views.region_keys import region_keys

P = ParamSpec("P")
T = TypeVar("T")

_RESULTS_KEPT = 96


class CachedProfile:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._results = ResultCache(_RESULTS_KEPT)

    def result(self, analysis: Callable[..., T], *arguments: object, **options: object) -> T:
        """`analysis(profile, *arguments, **options)`, computed once. Callers must not change it."""
        key = _key(analysis, arguments, options)
        return self._results.get(key, lambda: analysis(self.profile, *arguments, **options))

    def derived(self, function: Callable[Concatenate["CachedProfile", P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Like `result`, for a function that builds on other cached results."""
        return self._results.get(_key(function, args, kwargs), lambda: function(self, *args, **kwargs))

    def take(self, launches: Iterable[int]) -> "CachedProfile":
        return CachedProfile(take_launches(self.profile, launches))

    @cached_property
    def launches(self) -> pd.DataFrame:
        return self.profile.launches.set_index("launch", drop=False).rename_axis(None)

    @cached_property
    def longest_launches(self) -> pd.Series:
        """By full kernel name, the launch that stands for the kernel."""
        return most_telling_first(self.launches).drop_duplicates("kernel").set_index("kernel")["launch"]

    @property
    def total_ns(self) -> float:
        return self.launches["duration_ns"].sum(min_count=1)

    @cached_property
    def launch_count(self) -> int:
        return int(self.launches.loc[~self.launches["failed"], "invocations"].sum())

    def region_tree(self, *, fold: bool = False) -> pd.DataFrame:
        """The regions, indexed by `region_key`, with the launch ids of each in `members`."""
        return self.result(_keyed_regions, fold)


def _key(function: Hashable, arguments: Iterable[Any], options: Mapping[str, Any]) -> Hashable:
    values = (*arguments, *options.values())
    return function, *options, *(tuple(value.items()) if isinstance(value, Mapping) else value for value in values)


def _keyed_regions(profile: Profile, fold: bool) -> pd.DataFrame:
    table, members = region_times(profile, fold=fold)
    table = table.assign(members=pd.Series(members, dtype="object"), key=region_keys(table))
    return table.set_index("key", drop=False).rename_axis(None)
