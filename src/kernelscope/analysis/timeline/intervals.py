"""Sets of instants, in whole nanoseconds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Integers = NDArray[np.int64]
EARLIEST, LATEST = -(2**62), 2**62


@dataclass(frozen=True, eq=False)
class Intervals:
    """In order, and no two overlap. Each holds its start and not its end."""

    starts: Integers
    ends: Integers

    @classmethod
    def union(cls, starts: ArrayLike, ends: ArrayLike) -> "Intervals":
        starts, ends = np.asarray(starts, np.int64), np.asarray(ends, np.int64)
        if not len(starts):
            return cls(starts, ends)
        order = np.argsort(starts, kind="stable")
        starts, reached = starts[order], np.maximum.accumulate(ends[order])
        opens = np.r_[True, starts[1:] > reached[:-1]]
        return cls(starts[opens], reached[np.r_[opens[1:], True]])

    @property
    def length(self) -> int:
        return int(self._running_length[-1])

    def length_within(self, starts: ArrayLike, ends: ArrayLike) -> Integers:
        """How much of each of these windows is in the set."""
        return self._length_before(np.asarray(ends, np.int64)) - self._length_before(np.asarray(starts, np.int64))

    def __and__(self, other: "Intervals") -> "Intervals":
        firsts = np.searchsorted(other.ends, self.starts, "right")
        own, theirs = expand_ranges(firsts, np.searchsorted(other.starts, self.ends, "left"))
        return Intervals(
            np.maximum(self.starts[own], other.starts[theirs]), np.minimum(self.ends[own], other.ends[theirs])
        )

    def __invert__(self) -> "Intervals":
        return Intervals(np.r_[EARLIEST, self.ends], np.r_[self.starts, LATEST])

    def _length_before(self, instants: Integers) -> Integers:
        if not len(self.starts):
            return np.zeros_like(instants)
        begun = np.searchsorted(self.starts, instants, "right")
        still_to_run = np.where(begun > 0, np.maximum(self.ends[begun - 1] - instants, 0), 0)
        return self._running_length[begun] - still_to_run

    @cached_property
    def _running_length(self) -> Integers:
        return np.r_[0, np.cumsum(self.ends - self.starts)]


def expand_ranges(firsts: Integers, stops: Integers) -> tuple[Integers, Integers]:
    """For every position in each `range(first, stop)`: which range it is in, and the position."""
    lengths = np.maximum(stops - firsts, 0)
    which = np.repeat(np.arange(len(firsts)), lengths)
    return which, np.arange(len(which)) + (firsts - (np.cumsum(lengths) - lengths))[which]
