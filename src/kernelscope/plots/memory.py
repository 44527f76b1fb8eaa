"""The memory diagram as a HoloViews chart."""

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import HoverTool

from kernelscope.plots import style
from kernelscope.plots.memory_layout import Arrow, Box, memory_layout

_TEXT = {"backend": "bokeh", "text_color": style.ANNOTATION_COLOUR, "text_font_size": "11px"}
_HEAD_ROOM = 2.2


def memory_diagram(table: pd.DataFrame, *, height: int = 520) -> hv.Overlay:
    """All the rows of a `memory` table in one diagram. Filter the table, or the profile, to draw fewer launches."""
    layout = memory_layout(table)
    return hv.Overlay(_layers(_boxes(layout["boxes"]), _arrows(layout["arrows"]))).opts(
        **style.chart_options(height),
        title=layout["title"],
        fontsize={"title": "9pt"},
        xlim=(0, 100),
        ylim=(-1, 101),
        xaxis=None,
        yaxis=None,
        show_frame=False,
        show_legend=False,
        toolbar=None,
    )


def _layers(boxes: pd.DataFrame, arrows: pd.DataFrame) -> list[hv.Element]:
    """Few, and with few columns, since HoloViews takes its time over each."""
    captions = ["text_x", "text_y", "text", "align"]
    texts = pd.concat([boxes[captions], arrows[captions]], ignore_index=True)
    return [
        hv.Rectangles(boxes, ["left", "bottom", "right", "top"], ["colour", "tips"]).opts(
            backend="bokeh", color="colour", line_color="colour", fill_alpha=0.12, line_width=2, tools=[_hover()]
        ),
        hv.Labels(boxes, ["text_x", "name_y"], ["name", "colour"]).opts(
            backend="bokeh", text_color="colour", text_font_size="13px", text_font_style="bold"
        ),
        hv.Segments(arrows, ["x", "y0", "x1", "y1"], ["colour", "width", "tips"]).opts(
            backend="bokeh", color="colour", line_width="width", tools=[_hover()]
        ),
        hv.Points(arrows, ["x", "y1"], ["colour", "head", "marker"]).opts(
            backend="bokeh", color="colour", size="head", marker="marker"
        ),
        hv.Labels(texts, captions[:2], captions[2:]).opts(text_align="align", **_TEXT),
    ]


def _boxes(boxes: list[Box]) -> pd.DataFrame:
    rows = pd.DataFrame(boxes)
    return rows.assign(
        text_x=(rows["left"] + rows["right"]) / 2,
        name_y=rows["top"] - 3,
        text_y=(rows["bottom"] + rows["top"]) / 2 - 2,
        align="center",
    )


def _arrows(arrows: list[Arrow]) -> pd.DataFrame:
    rows = pd.DataFrame(arrows)
    reads = rows["reads"]
    return rows.assign(
        x1=rows["x"],
        y0=np.where(reads, rows["bottom"], rows["top"]),
        y1=np.where(reads, rows["top"] - _HEAD_ROOM, rows["bottom"] + _HEAD_ROOM),
        marker=np.where(reads, "triangle", "inverted_triangle"),
        text_x=rows["x"] + np.where(reads, -2, 2),
        text_y=(rows["bottom"] + rows["top"]) / 2,
        align=np.where(reads, "right", "left"),
    )


def _hover() -> HoverTool:
    tips = "<div style='white-space: pre-line'>@tips</div>"
    return HoverTool(tooltips=tips, point_policy="follow_mouse", line_policy="interp")
