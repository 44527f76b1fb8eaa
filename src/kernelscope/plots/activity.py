"""A launch's activity over its own duration, with its ramp and tail shaded."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from kernelscope.catalog.quantities import format_quantity
from kernelscope.plots import style
from kernelscope.plots.activity_layout import Line, activity_layout
from kernelscope.plots.ranked_bars import LEGEND_OPTIONS, hover_tips

_TOP = 103
_UNITS = {"s": 1e9, "ms": 1e6, "µs": 1e3}


def activity_chart(table: pd.DataFrame, *, height: int = 320) -> hv.core.Dimensioned:
    """Of an `activity`. Units that did nothing are left out."""
    layout = activity_layout(table)
    unit = next((unit for unit, size in _UNITS.items() if layout["duration_ns"] >= size), "µs")
    spans = [(start / _UNITS[unit], 0, end / _UNITS[unit], _TOP) for start, end in layout["shaded"]]
    shading = hv.Rectangles(spans, ["time", "percent", "x1", "y1"]).opts(
        backend="bokeh", color=layout["shade"], fill_alpha=0.1, line_alpha=0
    )
    return hv.Overlay([shading, *(_curve(line, _UNITS[unit]) for line in layout["lines"])]).opts(
        **style.chart_options(height, toolbar=None, shared_axes=False, title=""),
        **{**LEGEND_OPTIONS, "legend_cols": 4},
        xlim=(0, layout["duration_ns"] / _UNITS[unit]),
        ylim=(0, _TOP),
        xlabel=f"Time since the launch began ({unit})",
        ylabel="% of peak",
        hooks=[_clear_background],
    )


def _curve(line: Line, unit_ns: float) -> hv.Curve:
    at = [format_quantity(time, "ns") for time in line["times_ns"]]
    points = pd.DataFrame({"time": np.divide(line["times_ns"], unit_ns), "percent": line["percents"], "at": at})
    return hv.Curve(points, "time", ["percent", "at"], label=line["name"]).opts(
        backend="bokeh",
        color=line["colour"],
        line_width=line["width"],
        tools=[hover_tips({"At": "at", f"{line['name']}, % of peak": "percent"})],
    )


def _clear_background(plot: Any, _: object) -> None:
    plot.state.background_fill_alpha = plot.state.border_fill_alpha = plot.state.outline_line_alpha = 0
