"""What a trace or a summary of one holds, in the figures by which another export of its run can be recognised."""

import re
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from kernelscope.model import problems, schema
from kernelscope.model.assemble import Report

PARTS = (schema.LAUNCHES, schema.TRANSFERS, schema.HOST_CALLS, schema.HOST_RANGES)
"""A file may hold any of these. Each counts once for a run."""
GPU_PARTS = {schema.LAUNCHES.name, schema.TRANSFERS.name}

# nsys stats names its files after the trace, the report and the report's options.
_STATS_REPORT = re.compile(
    r"_(?:(?:cuda|nvtx)_[a-z_]*(?:sum|trace)|(?:gpu|cudaapi|nvtx|kernexec)[a-z]*(?:sum|trace)).*"
)
_ENDINGS = re.compile(r"(?:\.(?:nsys-rep|qdrep|sqlite|csv|tsv|txt|json|gz|zst|xz|bz2))+$", re.IGNORECASE)
_TELLING_ROWS = 3


class Total(NamedTuple):
    invocations: int
    duration_ns: float | None
    span_ns: int | None
    """From the first start to the last. A summary has none."""


class TraceFile:
    def __init__(self, report: Report, named_by_user: bool) -> None:
        self.report, self.named_by_user = report, named_by_user
        path = PurePath(report.info["path"])
        name = _ENDINGS.sub("", path.name)
        self.folder, self.stem = path.parent, _STATS_REPORT.sub("", name)
        self.named_by_nsys = self.stem != name
        self.format = str(report.info["format"])
        self.is_printed = self.format in ("nsys-csv", "nsys-text")
        self.counts_by_range = any(warning.problem is problems.ONCE_PER_RANGE for warning in report.warnings)
        """Whether a kernel is listed again for each range around it."""

    @cached_property
    def parts(self) -> set[str]:
        return {table.name for table in PARTS if len(self.report[table])}

    @cached_property
    def totals(self) -> dict[str, Total]:
        """Of the parts that every export lists in full. The summaries of nsys leave out graphs and some ranges."""
        tables = {table.name: self.report[table] for table in (schema.TRANSFERS, schema.HOST_CALLS)}
        launches = self.report[schema.LAUNCHES]
        is_kernel = launches["kind"] == "kernel" if "kind" in launches else pd.Series(True, launches.index)
        times = launches.filter(["start_ns", "duration_ns", "invocations"])
        tables.update({schema.LAUNCHES.name: times[is_kernel], "graphs": times[~is_kernel]})
        if "projected_ns" in (ranges := self.report[schema.HOST_RANGES]) and ranges["projected_ns"].count():
            tables["projected_ranges"] = ranges
        return {name: _total(rows) for name, rows in tables.items() if len(rows)}

    def has_the_rows_of(self, other: "TraceFile") -> bool:
        """Whether more durations agree than could by chance."""
        own, theirs = (
            [sorted(file.report[part]["duration_ns"].dropna()) for part in PARTS if part.name in file.parts]
            for file in (self, other)
        )
        return own == theirs and sum(map(len, own)) >= _TELLING_ROWS

    @cached_property
    def is_timeline(self) -> bool:
        return any(total.span_ns is not None for name, total in self.totals.items() if name in {*GPU_PARTS, "graphs"})

    @cached_property
    def fullness(self) -> tuple[int, ...]:
        """Greater for the file that says more."""
        launches = self.report[schema.LAUNCHES]
        has_shapes = "grid_x" in launches and bool(launches["grid_x"].count())
        facts = (self.is_timeline, not self.is_printed, len(launches) > 0, not self.counts_by_range, len(self.parts))
        # With the database before the report that it came from, a run has one name whether or not nsys is installed.
        return *facts, has_shapes, self.format == "nsys-sqlite"


def _total(rows: pd.DataFrame) -> Total:
    starts = rows["start_ns"].dropna() if "start_ns" in rows else ()
    return Total(
        int(rows["invocations"].sum()) if "invocations" in rows else len(rows),
        float(rows["duration_ns"].sum()) if rows["duration_ns"].count() else None,
        int(max(starts.max() - starts.min(), 0)) if isinstance(starts, pd.Series) and len(starts) else None,
    )
