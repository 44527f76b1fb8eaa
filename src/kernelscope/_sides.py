"""`compare` and `series` for sides given as Profiles or as paths. The analysis itself does no I/O."""

import os
from collections.abc import Sequence

from kernelscope.analysis import comparison
from kernelscope.analysis.comparison.result import DEFAULT_THRESHOLD, Matches
from kernelscope.model.profile import Profile
from kernelscope.readers.loading import load

Side = Profile | str | os.PathLike[str]


def compare(
    baseline: Side,
    candidate: Side,
    *,
    matches: Matches = None,
    threshold: float = DEFAULT_THRESHOLD,
    per_launch: bool = False,
) -> comparison.Comparison:
    """Matches the launches of two runs, and shows which changes account for the difference in time, and why.

    A side is a Profile, a selection, or the path of a report or folder. `matches` dictates pairs, as
    {baseline: candidate} or a list of (baseline, candidate), each a kernel's name, `regex:PATTERN`, `nvtx:REGION`, a
    launch id, several of those, or None for no partner. `threshold` is the fraction by which times must differ to count
    as changed. `per_launch` scales the candidate to the baseline's launch counts.
    """
    return comparison.compare(
        _profile(baseline), _profile(candidate), matches=matches, threshold=threshold, per_launch=per_launch
    )


def series(
    *runs: Side, names: Sequence[str] | None = None, threshold: float = DEFAULT_THRESHOLD, per_launch: bool = False
) -> comparison.TuningSeries:
    """Follows each kernel through the steps of a tuning series. `names` label the steps, in place of file names."""
    return comparison.series(*map(_profile, runs), names=names, threshold=threshold, per_launch=per_launch)


def _profile(side: Side) -> Profile:
    return side if isinstance(side, Profile) else load(side)
