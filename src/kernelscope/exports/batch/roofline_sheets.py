"""Charts whose axes and roofs are drawn once, and then stamped with the points of one kernel after another."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator
from PIL import Image

from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.roofline_metrics import precision_label, rate_unit
from kernelscope.exports.batch.lettering import write

LEVELS: dict[str, tuple[str, str, Literal["-", "--", ":"]]] = {
    "dram": ("DRAM", "o", "-"),
    "l2": ("L2", "s", "--"),
    "l1": ("L1", "^", ":"),
}
"""level: (label, marker, line style)"""
NEUTRAL = "#0072B2"

_WIDTH, _HEIGHT, _DPI = 900, 580, 100
_CHART_BOX = (0.095, 0.095, 0.66, 0.745)
_INK, _FAINT_INK, _ROOF = "#14181E", "#56626E", "#7A828C"
_SCALAR_COLOURS = {"fp64": "#D55E00", "fp32": NEUTRAL, "fp16": "#009E73"}
_TENSOR_COLOURS = ("#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933", "#332288")
_SIDES = np.array([(1, 0), (0, -1), (-1, 0), (0, 1), (0.7, -0.7), (-0.7, -0.7), (0.7, 0.7), (-0.7, 0.7)])

Span = tuple[float, float]


class Mark(NamedTuple):
    x: float
    y: float
    colour: str
    level: str = "dram"
    area: float = 55
    opacity: float = 1
    label: str = ""


class Sheet:
    """An empty chart. Dress `axes` before the first `stamp`."""

    def __init__(self, width: int = _WIDTH) -> None:
        figure = Figure((width / _DPI, _HEIGHT / _DPI), _DPI)
        self._canvas = FigureCanvasAgg(figure)
        left, bottom, share, height = _CHART_BOX
        self.axes: Axes = figure.add_axes((left * _WIDTH / width, bottom, share * _WIDTH / width, height))
        self.axes.grid(color="#E6E9EC", zorder=0)
        self.axes.set_axisbelow(True)
        self.axes.spines[["top", "right"]].set_visible(False)
        self.axes.tick_params(labelsize=9)
        self._blank: object = None
        self._points = {
            level: self.axes.scatter(
                [], [], marker=marker, edgecolors="white", linewidths=0.6, animated=True, clip_on=False
            )
            for level, (_, marker, _) in LEVELS.items()
        }

    def stamp(self, marks: Sequence[Mark], title: str, notes: Sequence[str], key: Sequence[str] = ()) -> Image.Image:
        """The chart with these marks, under a title and up to two lines of notes. `key` is listed at its right."""
        if self._blank is None:
            self._canvas.draw()
            self._blank = self._canvas.copy_from_bbox(self.axes.figure.bbox)
        self._canvas.restore_region(self._blank)
        for level, points in reversed(self._points.items()):
            if chosen := [mark for mark in marks if mark.level == level]:
                points.set_offsets([(mark.x, mark.y) for mark in chosen])
                points.set_sizes([mark.area for mark in chosen])
                points.set_facecolor([(mark.colour, mark.opacity) for mark in chosen])
                self.axes.draw_artist(points)
        image = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        if key:
            self._label(image, marks)
        write(image, (20, 30), title, _INK, size=17, width=image.width - 40)
        for row, note in enumerate(notes):
            write(image, (20, 52 + 18 * row), note, _FAINT_INK, width=image.width - 40)
        left = self.axes.bbox.x1 + 22
        for row, line in enumerate(reversed(key)):
            write(image, (left, _HEIGHT - 56 - 18 * row), line, _INK, size=12, width=image.width - left - 10)
        return image

    def _label(self, image: Image.Image, marks: Sequence[Mark]) -> None:
        """Puts each label on the side of its mark with the most room."""
        taken = self.axes.transData.transform([(mark.x, mark.y) for mark in marks])
        for position, mark in enumerate(marks):
            if mark.label:
                spots = taken[position] + _SIDES * (8 + 0.7 * mark.area**0.5)
                others = np.delete(taken, position, axis=0)
                room = np.linalg.norm(spots[:, None] - others, axis=2).min(axis=1, initial=24)
                taken = np.vstack([taken, spots[room.argmax()]])
                write(image, (taken[-1, 0], _HEIGHT - taken[-1, 1]), mark.label, _INK, size=12, anchor="mm")


def precision_colours(precisions: Sequence[str]) -> dict[str, str]:
    tensors = sorted(set(precisions) - set(_SCALAR_COLOURS))
    return _SCALAR_COLOURS | {name: _TENSOR_COLOURS[at % len(_TENSOR_COLOURS)] for at, name in enumerate(tensors)}


def roofline_sheet(
    ceilings: pd.DataFrame, colours: dict[str, str], spans: tuple[Span, Span], levels: list[str], width: int = _WIDTH
) -> Sheet:
    """`colours` has the precisions to draw roofs for, and `levels` the memory levels."""
    sheet = Sheet(width)
    axes, (x_span, y_span) = sheet.axes, spans
    axes.set(xscale="log", yscale="log", xlim=x_span, ylim=y_span)
    axes.set(xlabel="Operations per byte", ylabel="Operations per second")
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{value:g}" if value < 1 else format_quantity(value))
    )
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: format_quantity(value, "OP/s").removesuffix("OP/s")))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_minor_locator(NullLocator())
    flats = ceilings[ceilings["precision"].isin(list(colours))].sort_values("ops_per_s", ascending=False)
    slopes = ceilings[ceilings["level"].isin(levels)].groupby("level")["bytes_per_s"].max()
    top = flats["ops_per_s"].max() if len(flats) else y_span[1]
    legend, gap = [], " " if width > _WIDTH else "\n"
    for roof in flats.to_dict("records"):
        peak, precision = roof["ops_per_s"], roof["precision"]
        label = f"{roof['ceiling']}{gap}{format_quantity(peak, rate_unit(precision))}"
        start = peak / slopes.max() if len(slopes) else x_span[0]
        legend += axes.plot([start, x_span[1]], [peak, peak], color=colours[precision], label=label)
    for precision in sorted(set(colours) - set(flats["precision"])):
        label = f"{precision_label(precision)}{gap}(roof unknown)"
        legend.append(Line2D([], [], color=colours[precision], marker="o", linestyle="", label=label))
    for level in levels:
        name, marker, style = LEVELS[level]
        if level in slopes:
            x = np.array([x_span[0], top / slopes[level]])
            axes.plot(x, x * slopes[level], color=_ROOF, linestyle=style, linewidth=1.2)
        label = f"{name} {format_quantity(slopes[level], 'byte/s') if level in slopes else '(roof unknown)'}"
        legend.append(Line2D([], [], color=_ROOF, marker=marker, linestyle=style, label=label))
    axes.legend(handles=legend, loc="upper left", bbox_to_anchor=(1.015, 1.02), frameon=False, fontsize=8.5)
    return sheet


def utilization_sheet(width: int = _WIDTH) -> Sheet:
    sheet = Sheet(width)
    sheet.axes.set(xlim=(0, 100), ylim=(0, 100))
    sheet.axes.set(xlabel="DRAM throughput (% of peak)", ylabel="Compute (SM) throughput (% of peak)")
    sheet.axes.plot([0, 100], [0, 100], color=_ROOF, linewidth=0.8, linestyle="--")
    return sheet
