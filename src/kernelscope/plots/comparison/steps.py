"""Each kernel's time across the steps of a tuning series."""

import holoviews as hv
import pandas as pd
from bokeh.models import CustomJSTickFormatter, HoverTool

from kernelscope.analysis.comparison import TuningSeries, display
from kernelscope.plots import style
from kernelscope.plots.comparison.attribution import transparent
from kernelscope.plots.ranked_bars import shorten

_TIME_TICKS = """
const step = Math.min(3, Math.max(0, Math.floor(Math.log10(tick) / 3 + 1e-9)))
return `${Number((tick / 1000 ** step).toPrecision(3))} ${["ns", "µs", "ms", "s"][step]}`
"""
_TIPS = [("Step", "@name"), ("Kernels", "@kernels"), ("Time", "@time"), ("Change", "@change")]
_LEVEL_LABELS = 4
# A side's colour means only that side.
_COLOURS = [*(colour for colour in style.PALETTE if colour not in style.SIDE_COLOURS.values()), "#7A4A12", "#7F7FE8"]


def series_chart(series: TuningSeries, *, top: int = 8) -> hv.core.Dimensioned:
    """A line for each of the `top` longest tracks, and for the total, on a logarithmic axis."""
    wide = series.wide().reset_index(drop=True)
    steps = series.steps
    if not (wide > 0).any(axis=None):
        raise style.NothingToDrawError("There are no durations to show.")
    layers = []
    if len(wide) > 1:
        total = steps.assign(kernels="all", change=steps["verdict"], time_ns=steps["duration_ns"])
        layers += _line(total, "Total", style.ANNOTATION_COLOUR, "dashed")
    for place, track in enumerate(wide.max(axis=1).nlargest(top).index):
        rows = series.kernels[series.kernels["track"] == track]
        rows = rows.assign(
            kernels=rows["short_names"].map(" + ".join),
            change=(rows["verdict"] + " " + rows["cause"]).str.strip(),
            time_ns=wide.iloc[track].to_numpy()[rows["step"]],
        )
        # The number keeps two labels apart that are the same once shortened.
        label = f"{place + 1}. {shorten(rows['title'].iloc[0], 32)}"
        layers += _line(rows, label, _COLOURS[place % len(_COLOURS)], "solid")
    ranges = [layer.range("time_ns") for layer in layers]
    low, high = min(low for low, _ in ranges) / 1.6, max(high for _, high in ranges) * 1.6
    return hv.Overlay(layers).opts(
        **style.chart_options(420),
        logy=True,
        xlim=(-0.3, len(steps) - 0.7),
        ylim=(low, high),
        xticks=[(step, style.literal(shorten(name, 24))) for step, name in enumerate(steps["name"])],
        yticks=[tick for power in range(13) for step in (1, 2, 5) if low <= (tick := step * 10**power) <= high],
        xrotation=0 if len(steps) <= _LEVEL_LABELS else 30,
        xlabel="",
        ylabel="Kernel time",
        yformatter=CustomJSTickFormatter(code=_TIME_TICKS),
        title="",
        toolbar=None,
        shared_axes=False,
        legend_position="right",
        legend_opts={"background_fill_alpha": 0, "border_line_alpha": 0},
        hooks=[transparent],
    )


def _line(rows: pd.DataFrame, label: str, colour: str, dash: str) -> list[hv.Element]:
    rows = rows[rows["time_ns"] > 0]
    if rows.empty:
        return []
    rows = rows.assign(
        time=rows["time_ns"].map(display.time_text),
        name=rows["name"].map(style.literal),
        kernels=rows["kernels"].map(style.literal),
    )
    label = style.literal(label)
    return [
        hv.Curve(rows, "step", "time_ns", label=label).opts(backend="bokeh", color=colour, line_dash=dash),
        hv.Scatter(rows, "step", ["time_ns", "name", "kernels", "time", "change"], label=label).opts(
            backend="bokeh", color=colour, size=8, tools=[HoverTool(tooltips=_TIPS)]
        ),
    ]
