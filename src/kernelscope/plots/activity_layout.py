"""A launch's activity as plain data, which `activity.py` draws with HoloViews and `static/activity.js` on a page."""

from typing import TypedDict

import numpy as np
import pandas as pd

from kernelscope.analysis.activity import SMS_ACTIVE, edges
from kernelscope.plots import style

_COLOURS = {
    SMS_ACTIVE: style.GREY,
    "Occupancy": style.PURPLE,
    "Issue slots": style.ORANGE,
    "SM throughput": style.VERMILION,
    "Tensor pipe": style.GREEN,
    "L1": style.SKY,
    "L2": "#7F5FD0",
    "DRAM": style.TEXT_BLUE,
}
_LEAST_PERCENT = 0.5
_MOST_POINTS = 300


class Line(TypedDict):
    name: str
    colour: str
    width: float
    times_ns: list[int]
    percents: list[float]


class ActivityLayout(TypedDict):
    duration_ns: float
    shaded: list[tuple[float, float]]
    """The ramp and the tail."""
    shade: str
    lines: list[Line]


def activity_layout(table: pd.DataFrame) -> ActivityLayout:
    """Of an `activity`. Units that did nothing are left out."""
    if table.empty:
        raise style.NothingToDrawError.of(table, "There are no samples to show.")
    active = {name: own for name, own in table.groupby("series") if own["percent"].max() >= _LEAST_PERCENT}
    if not active:
        raise style.NothingToDrawError("No sample shows any activity.")
    duration = float(table["end_ns"].max())
    lines = [_line(name, active[name]) for name in _COLOURS if name in active]
    return ActivityLayout(duration_ns=duration, shaded=_shaded(table, duration), shade=style.VERMILION, lines=lines)


def _shaded(table: pd.DataFrame, duration: float) -> list[tuple[float, float]]:
    found = edges(table)
    spans = [(0, found.ramp_ns), (duration - found.tail_ns, duration)] if found else []
    return [(start, end) for start, end in spans if end > start]


def _line(name: str, samples: pd.DataFrame) -> Line:
    """Neighbours are averaged once there are more of them than a chart can show."""
    firsts = np.arange(0, len(samples), -(-len(samples) // _MOST_POINTS))
    counts = np.diff(firsts, append=len(samples))
    starts, ends, percents = (samples[column].to_numpy() for column in ("start_ns", "end_ns", "percent"))
    return Line(
        name=name,
        colour=_COLOURS[name],
        width=3 if name == SMS_ACTIVE else 1.5,
        times_ns=((starts[firsts] + ends[firsts + counts - 1]) / 2).round().astype(np.int64).tolist(),
        percents=(np.add.reduceat(percents, firsts) / counts).round(1).tolist(),
    )
