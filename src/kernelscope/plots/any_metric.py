"""A histogram of any metric, and one metric against another."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import CustomJSTickFormatter

from kernelscope.catalog.needs import Needs
from kernelscope.catalog.quantities import format_quantity
from kernelscope.plots.ranked_bars import hover_tips, literal_texts, shorten, with_full_names
from kernelscope.plots.style import BLUE, NothingToDrawError, chart_options, literal

_LOG_SPAN = 100  # values further apart than this factor get a logarithmic axis
_AXIS_TITLE_LENGTH = 70
_TICKS = """
const names = time ? [" ns", " µs", " ms", " s"] : ["", "k", "M", "G", "T", "P"];
const step = Math.max(0, Math.min(names.length - 1, Math.floor(Math.log10(Math.abs(tick) || 1) / 3)));
return Number((tick / 1000 ** step).toPrecision(6)) + (tick ? names[step] : "");
"""


def histogram(bins: pd.DataFrame) -> hv.Element:
    """Draws the result of `analysis.any_metric.histogram`."""
    metric = bins.attrs["metrics"][0]
    if bins.empty:
        raise _no_numbers([metric])
    low, high = (_formatted(bins[edge], bins.attrs["units"][metric]) for edge in ("low", "high"))
    bars = bins.assign(base=0, count=bins["launches"], span=low + " to " + high)
    return hv.Rectangles(bars, ["low", "base", "high", "launches"], ["span", "count"]).opts(
        **_options(
            color=BLUE,
            line_color="white",
            line_width=0.5,
            tools=[hover_tips({"Values": "span", "Launches": "count"})],
            ylabel="Launches",
            ylim=(0, bins["launches"].max() * 1.05),
            **_axis("x", bins, metric),
        )
    )


def scatter(values: pd.DataFrame) -> hv.Element:
    """A point per launch: the first metric of `metric_by_launch` along x, and the last along y."""
    x, y = values.attrs["metrics"][0], values.attrs["metrics"][-1]
    units = values.attrs["units"]
    points = values[np.isfinite(values[x]) & np.isfinite(values[y])]
    if points.empty:
        raise _no_numbers([x, y])
    points = literal_texts(points, ["title", "region"]).assign(
        x=points[x], y=points[y], x_text=_formatted(points[x], units[x]), y_text=_formatted(points[y], units[y])
    )
    tips = {"Kernel": "title", "Launch": "launch", "Region": "region", "x": "x_text", "y": "y_text"}
    points, tips = with_full_names(points, tips)
    return hv.Points(points, ["x", "y"], list(tips.values())).opts(
        **_options(
            color=BLUE,
            size=8,
            alpha=0.7,
            tools=[hover_tips(tips)],
            logx=_spans_decades(points["x"]),
            logy=_spans_decades(points["y"]),
            **_axis("x", values, x),
            **_axis("y", values, y),
        )
    )


def _options(**options: Any) -> dict[str, Any]:
    return chart_options(shared_axes=False, show_grid=True, hooks=[_transparent], **options)


def _transparent(plot: Any, _: Any) -> None:
    plot.state.background_fill_alpha = plot.state.border_fill_alpha = 0
    plot.state.grid.grid_line_alpha = 0.4


def _axis(axis: str, table: pd.DataFrame, metric: str) -> dict[str, Any]:
    unit = table.attrs["units"][metric]
    title = shorten(table.attrs["labels"][metric], _AXIS_TITLE_LENGTH) + (
        f" ({unit})" if unit not in ("", "ns") else ""
    )
    formatter = CustomJSTickFormatter(args={"time": unit == "ns"}, code=_TICKS)
    return {f"{axis}label": literal(title), f"{axis}formatter": formatter}


def _formatted(values: pd.Series, unit: str) -> pd.Series:
    return values.map(lambda value: literal(format_quantity(value, unit)))


def _spans_decades(values: pd.Series) -> bool:
    return bool(values.min() > 0 and values.max() > _LOG_SPAN * values.min())


def _no_numbers(metrics: list[str]) -> NothingToDrawError:
    flags = " ".join(Needs(metrics=tuple(dict.fromkeys(metrics))).arguments)
    return NothingToDrawError(
        f"No launch has a number for {' and '.join(dict.fromkeys(metrics))}. Collect with: ncu {flags}"
    )
