"""Writes small profiles in the profilers' text forms, and reads them back."""

import io
from dataclasses import dataclass, field

import kernelscope as ks

DURATION = "gpu__time_duration.sum"
CYCLES = "gpc__cycles_elapsed.max"
DRAM_BYTES = "dram__bytes_read.sum"
SM = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
SPEED_OF_LIGHT = "GPU Speed Of Light Throughput"
BY_NAME = "Command line profiler metrics"

IDENTITY = ["ID", "Process ID", "Process Name", "Host Name", "Kernel Name", "Context", "Stream"]
IDENTITY += ["Block Size", "Grid Size", "Device", "CC"]
METRIC = ["Section Name", "Metric Name", "Metric Unit", "Metric Value"]
RULE = ["Rule Name", "Rule Type", "Rule Description", "Estimated Speedup Type", "Estimated Speedup"]


@dataclass
class Launch:
    rows: list = field(default_factory=list)
    """(section, label, unit, value), as printed."""
    kernel: str = "scale(float *, int)"
    process: int = 410
    grid: str = "(64, 2, 1)"

    def cells(self, number):
        return [number, self.process, "app", "box", self.kernel, 1, 7, "(128, 1, 1)", self.grid, 0, "8.6"]


def timed(value, unit="us", *more, **facts):
    return Launch([(SPEED_OF_LIGHT, "Duration", unit, value), *more], **facts)


def quoted(rows):
    return "".join(",".join('"' + str(cell).replace('"', '""') + '"' for cell in row) + "\n" for row in rows)


def details_rows(*launches):
    return [IDENTITY + METRIC, *([*one.cells(at), *row] for at, one in enumerate(launches) for row in one.rows)]


def details(*launches):
    return quoted(details_rows(*launches))


def raw_rows(*launches):
    """The first launch gives the names and units."""
    _, names, units, _ = zip(*launches[0].rows, strict=True)
    values = ([*one.cells(at), *(row[3] for row in one.rows)] for at, one in enumerate(launches))
    return [[*IDENTITY, *names], [*[""] * len(IDENTITY), *units], *values]


def raw(*launches):
    return quoted(raw_rows(*launches))


def console(*launches, old=False):
    """Until 2022, the kernel's line had a date and no shape, and tables had no header."""
    lines = ["==PROF== Connected to process 410", "[410] app@box"]
    for one in launches:
        facts = ", 2020-Oct-30 17:41:27, Context 1, Stream 7"
        if not old:
            facts = f" {one.grid}x(128, 1, 1), Context 1, Stream 7, Device 0, CC 8.6"
        lines.append(f"  {one.kernel}{facts}")
        for section in dict.fromkeys(row[0] for row in one.rows):
            rule = f"    {'-' * 60} {'-' * 15} {'-' * 30}"
            header = [] if old else [f"    {'Metric Name':60} {'Metric Unit':>15} {'Metric Value':>30}", rule]
            rows = [f"    {name:60} {unit:>15} {value:>30}" for at, name, unit, value in one.rows if at == section]
            lines += [f"    Section: {section}", rule, *header, *rows, rule, ""]
    return "\n".join(lines) + "\n"


def read(content, **options):
    return ks.load(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def durations(profile):
    return profile.launches["duration_ns"].tolist()


def values(profile, launch=0):
    """A launch's numbers by metric."""
    rows = profile.metrics.query("launch == @launch").dropna(subset="value")
    return dict(zip(rows["metric"], rows["value"], strict=True))


def warned(profile):
    return "\n".join(profile.warnings["message"])


def cells(table, *columns):
    return table[list(columns)].to_numpy().tolist()
