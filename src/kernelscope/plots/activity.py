"""A launch's activity over its own duration, with its ramp and tail shaded."""

from collections.abc import Callable, Mapping
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from kernelscope.analysis.activity import SMS_ACTIVE, edges
from kernelscope.catalog.quantities import format_quantity
from kernelscope.plots import style
from kernelscope.plots.ranked_bars import LEGEND_OPTIONS, hover_tips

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
_TOP = 103
_UNITS = {"s": 1e9, "ms": 1e6, "µs": 1e3}


def activity_chart(table: pd.DataFrame, *, height: int = 320) -> hv.core.Dimensioned:
    """Of an `activity`. Units that did nothing are left out."""
    if table.empty:
        raise style.NothingToDrawError.of(table, "There are no samples to show.")
    if not shows_activity(table):
        raise style.NothingToDrawError("No sample shows any activity.")
    return overlaid_activity({0: table}, height=height)


def shows_activity(table: pd.DataFrame) -> bool:
    return bool(table["percent"].max() >= _LEAST_PERCENT)


def overlaid_activity(tables: Mapping[int, pd.DataFrame], *, height: int = 320) -> hv.core.Dimensioned:
    """By launch. Every glyph has its `launch`, whose first rectangle is clear and spans its duration."""
    tables = {launch: table for launch, table in tables.items() if shows_activity(table)}
    durations = [table["end_ns"].max() for table in tables.values()]
    unit = next((unit for unit, size in _UNITS.items() if min(durations) >= size), "µs")
    spans = pd.DataFrame(
        [
            (start / _UNITS[unit], 0, end / _UNITS[unit], _TOP, launch, 0.1 * bool(position))
            for (launch, table), duration in zip(tables.items(), durations, strict=True)
            for position, (start, end) in enumerate([(0, duration), *_shaded(table, duration)])
        ],
        columns=["time", "percent", "x1", "y1", "launch", "alpha"],
    )
    shading = hv.Rectangles(spans, ["time", "percent", "x1", "y1"], ["alpha"]).opts(
        backend="bokeh", color=style.VERMILION, fill_alpha="alpha", line_alpha=0, hooks=[_with_launches(spans)]
    )
    layers: list[hv.Element] = [shading]
    for name, colour in _COLOURS.items():
        samples = {launch: table[table["series"] == name] for launch, table in tables.items()}
        points = [_points(own, _UNITS[unit]).assign(launch=at) for at, own in samples.items() if shows_activity(own)]
        layers += [_line(pd.concat(points, ignore_index=True), name, colour)] if points else []
    return hv.Overlay(layers).opts(
        **style.chart_options(height, toolbar=None, shared_axes=False, title=""),
        **{**LEGEND_OPTIONS, "legend_cols": 4},
        xlim=(0, max(durations) / _UNITS[unit]),
        ylim=(0, _TOP),
        xlabel=f"Time since the launch began ({unit})",
        ylabel="% of peak",
        hooks=[_clear_background],
    )


def _shaded(table: pd.DataFrame, duration: float) -> list[tuple[float, float]]:
    found = edges(table)
    spans = [(0, found.ramp_ns), (duration - found.tail_ns, duration)] if found else []
    return [(start, end) for start, end in spans if end > start]


def _points(samples: pd.DataFrame, unit_ns: float) -> pd.DataFrame:
    """Neighbours are averaged once there are more of them than a chart can show."""
    merged = samples.groupby(np.arange(len(samples)) // -(-len(samples) // _MOST_POINTS))
    middles, percent = (merged["start_ns"].min() + merged["end_ns"].max()) / 2, merged["percent"].mean().round(1)
    at = [format_quantity(middle, "ns") for middle in middles]
    return pd.DataFrame({"time": (middles / unit_ns).astype("float32"), "percent": percent, "at": at})


def _line(points: pd.DataFrame, name: str, colour: str) -> hv.Curve:
    return hv.Curve(points, "time", ["percent", "at"], label=name).opts(
        backend="bokeh",
        color=colour,
        line_width=3 if name == SMS_ACTIVE else 1.5,
        tools=[hover_tips({"At": "at", f"{name}, % of peak": "percent"})],
        hooks=[_with_launches(points)],
    )


def _with_launches(rows: pd.DataFrame) -> Callable[[Any, object], None]:
    return lambda plot, _: plot.handles["source"].data.update(launch=rows["launch"].to_numpy(np.int32))


def _clear_background(plot: Any, _: object) -> None:
    plot.state.background_fill_alpha = plot.state.border_fill_alpha = plot.state.outline_line_alpha = 0
