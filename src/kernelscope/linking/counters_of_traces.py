"""Which of ncu's reports give their counters to which trace."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from kernelscope.linking.replays import Replays, find_replays
from kernelscope.model import schema
from kernelscope.model.metric_store import Ids
from kernelscope.model.profile import Profile, full_table, metric_names, take_launches

_MOST = 0.5


class _File(NamedTuple):
    name: str
    folder: PurePath
    stem: str
    is_case: bool
    is_rank: bool
    launches: pd.DataFrame


@dataclass
class Links:
    found: list[pd.DataFrame] = field(default_factory=list)
    """As in `Replays`. No traced launch is in two."""
    of_summaries: dict[int, Ids] = field(default_factory=dict)
    in_trace: dict[str, set[int]] = field(default_factory=dict)
    """By the name of each report that goes with a trace, its launches whose kernel and shape that trace holds."""
    traces: set[str] = field(default_factory=set)
    """Those that a report goes with."""


def link_counters(traces: Profile, counters: Profile, *, certain: bool) -> Links:
    """Unless they are `certain` to belong together, most of a report's time or of the trace's must be in both."""
    links, timed = Links(), list(_files(traces))
    # Of two reports that hold a launch, the one with more metrics serves.
    reports = sorted(
        _files(counters), key=lambda file: -len(metric_names(take_launches(counters, file.launches["launch"])))
    )
    for trace in timed:
        waiting = trace.launches[trace.launches["replay"].isna()]
        for report, beside in _candidates(trace, timed, reports, certain):
            replays = find_replays(waiting, report.launches)
            # A report from elsewhere that repeats known counters is another run, as in a sweep.
            repeated = len(waiting) < len(trace.launches) and (beside or certain)
            overlap = find_replays(trace.launches, report.launches) if repeated else replays
            if certain or _is_one_run(trace, report, overlap):
                links.found.append(replays.found)
                links.of_summaries |= replays.of_summaries
                links.in_trace.setdefault(report.name, set()).update(overlap.in_trace.tolist())
                links.traces.add(trace.name)
                waiting = waiting[~waiting["launch"].isin(replays.found.index)]
    return links


def _files(profile: Profile) -> Iterator[_File]:
    reports = full_table(profile, schema.REPORTS).set_index("report")
    for name, launches in full_table(profile, schema.LAUNCHES).groupby("report", sort=False):
        about = reports.loc[str(name)]
        path = PurePath(str(about["path"]))
        is_case, is_rank = (bool(about.reindex([column]).notna().all()) for column in ("case", "rank"))
        yield _File(str(name), path.parent, path.name.partition(".")[0], is_case, is_rank, launches)


def _candidates(trace: _File, traces: list[_File], reports: list[_File], certain: bool) -> Iterator[tuple[_File, bool]]:
    """With whether each lies beside the trace; those come first. A report goes only with the traces closest to it."""

    def closeness(one: _File, report: _File) -> tuple[bool, bool]:
        # The ranks of a job run the same kernels, whichever of them ncu recorded.
        return one.folder == report.folder, one.stem == report.stem and not one.is_rank

    own = [report for report in reports if closeness(trace, report) == max(closeness(one, report) for one in traces)]
    beside = [report for report in own if report.folder == trace.folder]
    yield from ((report, True) for report in sorted(beside, key=lambda report: report.stem != trace.stem))
    for report in (report for report in own if report.folder != trace.folder):
        # A case that was only discovered is no part of another case.
        if certain or beside or not (trace.is_case and report.is_case):
            yield report, False


def _is_one_run(trace: _File, report: _File, replays: Replays) -> bool:
    """Programs that have nothing to do with each other still share a kernel that fills or copies."""
    chips = [set(file.launches["compute_capability"].dropna()) for file in (trace, report)]
    if all(chips) and not chips[0] & chips[1]:
        return False
    return _share(report.launches, replays.in_trace) > _MOST or _share(trace.launches, replays.found.index) > _MOST


def _share(launches: pd.DataFrame, ids: Ids | pd.Index) -> float:
    weights = launches["duration_ns"] if launches["duration_ns"].sum() > 0 else launches["invocations"]
    return float(weights[launches["launch"].isin(ids)].sum() / weights.sum())
