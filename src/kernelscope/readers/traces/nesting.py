"""Which spans of time were open at which moments, for millions of each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Integers = NDArray[np.int64]


class Spans(NamedTuple):
    owner: Integers
    """A thread or a process. A span holds only moments of its own owner."""
    start: Integers
    end: Integers
    """The last moment inside."""


class Enclosure:
    """Sorted by owner and time, the moments in each span are one stretch, so they are counted without being listed."""

    def __init__(self, spans: Spans, owners: Integers, times: Integers) -> None:
        self._order = np.lexsort((times, owners))
        owners, times = owners[self._order], times[self._order]
        self._first, self._stop = np.zeros((2, len(spans.owner)), np.int64)
        for owner, own in _by_owner(spans.owner):
            low, high = np.searchsorted(owners, owner, "left"), np.searchsorted(owners, owner, "right")
            self._first[own] = low + np.searchsorted(times[low:high], spans.start[own], "left")
            self._stop[own] = low + np.searchsorted(times[low:high], spans.end[own], "right")
        np.maximum(self._stop, self._first, out=self._stop)

    def deepest(self, counted: NDArray[np.bool_] | slice = slice(None)) -> int:
        """The largest number of these spans around one moment."""
        opened, closed = (np.bincount(at[counted], minlength=len(self._order) + 1) for at in (self._first, self._stop))
        return int(np.cumsum(opened - closed).max())

    def pairs(self) -> tuple[Integers, Integers]:
        """The positions of a moment and of a span around it, in the order of the moments, then of the spans."""
        counts = self._stop - self._first
        spans = np.repeat(np.arange(len(counts)), counts)
        moments = self._order[np.arange(len(spans)) + np.repeat(self._stop - np.cumsum(counts), counts)]
        order = np.argsort(moments, kind="stable")
        return moments[order], spans[order]


def outermost_first(start: Integers, end: Integers) -> Integers:
    return np.lexsort((-end, start))


def depths(spans: Spans) -> Integers:
    """For spans in `outermost_first` order, how many of its owner's were open as each began."""
    depth = np.zeros(len(spans.owner), np.int64)
    for _, own in _by_owner(spans.owner):
        starts = spans.start[own]
        ends = np.sort(np.maximum(spans.end[own], starts + 1))
        depth[own] = np.arange(len(own)) - np.searchsorted(ends, starts, "right")
    return depth


def places_in_runs(values: Integers) -> Integers:
    """Counts from 0 along each run of equal values."""
    positions = np.arange(len(values))
    return positions - np.maximum.accumulate(np.where(np.diff(values, prepend=values[:1]) != 0, positions, 0))


def _by_owner(owners: Integers) -> Iterator[tuple[int, Integers]]:
    codes, distinct = pd.factorize(owners)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
    return zip(distinct.tolist(), groups, strict=False)
