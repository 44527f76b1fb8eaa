"""Limiters and flags as charts, and the one colour that each limiter has everywhere."""

import holoviews as hv
import numpy as np
import pandas as pd

from kernelscope.analysis.advice.flags import SEVERITIES
from kernelscope.catalog.limiter_metrics import FLAG_METRICS, LIMITER_LABELS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.thresholds import THRESHOLDS
from kernelscope.plots.ranked_bars import (
    LEGEND_OPTIONS,
    group_key,
    hover_tips,
    literal_texts,
    longest_groups,
    ranked_options,
    row_labels,
    stacked_bars,
    with_full_names,
)
from kernelscope.plots.style import ANNOTATION_COLOUR, GREY, ORANGE, SKY, VERMILION, NothingToDrawError, chart_options

# Memory is blue to violet and the SM yellow to red, as for stall reasons. An idle GPU is pink or green.
LIMITER_COLOURS = {
    **dict.fromkeys(LIMITER_LABELS, "#A8A459"),
    "dram": "#0072B2",
    "l2": "#40359C",
    "l1": SKY,
    "shared_memory": "#B5DEF5",
    "memory": "#7F7FE8",
    "tensor_pipe": VERMILION,
    "fp64_pipe": "#7A4A12",
    "fma_pipe": ORANGE,
    "fp16_pipe": "#882255",
    "issue": "#F0E442",
    "sm": "#FBD9A0",
    "latency": "#CC79A7",
    "small_grid": "#009E73",
    "unknown": "#686868",
}
SEVERITY_COLOURS = dict(zip(SEVERITIES, (VERMILION, ORANGE, SKY), strict=True))

_BY_LABEL = {LIMITER_LABELS[limiter]: colour for limiter, colour in LIMITER_COLOURS.items()}
_SEVERITY_MARKERS = dict(zip(SEVERITIES, ("square", "triangle", "circle"), strict=True))
_FLAG_HEADINGS = ("DRAM", "SM", "Occupancy", "Divergence", "Coalescing", "Banks", "Local", "Waves")
_TIPS = {"Limiter": "part", "Evidence": "evidence", "Time": "time", "SM, DRAM": "percents", "Rule of thumb": "bound"}


def _described(table: pd.DataFrame) -> pd.DataFrame:
    percents = zip(table["sm_pct"].tolist(), table["dram_pct"].tolist(), strict=True)
    return table.assign(
        part=table["limiter"].map(LIMITER_LABELS),
        time=[format_quantity(duration, "ns") for duration in table["duration_ns"].tolist()],
        percents=[f"{format_quantity(sm, '%')}, {format_quantity(dram, '%')}" for sm, dram in percents],
    )


def limiter_bars(table: pd.DataFrame, *, top: int = 20, whole_ns: float | None = None) -> hv.core.Dimensioned:
    """The `top` longest rows of `bottlenecks`, as bars of their time in the colour of their limiter.

    `whole_ns` is the time of all launches, for rows that do not add up to it.
    """
    if (table["limiter"] == "unknown").all():
        raise NothingToDrawError.of(table, "There are no launches to show.")
    key = group_key(table)
    shown, left_out = longest_groups(table, top)
    timed = shown["duration_ns"].notna().any()
    length = 100 * shown["duration_ns"] / (whole_ns or table["duration_ns"].sum()) if timed else shown["busiest_pct"]
    rows = _described(shown).assign(row=range(len(shown)), length=length.fillna(0))
    return stacked_bars(
        rows,
        labels=row_labels(shown, key),
        notes=[f"{row.part} · {row.time}" for row in rows.itertuples()],
        colours=_BY_LABEL,
        keys=[key, "limiter"],
        tips=_TIPS,
        xlabel=("Share of kernel time (%)" if timed else "Busiest unit (% of peak)") + left_out,
    )


def placed_throughputs(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of `bottlenecks` that have a place on the map, with their throughput of `memory`."""
    placed = table.assign(memory=table["memory_pct"].fillna(table[["dram_pct", "l2_pct", "l1_pct"]].max(axis=1)))
    return placed.dropna(subset=["sm_pct", "memory"])


def throughput_map(table: pd.DataFrame, *, busy: float = THRESHOLDS["busy"].default) -> hv.core.Dimensioned:
    """Each row of `bottlenecks` by its SM and memory throughput, sized by time and coloured by limiter."""
    key = group_key(table)
    placed = placed_throughputs(table).sort_values("duration_ns", ascending=False)
    if placed.empty:
        raise NothingToDrawError.of(table, "There are no launches to show.")
    size = 6 + 22 * np.sqrt((placed["duration_ns"] / placed["duration_ns"].max()).fillna(0.1))
    placed, tips = with_full_names(placed, {key.capitalize(): "name", **_TIPS})
    dimensions = [key, "limiter", "size", *tips.values()]
    points = literal_texts(_described(placed).assign(size=size, name=row_labels(placed, key)), dimensions)
    layers = [
        hv.Points(group, ["sm_pct", "memory"], dimensions, label=LIMITER_LABELS[limiter]).opts(
            backend="bokeh", color=colour, size="size", fill_alpha=0.75, line_color=GREY, tools=[hover_tips(tips)]
        )
        for limiter, colour in LIMITER_COLOURS.items()
        if len(group := points[points["limiter"] == limiter])
    ]
    idle_corner = hv.Path([[(0, busy), (busy, busy), (busy, 0)]]).opts(
        backend="bokeh", color=ANNOTATION_COLOUR, line_dash="dashed", line_width=1
    )
    caption = hv.Text(busy - 1, 0, "No unit is busy", 8, "right", "bottom").opts(
        backend="bokeh", color=ANNOTATION_COLOUR
    )
    return hv.Overlay([*layers, idle_corner, caption]).opts(
        **chart_options(
            height=460,
            xlim=(-3, 104),
            ylim=(-4, 105),
            xlabel="SM throughput (% of peak)",
            ylabel="Busiest of DRAM, L2 and L1 (% of peak)",
            shared_axes=False,
            backend_opts={"plot.background_fill_alpha": 0, "plot.border_fill_alpha": 0},
            **LEGEND_OPTIONS,
        )
    )


def flag_grid(table: pd.DataFrame, *, top: int = 20) -> hv.core.Dimensioned:
    """The `top` longest groups in the result of `flags`, with a mark of its severity under each raised flag."""
    if table.empty:
        raise NothingToDrawError.of(table, "No flag is raised.")
    key = group_key(table)
    shown, left_out = longest_groups(table, top)
    tips = {"Flag": "label", "Severity": "severity", "Evidence": "evidence", "Try": "remedy"}
    marks, tips = with_full_names(table[table[key].isin(shown[key])], tips)
    dimensions = [key, "flag", *tips.values()]
    marks = marks.assign(
        column=pd.Index(list(FLAG_METRICS)).get_indexer(pd.Index(marks["flag"])),
        row=pd.Index(shown[key]).get_indexer(pd.Index(marks[key])),
    )
    layers = [
        hv.Points(literal_texts(group, dimensions), ["column", "row"], dimensions, label=str(severity)).opts(
            backend="bokeh", color=colour, marker=_SEVERITY_MARKERS[severity], size=13, tools=[hover_tips(tips)]
        )
        for severity, colour in SEVERITY_COLOURS.items()
        if len(group := marks[marks["severity"] == severity])
    ]
    options = ranked_options(row_labels(shown, key), notes=(), legend_entries=len(layers), extra_height=30)
    return hv.Overlay(layers).opts(
        **options,
        xlim=(-0.5, len(FLAG_METRICS) - 0.5),
        xticks=list(enumerate(_FLAG_HEADINGS)),
        xrotation=35,
        xlabel=f"Flag{left_out}",
        show_grid=True,
        gridstyle={"grid_line_color": GREY, "grid_line_alpha": 0.2},
    )
