"""Puts bars that overlap on levels of their own."""

import numpy as np

from kernelscope.analysis.timeline.intervals import Integers


def levels(starts: Integers, ends: Integers) -> Integers:
    """For bars in order of their start, the lowest level that is free."""
    found = np.zeros(len(starts), np.int64)
    crowded = _crowded(starts, ends)
    busy_until: list[int] = []
    for bar, start, end in zip(crowded.tolist(), starts[crowded].tolist(), ends[crowded].tolist(), strict=True):
        level = next((at for at, until in enumerate(busy_until) if until <= start), len(busy_until))
        busy_until[level : level + 1] = [end]
        found[bar] = level
    return found


def nesting_tracks(starts: Integers, ends: Integers) -> Integers:
    """For bars in order of their start, longest first: the first track on which each lies wholly within or after."""
    found = np.zeros(len(starts), np.int64)
    crowded, stacks = _crowded(starts, ends), list[list[int]]()
    for bar, start, end in zip(crowded.tolist(), starts[crowded].tolist(), ends[crowded].tolist(), strict=True):
        for stack in stacks:
            while stack and stack[-1] <= start:
                stack.pop()
        track = next((at for at, stack in enumerate(stacks) if not stack or end <= stack[-1]), len(stacks))
        if track == len(stacks):
            stacks.append([])
        stacks[track].append(end)
        found[bar] = track
    return found


def _crowded(starts: Integers, ends: Integers) -> Integers:
    """The bars that overlap another. Most do not."""
    collides = np.flatnonzero(starts[1:] < np.maximum.accumulate(ends)[:-1])
    return np.union1d(collides, collides + 1)
