"""Everything that ran on each GPU of a trace, whatever filter the profile is under."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, wraps

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from kernelscope.analysis.timeline.intervals import Integers, Intervals
from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import once_per_record

ABSENT = -1
"""Stands for a missing id or position in an array of integers."""


class Kind(IntEnum):
    """An instant counts as the first of these that ran in it."""

    COMPUTE = 0
    COMMUNICATION = 1
    TRANSFER = 2


def integers(column: pd.Series) -> Integers:
    return column.to_numpy(np.int64, na_value=ABSENT)


def texts_at(column: pd.Series, positions: Integers) -> ExtensionArray:
    codes, texts = pd.factorize(column)
    return pd.array(list(texts), dtype=TEXT).take(np.r_[codes, ABSENT][positions], allow_fill=True)


def timed(events: pd.DataFrame) -> pd.DataFrame:
    """The rows that say when they ran, with `start` and `end` as plain integers."""
    known = (events["start_ns"].notna() & events["duration_ns"].notna()).to_numpy()
    events = events if known.all() else events[known]
    start = integers(events["start_ns"])
    return events.assign(start=start, end=start + np.rint(events["duration_ns"].to_numpy()).astype(np.int64))


@dataclass(frozen=True, eq=False)
class DeviceWork:
    report: str
    device: int
    rows: pd.DataFrame
    """Launches and transfers by their start. `launch` is an id, and `transfer` a position in that table."""
    host_calls: pd.DataFrame
    """The report's `timed` calls."""
    tables: Mapping[str, pd.DataFrame]
    """Of all that was loaded."""
    derived: dict[object, pd.DataFrame] = field(default_factory=dict)
    _of_calls: dict[str, Integers] = field(default_factory=dict)

    def __getitem__(self, column: str) -> Integers:
        return self.rows[column].to_numpy()

    def __len__(self) -> int:
        return len(self.rows)

    def active(self, *kinds: Kind) -> Intervals:
        chosen = np.isin(self["kind"], kinds)
        return Intervals.union(self["start"][chosen], self["end"][chosen])

    @property
    def by_pytorch(self) -> bool:
        reports = self.tables[schema.REPORTS.name]
        return bool(((reports["report"] == self.report) & (reports["tool"] == "pytorch")).any())

    @cached_property
    def span(self) -> Intervals:
        return Intervals(self["start"][:1], self["end"].max(keepdims=True))

    @cached_property
    def layers(self) -> list[Intervals]:
        """When it computed; when it computed or communicated; and when it did anything."""
        return [self.active(*list(Kind)[: kind + 1]) for kind in Kind]

    @cached_property
    def call(self) -> Integers:
        """For each row, the position in `host_calls` of the call that asked for it."""
        found = np.full(len(self), ABSENT)
        processes, correlations = integers(self.host_calls["process"]), integers(self.host_calls["correlation"])
        distinct = pd.unique(processes)
        for process in distinct:
            calls = np.flatnonzero((processes == process) & (correlations != ABSENT))
            calls = calls[~pd.Index(correlations[calls]).duplicated()]
            own = (self["process"] == process) | (len(distinct) == 1 and (self["process"] == ABSENT))
            found[own] = np.r_[calls, ABSENT][pd.Index(correlations[calls]).get_indexer(self["correlation"][own])]
        return found

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """The `timed` launches of which an export kept only the times."""
        rows = self.tables[schema.LEFT_OUT.name]
        here = (rows["report"] == self.report).to_numpy() & np.isin(integers(rows["device"]), [self.device, ABSENT])
        return timed(rows[here])

    @cached_property
    def host_ranges(self) -> pd.DataFrame:
        """The report's `timed` ranges, by their start."""
        ranges = self.tables[schema.HOST_RANGES.name]
        return timed(ranges[ranges["report"] == self.report]).sort_values("start", kind="stable", ignore_index=True)

    def of_call(self, column: str) -> Integers:
        """For each row, a column of the call that asked for it."""
        if column not in self._of_calls:
            self._of_calls[column] = np.r_[integers(self.host_calls[column]), ABSENT][self.call]
        return self._of_calls[column]


def once_per_device(derive: Callable[[DeviceWork], pd.DataFrame]) -> Callable[[DeviceWork], pd.DataFrame]:
    """Every selection shares the table, so it must not be edited."""

    @wraps(derive)
    def derived(work: DeviceWork) -> pd.DataFrame:
        if derive not in work.derived:
            work.derived[derive] = derive(work)
        return work.derived[derive]

    return derived


@once_per_record
def device_work(tables: Mapping[str, pd.DataFrame]) -> list[DeviceWork]:
    """In the order of the reports, and within each by device."""
    ids = ["device", "stream", "process", "correlation"]
    shared = ["report", "start_ns", "duration_ns", *ids]
    launches = timed(tables[schema.LAUNCHES.name][[*shared, "launch", "category"]])
    transfers = timed(tables[schema.TRANSFERS.name][shared].reset_index(drop=True))
    reports = pd.Index(tables[schema.REPORTS.name]["report"])

    def plain(events: pd.DataFrame, **columns: object) -> pd.DataFrame:
        codes, names = pd.factorize(events["report"])
        numbers = {name: integers(events[name]) for name in ["start", "end", *ids]}
        return pd.DataFrame({"report": reports.get_indexer(names)[codes], **numbers, **columns})

    communicates = (launches["category"] == "communication").to_numpy(bool, na_value=False)
    kinds = np.where(communicates, Kind.COMMUNICATION, Kind.COMPUTE)
    parts = [
        plain(launches, kind=kinds, launch=launches["launch"].to_numpy(), transfer=ABSENT),
        plain(transfers, kind=int(Kind.TRANSFER), launch=ABSENT, transfer=transfers.index.to_numpy()),
    ]
    calls = timed(tables[schema.HOST_CALLS.name])
    found = []
    for position, work in pd.concat(parts, ignore_index=True).astype("int64").groupby("report"):
        report = reports.tolist()[int(str(position))]
        own_calls = calls[calls["report"] == report].reset_index(drop=True)
        for device, rows in work.groupby(_devices(work["device"])):
            rows = rows.drop(columns=["report", "device"]).sort_values("start", kind="stable", ignore_index=True)
            found.append(DeviceWork(report, int(str(device)), rows, own_calls, tables))
    return found


def _devices(stated: pd.Series) -> pd.Series:
    """Work that names no device ran on the report's only one, if it has only one."""
    named = stated[stated != ABSENT].unique()
    return stated.replace(ABSENT, named[0]) if len(named) == 1 else stated
