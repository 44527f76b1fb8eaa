"""Finds the part of a sequence that repeats itself, between a start-up and an ending that do not."""

from typing import NamedTuple

import numpy as np

from kernelscope.analysis.timeline.intervals import Integers

_LEAST_COVERED = 0.6
_PROBE_LENGTHS = (1, 16, 256, 4096)
_TRIES_PER_PROBE = 6


class Repeats(NamedTuple):
    first: int
    period: int
    times: int

    @property
    def covered(self) -> int:
        return self.period * self.times


def find_repeats(codes: Integers) -> Repeats | None:
    """The repeats that cover most of the sequence, and of those the shortest. One item alone makes no iteration."""
    found = [repeats for period in _likely_periods(codes) if (repeats := _longest_repeats(codes, period))]
    found = [repeats for repeats in found if repeats.covered >= _LEAST_COVERED * len(codes)]
    return max(found, key=lambda repeats: (repeats.covered, -repeats.period), default=None)


def _likely_periods(codes: Integers) -> set[int]:
    """A piece from the middle comes again one period away. Short pieces also do so within a period, as layers do."""
    middle, periods = len(codes) // 2, set[int]()
    for length in _PROBE_LENGTHS:
        piece = codes[middle : middle + length]
        places = np.arange(len(codes) - len(piece) + 1)
        for offset in np.argsort(np.bincount(codes)[piece], kind="stable")[:64]:  # the rarest first
            places = places[codes[places + offset] == piece[offset]]
        periods.update(np.unique(np.abs(places - middle))[1 : _TRIES_PER_PROBE + 1].tolist())
    return periods


def _longest_repeats(codes: Integers, period: int) -> Repeats | None:
    breaks = np.flatnonzero(np.r_[True, codes[period:] != codes[:-period], True])
    longest = int(np.argmax(np.diff(breaks)))
    first, matching = int(breaks[longest]), int(breaks[longest + 1] - breaks[longest]) - 1
    if matching < period or np.ptp(codes[first : first + period]) == 0:
        return None
    return Repeats(first, period, matching // period + 1)
