"""The NVTX tree as an icicle chart."""

import holoviews as hv
import pandas as pd

from kernelscope.analysis.regions import TIME_NOTE
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP
from kernelscope.plots.bottlenecks import LIMITER_COLOURS
from kernelscope.plots.fitted_labels import fitted_labels
from kernelscope.plots.ranked_bars import LEGEND_OPTIONS, hover_tips, literal_texts
from kernelscope.plots.style import NothingToDrawError, chart_options, literal

_ROW_PIXELS = 30
_TOOLS = ["xpan", "xwheel_zoom", "reset"]
_TIPS = {"Region": "region", "Time": "time", "Self": "self_time", "Launches": "launches", "Limiter": "limiter_label"}


def icicle(table: pd.DataFrame) -> hv.core.Dimensioned:
    """A bar per row of `regions`, as wide as its time, under its parent and coloured by what limits most of it."""
    if not (table["duration_ns"] > 0).any():
        raise NothingToDrawError.of(table, "No launch has a duration.")
    bars, bands = _layout(table[table["duration_ns"] > 0])
    bars = literal_texts(bars, ["name", "region"])
    keys = list(dict.fromkeys(["region", "domain", *_TIPS.values()]))
    layers = [
        hv.Rectangles(group, ["x0", "y0", "x1", "y1"], keys, label=group["limiter_label"].iloc[0]).opts(
            backend="bokeh",
            color=LIMITER_COLOURS[str(limiter)],
            line_color="white",
            line_width=0.5,
            show_legend=True,
            default_tools=_TOOLS,
            tools=[hover_tips(_TIPS)],
        )
        for limiter, group in bars.groupby("limiter", sort=False)
    ]
    labels = fitted_labels(bars, bars["limiter"].map(LIMITER_COLOURS), _TOOLS)
    rows = bars["y1"].max()
    options = chart_options(
        height=int(_ROW_PIXELS * rows) + 90 + 18 * (len(layers) // 3),
        xlim=(0, bars["x1"].max()),
        ylim=(0, rows),
        invert_yaxis=True,
        yaxis="left" if len(bands) > 1 else None,
        yticks=bands,
        ylabel="",
        xlabel=f"% of kernel time. {TIME_NOTE}",
        title="",
        shared_axes=False,
        default_tools=_TOOLS,
        **LEGEND_OPTIONS,
    )
    return hv.Overlay([*layers, labels]).opts(**options)


def _layout(table: pd.DataFrame) -> tuple[pd.DataFrame, list[tuple[float, str]]]:
    """Adds each bar's corners. Every domain, and its start/end ranges, gets a band of rows of its own."""
    parts, bands, top = [], [], 0.0
    for _, band in table.groupby(["domain", "kind"], sort=False):
        free = {0: 0.0}  # where the next bar starts at each depth
        lefts = []
        for depth, share in zip(band["depth"], band["share"], strict=True):
            lefts.append(left := free[depth])
            free[depth], free[depth + 1] = left + 100 * share, left
        parts.append(band.assign(x0=lefts, y0=top + band["depth"]))
        domain, kind = band["domain"].iloc[0], band["kind"].iloc[0]
        name = ("default" if domain == DEFAULT_DOMAIN else domain) + ("" if kind == PUSH_POP else ", start/end")
        bands.append((top + 0.5, literal(name)))
        top += band["depth"].max() + 1.3
    bars = pd.concat(parts)
    limiter = bars["limiter"] if "limiter" in bars else pd.Series("unknown", bars.index)
    times = zip(bars["duration_ns"], bars["share"], strict=True)
    return bars.assign(
        x1=bars["x0"] + 100 * bars["share"],
        y1=bars["y0"] + 1,
        limiter=limiter,
        limiter_label=limiter.map(LIMITER_LABELS),
        time=[f"{format_quantity(time, 'ns')} ({format_quantity(share, 'share')})" for time, share in times],
        self_time=[format_quantity(time, "ns") for time in bars["self_ns"]],
    ), bands
