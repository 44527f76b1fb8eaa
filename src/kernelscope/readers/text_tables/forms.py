"""Tells the profilers' tables apart by their columns."""

import re
from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from kernelscope.readers.text_tables.cell_table import CellTable, column_key

KERNEL_NAME = ("kernelname", "originaldemangledname", "name", "kernel", "demangledname", "functionname", "mangledname")


class Form(Enum):
    NCU_LONG = "ncu", auto()
    """A row per metric: the details page, and summaries."""
    NCU_WIDE = "ncu", auto()
    """A column per metric: the raw page, and the desktop tool's exports."""
    NCU_SOURCE = "ncu", auto()
    NCU_SESSION = "ncu", auto()
    NSYS_TRACE = "nsys", auto()
    NSYS_KERNELS = "nsys", auto()
    NSYS_NVTX_KERNELS = "nsys", auto()
    NSYS_TRANSFERS = "nsys", auto()
    NSYS_CALLS = "nsys", auto()
    NSYS_CALL_TRACE = "nsys", auto()
    NSYS_PROJECTED_RANGES = "nsys", auto()
    NSYS_OTHER = "nsys", auto()
    NVPROF_SUMMARY = "nvprof", auto()
    NVPROF_TRACE = "nvprof", auto()
    NVPROF_METRICS = "nvprof", auto()
    NVPROF_METRIC_TRACE = "nvprof", auto()
    NVPROF_UNIFIED_MEMORY = "nvprof", auto()

    @property
    def tool(self) -> str:
        return self.value[0]


class RecognisedTable(NamedTuple):
    form: Form
    table: CellTable


_METRIC_NAME = re.compile(r"[a-z\d]__\w+\.[a-z]|^(?:launch|device)__\w", re.IGNORECASE)
_NUMBER = re.compile(r"\s*[\d.,]+\s*")
# A form, then what its header holds: one key of each word, where | parts the choices. The first match counts.
_NAMED = "|".join(KERNEL_NAME)
_SIGNATURES = [
    (Form.NVPROF_METRICS, "kernel invocations metricname|eventname avg"),
    (Form.NCU_LONG, f"metricname metricvalue|average {_NAMED}"),
    (Form.NCU_SOURCE, "source address|lineno"),
    (Form.NCU_SESSION, "launchattribute|sessionattribute value"),
    (Form.NVPROF_SUMMARY, "time% time calls name"),
    (Form.NVPROF_TRACE, "start duration gridx name"),
    (Form.NVPROF_METRIC_TRACE, "device context stream kernel"),
    (Form.NVPROF_UNIFIED_MEMORY, "count avgsize totalsize"),
    (Form.NSYS_TRACE, "start duration grdx name"),
    (Form.NSYS_TRACE, "kernelstart kerneldur kernelname"),
    (Form.NSYS_NVTX_KERNELS, "nvtxrange kerninst totaltime kernelname"),
    (Form.NSYS_OTHER, "totaltime instances source name"),
    (Form.NSYS_KERNELS, "totaltime|time instances name|kernelname"),
    (Form.NSYS_KERNELS, "totaltime instances category operation"),
    (Form.NSYS_KERNELS, "count kavg kernelname"),
    (Form.NSYS_TRANSFERS, "totaltime|time|total count|operations operation|name avg|average min|minimum"),
    (Form.NSYS_CALLS, "totaltime numcalls|calls name"),
    (Form.NSYS_CALL_TRACE, "start duration name corrid tid"),
    (Form.NSYS_PROJECTED_RANGES, "totalprojtime rangeinstances|instances range"),
    (Form.NSYS_OTHER, "totaltime|totalprojtime numcalls|calls|instances|rangeinstances name|range"),
    (Form.NSYS_OTHER, "start|projectedstart duration|projectedduration name corrid|rangeid|tid"),
    (Form.NCU_WIDE, "id functionname|demangledname duration|resulttype|gputimedurationsum"),
    (Form.NCU_WIDE, f"id processid {_NAMED} hostname"),
]
_REQUIRED = [(form, [set(word.split("|")) for word in signature.split()]) for form, signature in _SIGNATURES]
# Columns that give a profiler's table away, then the title and key of one that it cannot do without.
_NEAR_MISSES = [
    ({"processid", "hostname"}, "Kernel Name", "kernelname"),
    ({"metricname", "metricvalue"}, "Kernel Name", "kernelname"),
    ({"metricunit", "sectionname"}, "Metric Name", "metricname"),
    ({"metricunit", "metricname"}, "Metric Value", "metricvalue"),
    ({"totaltime", "instances", "stddev"}, "Name", "name"),
    ({"instances", "stddev", "name"}, "Total Time", "totaltime"),
    ({"corrid", "grdx"}, "Name", "name"),
    ({"corrid", "grdx"}, "Duration", "duration"),
]


def form_of(titles: list[str]) -> Form | None:
    # A row of data can hold a kernel called `kernel` and a metric's name, but it also holds a number.
    if any(_NUMBER.fullmatch(title) for title in titles):
        return None
    present = {column_key(title) for title in titles}
    if any(map(_METRIC_NAME.search, titles)) and not present.isdisjoint(KERNEL_NAME):
        return Form.NCU_WIDE
    return next((form for form, words in _REQUIRED if all(not present.isdisjoint(word) for word in words)), None)


def missing_column(keys: Collection[str]) -> str | None:
    """For a header of no form that is clearly a profiler's: the title that it lacks."""
    lacking = (title for signs, title, key in _NEAR_MISSES if signs.issubset(keys) and key not in keys)
    return next(lacking, None)
