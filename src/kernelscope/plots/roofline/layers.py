"""Points, lines and their labels, as layers that labels.js can find and lay out."""

from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import Arrow, ColumnDataSource, CustomJS, HoverTool, VeeHead  # type: ignore[attr-defined]

from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.plots.ranked_bars import shorten
from kernelscope.plots.style import ANNOTATION_COLOUR, literal

Hook = Callable[[Any, hv.Element], None]

_FONT, _FONT_SIZE = "helvetica, sans-serif", "11px"  # as the dashboard draws Bokeh's default font
_TEXT = {"text_font_size": _FONT_SIZE, "backend": "bokeh", "apply_ranges": False}
_LABEL_CANDIDATES = 200
_LONGEST_LABEL = 34
_CROWD = 300


def described(table: pd.DataFrame, by: str, longest_ns: float) -> pd.DataFrame:
    """`table`, longest first so that small points stay on top, with the `name`, `time` and `size` of each point."""
    table = table.sort_values("duration_ns", ascending=False, kind="stable")
    names = GROUPINGS[by].labels(table)
    if "short_name" in table and (table["short_name"] != names).any():
        table = table.assign(own_name=table["short_name"].map(literal))
    smallest, largest = (7, 30) if len(table) < _CROWD else (4, 20)
    return table.assign(
        name=names.map({name: literal(name) for name in names.unique()}),
        time=formatted(table["duration_ns"], "ns"),
        size=(smallest + (largest - smallest) * np.sqrt(table["duration_ns"] / longest_ns)).fillna(10),
    )


def formatted(values: pd.Series, unit: str) -> list[str]:
    return [format_quantity(value, unit) for value in values.tolist()]


def points(table: pd.DataFrame, axes: list[str], by: str, tips: Sequence[tuple[str, str]], **style: Any) -> hv.Points:
    """`tips` are (heading, column). A style whose value names a column takes its values from there."""
    named = [
        (GROUPINGS[by].label_title, "name"),
        ("Launch", by) if by == "launch" else ("Launches", "launches"),
    ]
    # This tooltip does not wrap, so it has the short name.
    named += [("Name", "own_name")] if "own_name" in table else []
    tips = [*named, ("Time", "time"), *tips]
    mapped = [value for value in style.values() if isinstance(value, str) and value in table]
    values = [
        name for name in dict.fromkeys([by, "size", *mapped, *(column for _, column in tips)]) if name not in axes
    ]
    hover = HoverTool(tooltips=[(heading, f"@{{{column}}}") for heading, column in tips], limit=3)
    defaults = {"fill_alpha": 0.7} if len(table) < _CROWD else {"fill_alpha": 0.25, "line_alpha": 0.25}
    return hv.Points(table[axes + values], axes, values).opts(
        backend="bokeh", size="size", tools=[hover], hooks=[_tagged("points")], **defaults | style
    )


def lines(table: pd.DataFrame, **style: Any) -> hv.Segments:
    """From the columns `x0`, `y0`, `x1`, `y1` and `colour`."""
    return hv.Segments(table, ["x0", "y0", "x1", "y1"], ["colour"]).opts(
        backend="bokeh", color="colour", show_legend=False, apply_ranges=False, hooks=[_tagged("lines")], **style
    )


def line_labels(table: pd.DataFrame) -> hv.Labels:
    """The `text` of each of these `lines`, written along it."""
    table = table.assign(
        x=np.sqrt(table["x0"] * table["x1"]), y=np.sqrt(table["y0"] * table["y1"]), alpha=1.0, angle=0.0
    )

    def follow_layout(plot: Any, _: hv.Element) -> None:
        _add_columns(plot, table, ["x0", "y0", "x1", "y1", "alpha", "angle"])
        plot.handles["glyph"].update(text_alpha="alpha", angle="angle")

    return hv.Labels(table, ["x", "y"], ["text", "colour"]).opts(
        text_color="colour", hooks=[_tagged("line labels"), follow_layout], **_TEXT
    )


def point_labels(table: pd.DataFrame, axes: list[str], by: str, *, log: bool) -> hv.Labels:
    """Names for the longest of these `described` points. This layer also starts the layout of all labels."""
    table = table.groupby("name", sort=False).head(3).head(_LABEL_CANDIDATES)
    x, y = (table[axis].astype(float) for axis in axes)
    table = table.assign(
        x=x,
        y=y,
        x0=x,
        y0=y,
        x1=x,
        y1=y,
        text=table["name"].map(lambda name: shorten(name, _LONGEST_LABEL)),
        alpha=0.0,
        leader_alpha=0.0,
    )

    def follow_layout(plot: Any, _: hv.Element) -> None:
        _add_columns(plot, table, ["x0", "y0", "x1", "y1", "size", "alpha", "leader_alpha", by])
        plot.handles["glyph"].text_alpha = "alpha"
        if "leaders" not in plot.handles:  # hooks run again whenever a chart is updated
            source = plot.handles["source"]
            plot.handles["leaders"] = plot.state.segment(
                "x0", "y0", "x1", "y1", source=source, line_color=ANNOTATION_COLOUR, line_alpha="leader_alpha"
            )
            _lay_out_on_change(plot.state, source, log)

    return hv.Labels(table[["x", "y", "text", by]], ["x", "y"], ["text", by]).opts(
        text_color=ANNOTATION_COLOUR, hooks=[_tagged("point labels"), follow_layout], **_TEXT
    )


def arrows(table: pd.DataFrame) -> hv.Segments:
    """From (`x0`, `y0`) to (`x1`, `y1`)."""
    table = table[["x0", "y0", "x1", "y1"]].assign(colour=ANNOTATION_COLOUR)

    def add_heads(plot: Any, _: hv.Element) -> None:
        if "heads" not in plot.handles:
            head = VeeHead(size=8, fill_color=ANNOTATION_COLOUR, line_color=ANNOTATION_COLOUR)
            source: ColumnDataSource = plot.handles["source"]
            ends = {"x_start": "x0", "y_start": "y0", "x_end": "x1", "y_end": "y1"}
            plot.handles["heads"] = Arrow(end=head, source=source, line_alpha=0, **ends)
            plot.state.add_layout(plot.handles["heads"])

    return lines(table, line_width=1.2).opts(backend="bokeh", hooks=[_tagged("lines"), add_heads])


def _tagged(tag: str) -> Hook:
    def hook(plot: Any, _: hv.Element) -> None:
        plot.handles["glyph_renderer"].tags = [tag]

    return hook


def _add_columns(plot: Any, table: pd.DataFrame, names: list[str]) -> None:
    plot.handles["source"].data.update({name: table[name].to_numpy(copy=True) for name in names})


def _lay_out_on_change(figure: Any, source: ColumnDataSource, log: bool) -> None:
    code = files(__package__).joinpath("labels.js").read_text(encoding="utf-8")
    layout = CustomJS(args={"plot": figure, "font": f"{_FONT_SIZE} {_FONT}", "log": log}, code=code, module=True)
    for model, attributes in (
        (figure, ("inner_width", "inner_height")),
        (figure.x_range, ("start", "end")),
        (figure.y_range, ("start", "end")),
        (source, ("data",)),
    ):
        for attribute in attributes:
            model.js_on_change(attribute, layout)
