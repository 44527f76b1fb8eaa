"""`compare`, `series` and `join` for sides given as Profiles or as paths. The analysis itself does no I/O."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from kernelscope.analysis import comparison
from kernelscope.analysis.comparison.result import DEFAULT_THRESHOLD, Matches
from kernelscope.analysis.joining.join import join_profiles, join_within, joined_where_possible
from kernelscope.model.problems import Code
from kernelscope.model.profile import Profile, is_joined
from kernelscope.readers.loading import load, load_run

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
    *runs: Side,
    names: Sequence[str] | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    per_launch: bool = False,
    matches: Matches = None,
) -> comparison.TuningSeries:
    """Follows each kernel through the steps of a tuning series. `names` label the steps, in place of file names.

    `matches` are as for `compare`, and each applies at the steps that have what it names.
    """
    profiles = map(_profile, runs)
    return comparison.series(*profiles, names=names, threshold=threshold, per_launch=per_launch, matches=matches)


def join(trace: Side, counters: Side | None = None) -> Profile:
    """The trace's launches, times and counts, with the counters that ncu recorded for them.

    Give a trace or a kernel summary and ncu's reports, or one profile, folder or recorded case that holds both.
    `launches` gains `replayed_ns`, ncu's own duration, and `counters_from`: `launch` where ncu replayed that very
    launch, `kernel` where it replayed another of the same kernel and launch shape, and missing where it did neither.
    """
    if counters is not None:
        return join_profiles(_profile(trace), _profile(counters))
    if not isinstance(trace, Profile):
        return join_within(load_joined(trace))
    if _left_a_trace_unread(trace):
        return join_within(load_joined(list(dict.fromkeys(Path(path).parent for path in trace.reports["path"]))))
    return join_within(trace)


def _left_a_trace_unread(profile: Profile) -> bool:
    """As `load` does in a case's folder, and beside reports."""
    reports = profile.reports
    in_cases = "case" in reports and reports["case"].notna().all()
    beside = (profile.warnings["code"] == Code.UNJOINED_TRACE.value).any()
    return bool((in_cases or beside) and (reports["tool"] == "ncu").all() and not is_joined(profile))


load_joined = partial(load_run, join=joined_where_possible)
"""How the commands and the dashboard open files."""


def _profile(side: Side) -> Profile:
    return side if isinstance(side, Profile) else load(side)
