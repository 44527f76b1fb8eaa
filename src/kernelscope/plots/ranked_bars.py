"""Charts with one ranked row per launch, kernel or line, named on the left and with a note on the right."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import holoviews as hv
import pandas as pd
from bokeh.models import FixedTicker, HoverTool, LinearAxis

from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.model.dtypes import TEXT
from kernelscope.plots.style import chart_options, literal

FULL_NAME_LENGTH = 240  # in a tooltip

_ROW_PIXELS = 26
_LEGEND_COLUMNS = 3
_LEGEND_ROW_PIXELS = 18
_LABEL_LENGTH = 34
_VISIBLE = 0.02  # of its bar, for a part to earn a place in the legend

LEGEND_OPTIONS: dict[str, Any] = {
    "legend_position": "bottom",
    "legend_cols": _LEGEND_COLUMNS,
    "legend_opts": {
        **{"background_fill_alpha": 0, "border_line_alpha": 0, "padding": 0, "margin": 2, "spacing": 4},
        **{"label_text_font_size": "11px", "label_height": 14, "glyph_height": 14, "glyph_width": 14},
        "location": "center",
    },
}


def group_key(table: pd.DataFrame) -> str:
    """The name of its grouping: results put what they are grouped by first."""
    return str(table.columns[0])


def longest_groups(table: pd.DataFrame, top: int) -> tuple[pd.DataFrame, str]:
    """A row of each of the `top` longest groups, and words for an axis label if others are left out."""
    groups = table.sort_values("duration_ns", ascending=False, kind="stable").drop_duplicates(group_key(table))
    return groups.head(top), f", {top} longest of {len(groups):,}" if len(groups) > top else ""


def row_labels(groups: pd.DataFrame, key: str) -> list[str]:
    """Groups that may share their label, as the launches of one kernel do, also get their key or a number."""
    grouping = GROUPINGS[key]
    labels = [shorten(label) for label in grouping.labels(groups).tolist()]
    if "kernel" not in grouping.details:
        texts = pd.Series(labels, dtype=TEXT)
        repeats = texts.groupby(texts).cumcount().tolist()
        return [f"{label} ({count + 1})" if count else label for label, count in zip(labels, repeats, strict=True)]
    return [f"{label} [{at}]" for label, at in zip(labels, groups[key], strict=True)]


def with_full_names(table: pd.DataFrame, tips: Mapping[str, str]) -> tuple[pd.DataFrame, dict[str, str]]:
    """Rows that are labelled with a kernel's title get its full name as their last tip."""
    if "kernel" not in table or "title" not in table:
        return table, dict(tips)
    names = {name: literal(shorten(name, FULL_NAME_LENGTH)) for name in table["kernel"].unique()}
    return table.assign(full_name=table["kernel"].map(names)), {**tips, "Full name": "full_name"}


def shorten(text: str, length: int = _LABEL_LENGTH) -> str:
    """Cuts from the middle, since names and paths differ most at their ends."""
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def literal_texts(table: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    texts = [column for column in columns if table[column].dtype in (TEXT, object)]
    return table.assign(**{column: table[column].fillna("").map(literal) for column in texts})


def hover_tips(tips: Mapping[str, str]) -> HoverTool:
    """`tips` maps headings to columns, whose values Bokeh escapes."""
    rows = "".join(f"<div><b>{heading}:</b> @{{{column}}}</div>" for heading, column in tips.items())
    return HoverTool(tooltips=f"<div style='max-width: 26em; overflow-wrap: anywhere'>{rows}</div>")


def stacked_bars(
    parts: pd.DataFrame,
    *,
    labels: Sequence[str],
    notes: Sequence[str],
    colours: Mapping[str, str],
    keys: Sequence[str],
    tips: Mapping[str, str],
    xlabel: str,
) -> hv.Overlay:
    """`parts` has a `row` (0 on top), a `part` (a key of `colours`, stacked in their order) and its `length`.

    `keys` are kept as value dimensions, so that a click can be traced to them.
    """
    parts, tips = with_full_names(parts, tips)
    dimensions = list(dict.fromkeys([*keys, "part", "length", *tips.values()]))
    parts = parts.assign(order=parts["part"].map({part: at for at, part in enumerate(colours)}))
    parts = literal_texts(parts.sort_values(["row", "order"]), dimensions)
    lengths = parts.groupby("row")["length"]
    ends = lengths.cumsum()
    parts = parts.assign(x0=ends - parts["length"], x1=ends, y0=parts["row"] - 0.38, y1=parts["row"] + 0.38)
    in_legend = set(parts["part"][parts["length"] >= _VISIBLE * lengths.transform("sum")])
    # A layer takes HoloViews some 40 ms to draw, so parts share one. The legend lists them as they first appear.
    ordered = parts.sort_values("order", kind="stable")
    bars = [
        hv.Rectangles(group, ["x0", "y0", "x1", "y1"], dimensions).opts(
            backend="bokeh",
            color="part",
            cmap=dict(colours),
            line_color=None,
            show_legend=bool(listed),
            tools=[hover_tips(tips)],
        )
        for listed, group in ordered.groupby(ordered["part"].isin(in_legend))
    ]
    options = ranked_options(labels, notes=notes, legend_entries=len(in_legend))
    return hv.Overlay(bars).opts(**options, xlim=(0, ends.max() or 1), xlabel=xlabel)


def ranked_options(
    labels: Sequence[str], *, notes: Sequence[str], legend_entries: int, extra_height: int = 0
) -> dict[str, Any]:
    legend_height = _LEGEND_ROW_PIXELS * -(-legend_entries // _LEGEND_COLUMNS)
    return chart_options(
        height=75 + _ROW_PIXELS * len(labels) + legend_height + extra_height,
        ylim=(-0.6, len(labels) - 0.4),
        invert_yaxis=True,
        yticks=[(row, literal(label)) for row, label in enumerate(labels)],
        ylabel="",
        title="",
        toolbar=None,
        shared_axes=False,
        hooks=[lambda plot, _: _finish(plot.state, notes)],
        **LEGEND_OPTIONS,
    )


def _finish(figure: Any, notes: Sequence[str]) -> None:
    figure.background_fill_alpha = figure.border_fill_alpha = figure.outline_line_alpha = 0
    if notes and not list(figure.select(name="notes")):
        overrides = {row: literal(note) for row, note in enumerate(notes)}
        axis = LinearAxis(name="notes")
        axis.update(ticker=FixedTicker(ticks=list(overrides)), major_label_overrides=overrides)
        figure.add_layout(axis, "right")
    figure.yaxis.axis_line_alpha = figure.yaxis.major_tick_line_alpha = 0
