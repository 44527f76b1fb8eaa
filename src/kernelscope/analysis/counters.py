"""Reads a hardware counter from whichever of its forms a report holds: a total, a rate, or a share of peak."""

import re
from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.model.profile import Profile, metric_values, once_per_record
from kernelscope.model.schema import REPLAYED_NS

Values = NDArray[np.float64]
"""One number per launch, NaN where it is unknown."""

_OF_PEAK = "pct_of_peak_sustained_elapsed"
_SM_CLOCKED = ("sm", "smsp", "l1tex", "gpc")
_TIMING = r"\w+__cycles_elapsed\.avg"
_PER_INSTANCE = re.compile(r"\.(min|max)(\.|$)")


def first_known(*choices: Values) -> Values:
    """Per launch, the first choice that is not NaN."""
    values = choices[0]
    for choice in choices[1:]:
        values = np.where(np.isnan(values), choice, values)
    return values


def sum_known(parts: Iterable[Values]) -> Values:
    """Per launch, the sum of the parts that are known, or NaN if none is."""
    stacked = np.array(list(parts))
    return np.where(np.isnan(stacked).all(axis=0), np.nan, np.nansum(stacked, axis=0))


def ratio(top: Values, bottom: Values) -> Values:
    """NaN where `bottom` is 0."""
    return top / np.where(bottom == 0, np.nan, bottom)


def counted_each_ns(launches: pd.DataFrame) -> pd.Series:
    """The time in which one invocation's counters were counted. After a join that is ncu's, and not the trace's."""
    time = launches["duration_ns"]
    return (launches[REPLAYED_NS].fillna(time) if REPLAYED_NS in launches else time) / launches["invocations"]


@once_per_record
def _matches(_: object) -> dict[str, list[str]]:
    """By pattern, the names in the catalog."""
    return {}


class Counters:
    """The metrics whose names start with a match of `pattern`, fetched in one pass. Values are per invocation."""

    def __init__(self, profile: Profile, pattern: str) -> None:
        if (names := _matches(profile).get(pattern)) is None:
            wanted, held = re.compile(f"{pattern}|{_TIMING}"), profile.catalog["metric"].tolist()
            names = _matches(profile)[pattern] = [
                name for name in filter(wanted.match, held) if not _PER_INSTANCE.search(name)
            ]
        table = metric_values(profile, names)
        columns = table.to_numpy().T
        known = ~np.isnan(columns).all(axis=1)
        self._columns: dict[str, Values] = dict(compress(zip(names, columns, strict=True), known))
        self.launches = profile.launches
        self.index: pd.Index = table.index
        self.unknown: Values = np.full(len(table), np.nan)
        # Hand-picked metric lists often time a kernel by its cycles and its clock.
        self.seconds = first_known(
            counted_each_ns(self.launches).to_numpy() / 1e9,
            ratio(self.get("sm__cycles_elapsed.avg"), self.get("sm__cycles_elapsed.avg.per_second")),
        )

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def get(self, *names: str) -> Values:
        """Per launch, the first of these metrics that it holds."""
        return first_known(*[self._columns[name] for name in names if name in self._columns] or [self.unknown])

    def define(self, name: str, values: Values) -> None:
        """Supplies a metric for the launches that lack it."""
        self._columns[name] = first_known(self.get(name), values)

    def clock(self, counter: str) -> Values:
        """Cycles per second of the part of the GPU that `counter` belongs to."""
        own = counter.partition("__")[0]
        prefixes = (own, *_SM_CLOCKED) if own in _SM_CLOCKED else (own,)
        return first_known(
            self.get(*(f"{prefix}__cycles_elapsed.avg.per_second" for prefix in prefixes)),
            ratio(self.get(*(f"{prefix}__cycles_elapsed.avg" for prefix in prefixes)), self.seconds),
        )

    def rate(self, counter: str) -> Values:
        """Per second, over the whole GPU."""
        return first_known(
            self._per_second(f"{counter}.sum.per_cycle_elapsed", counter),
            self.get(f"{counter}.sum.per_second"),
            ratio(self.get(f"{counter}.sum"), self.seconds),
        )

    def total(self, counter: str) -> Values:
        return first_known(self.get(f"{counter}.sum"), self.rate(counter) * self.seconds)

    def share_of_peak(self, counter: str) -> Values:
        """From 0 to 1."""
        return first_known(self._reported_share(counter), ratio(self.rate(counter), self._reported_peak(counter)))

    def peak(self, counter: str) -> Values:
        """The highest rate that the GPU sustains, at the clock of each launch."""
        implied = ratio(self.rate(counter), self._reported_share(counter))
        return first_known(self._reported_peak(counter), np.where(implied > 0, implied, np.nan))

    def _per_second(self, per_cycle: str, counter: str) -> Values:
        return self._columns[per_cycle] * self.clock(counter) if per_cycle in self._columns else self.unknown

    def _reported_share(self, counter: str) -> Values:
        return self.get(f"{counter}.sum.{_OF_PEAK}", f"{counter}.avg.{_OF_PEAK}") / 100

    def _reported_peak(self, counter: str) -> Values:
        return first_known(
            self._per_second(f"{counter}.sum.peak_sustained", counter),
            self.get(f"{counter}.sum.peak_sustained_elapsed.per_second"),
        )
