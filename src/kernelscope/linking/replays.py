"""Finds for each traced launch the launch in which ncu replayed it, where that is certain.

A trace and a report ran the same sequence as far as one kernel at one shape goes if both hold it equally often. Then
the nth of one is the nth of the other.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.model import schema
from kernelscope.model.assemble import Report, first_launch_ids
from kernelscope.model.metric_store import Ids
from kernelscope.model.names import canonical_name

_UNCERTAIN = np.array([], np.int64)


def link_replays(reports: Sequence[Report]) -> list[Report]:
    """The reports, with the `replay` column filled in the launches of traces."""
    linked = list(reports)
    firsts = first_launch_ids(reports)
    for traces, counters in _recorded_together(reports):
        replays: dict[Any, Ids] = {}
        for at in counters:
            for key, positions in _sequences(reports[at]).items():
                replays[key] = _UNCERTAIN if key in replays else firsts[at] + positions
        for at in traces:
            launches = reports[at][schema.LAUNCHES]
            ids = np.full(len(launches), -1)
            for key, positions in _sequences(reports[at]).items():
                if len(replays.get(key, _UNCERTAIN)) == len(positions) > 0:
                    ids[positions] = replays[key]
            linked[at] = reports[at].but(launches=launches.assign(replay=pd.arrays.IntegerArray(ids, ids < 0)))
    return linked


def _recorded_together(reports: Sequence[Report]) -> Iterator[tuple[list[int], list[int]]]:
    """Positions of traces and of ncu's reports. A folder that holds both is a run; all other files are one more."""
    folders: dict[PurePath, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for at, report in enumerate(reports):
        launches = report[schema.LAUNCHES]
        is_ncu = report.info.get("tool") == "ncu"
        if len(launches) and (is_ncu or ("start_ns" in launches and launches["start_ns"].notna().any())):
            folders[PurePath(str(report.info.get("path"))).parent][is_ncu].append(at)
    yield from filter(all, folders.values())
    traces, counters = ([at for run in folders.values() if not all(run) for at in run[side]] for side in (0, 1))
    if traces and counters:
        yield traces, counters


def _sequences(report: Report) -> dict[Any, Ids]:
    """By kernel and shape, the launches' positions in the order of their calls. None where that order is unknown."""
    launches = schema.LAUNCHES.conform(report[schema.LAUNCHES]).dropna(subset=["kernel", *schema.DIMENSION_COLUMNS])
    # A trace lists launches as they ran, which across streams is not as they were called and replayed.
    if launches["correlation"].notna().all():
        launches = launches.sort_values("correlation", kind="stable")
        unordered = ["process", "device"]
    else:
        unordered = ["process", "device", *([] if report.info.get("tool") == "ncu" else ["stream"])]
    names = launches["kernel"].map({kernel: canonical_name(kernel) for kernel in launches["kernel"].unique()})
    return {
        key: group.index.to_numpy()
        if (group["invocations"] == 1).all() and (group[unordered].nunique() <= 1).all()
        else _UNCERTAIN
        for key, group in launches[["invocations", *unordered]].groupby(
            [names, *(launches[name] for name in schema.DIMENSION_COLUMNS)], sort=False
        )
    }
