"""Horizontal bars, one per ranked row, stacked from coloured parts, with a note on the right of each."""

from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import pandas as pd
from bokeh.models import FixedTicker, HoverTool, LinearAxis

from kernelscope.analysis.grouping import OUTSIDE_RANGES
from kernelscope.plots.style import chart_options, literal

_ROW_PIXELS = 26
_LEGEND_COLUMNS = 4
_LEGEND_ROW_PIXELS = 20
_LABEL_LENGTH = 40
_VISIBLE = 0.01  # of its bar, for a part to earn a place in the legend


def group_key(table: pd.DataFrame) -> str:
    """`launch`, `kernel` or `region`: results put what they are grouped by first."""
    return str(table.columns[0])


def row_labels(groups: pd.DataFrame, key: str) -> list[str]:
    if key == "region":
        return [shorten(region or OUTSIDE_RANGES) for region in groups["region"]]
    names = [shorten(name) for name in groups["short_name"]]
    return names if key == "kernel" else [f"{name} #{at}" for name, at in zip(names, groups["launch"], strict=True)]


def shorten(text: str, length: int = _LABEL_LENGTH) -> str:
    """Cuts from the middle, since names and paths differ most at their ends."""
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-(length // 2) :]}"


def stacked_bars(
    parts: pd.DataFrame,
    *,
    labels: Sequence[str],
    notes: Sequence[str],
    colours: Mapping[str, str],
    keys: Sequence[str],
    tips: Mapping[str, str],
    xlabel: str,
    xmax: float | None = None,
) -> hv.Overlay:
    """`parts` has a `row` (0 on top), a `part` (a key of `colours`, stacked in their order) and its `length`.

    `keys` are kept as value dimensions, and `tips` maps the headings of the hover tip to columns.
    """
    parts = parts.assign(order=parts["part"].map({part: at for at, part in enumerate(colours)}))
    parts = parts.sort_values(["row", "order"])
    lengths = parts.groupby("row")["length"]
    ends = lengths.cumsum()
    texts = [column for column in dict.fromkeys([*keys, *tips.values()]) if parts[column].dtype in ("str", object)]
    parts = parts.assign(
        x0=ends - parts["length"],
        x1=ends,
        y0=parts["row"] - 0.38,
        y1=parts["row"] + 0.38,
        **{column: parts[column].fillna("").map(literal) for column in texts},
    )
    in_legend = set(parts["part"][parts["length"] >= _VISIBLE * lengths.transform("sum")])
    dimensions = list(dict.fromkeys([*keys, "part", "length", *tips.values()]))
    bars = [
        hv.Rectangles(group, ["x0", "y0", "x1", "y1"], dimensions, label=part).opts(
            backend="bokeh", color=colours[part], line_color=None, show_legend=part in in_legend, tools=[_hover(tips)]
        )
        for part in colours
        if len(group := parts[parts["part"] == part])
    ]
    legend_rows = -(-len(in_legend) // _LEGEND_COLUMNS)
    return hv.Overlay(bars).opts(
        **chart_options(
            height=80 + _ROW_PIXELS * len(labels) + _LEGEND_ROW_PIXELS * legend_rows,
            xlim=(0, xmax or ends.max() or 1),
            ylim=(-0.6, len(labels) - 0.4),
            invert_yaxis=True,
            yticks=[(row, literal(label)) for row, label in enumerate(labels)],
            xlabel=xlabel,
            ylabel="",
            title="",
            toolbar=None,
            shared_axes=False,
            legend_position="bottom",
            legend_cols=_LEGEND_COLUMNS,
            legend_opts={"background_fill_alpha": 0, "border_line_alpha": 0, "padding": 0, "margin": 0},
            hooks=[lambda plot, _: _finish(plot.state, notes)],
        )
    )


def _hover(tips: Mapping[str, str]) -> HoverTool:
    rows = "".join(f"<div><b>{heading}:</b> @{{{column}}}</div>" for heading, column in tips.items())
    return HoverTool(tooltips=f"<div style='max-width: 26em; overflow-wrap: anywhere'>{rows}</div>")


def _finish(figure: Any, notes: Sequence[str]) -> None:
    figure.background_fill_alpha = figure.border_fill_alpha = figure.outline_line_alpha = 0
    if not figure.select(name="notes"):
        figure.add_layout(LinearAxis(name="notes"), "right")
    axis = figure.select_one({"name": "notes"})
    axis.ticker = FixedTicker(ticks=list(range(len(notes))))
    axis.major_label_overrides = {row: literal(note) for row, note in enumerate(notes)}
    figure.yaxis.axis_line_alpha = figure.yaxis.major_tick_line_alpha = 0
