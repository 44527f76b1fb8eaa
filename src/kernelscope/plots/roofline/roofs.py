"""Which roofs a chart shows, the window that frames them, and the lines that draw them."""

from typing import NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd

from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.roofline_metrics import rate_unit
from kernelscope.model.dtypes import TEXT
from kernelscope.plots import style
from kernelscope.plots.roofline import layers

_COLOURS = {
    "fp64": style.PURPLE,
    "fp32": style.TEXT_BLUE,
    "fp16": style.SKY,
    "tensor_fp64": "#8E6BD8",
    "tensor_tf32": "#1AA6B7",
    "tensor_fp16": style.GREEN,
    "tensor_bf16": style.ORANGE,
    "tensor_fp8": style.VERMILION,
    "tensor_fp4_fp6_fp8": style.VERMILION,
    "tensor_int8": "#A6761D",
    "tensor_int4": "#8A9A1B",
    "tensor_fp4": "#E0457B",
}
_DASHES = ("solid", "dashed", "dashdot", "dotdash")
_BEYOND = 1e4
"""Lines run this many times past the window, so that they still span it after zooming out."""


def precision_colour(precision: str) -> str:
    return _COLOURS.get(precision, style.GREY)


class Window(NamedTuple):
    x: tuple[float, float]
    y: tuple[float, float]


def roofs_over(points: pd.DataFrame, ceilings: pd.DataFrame) -> pd.DataFrame:
    """The ceilings that `points` lie under. Of two runs on one device, the higher roof stands for both."""
    used = {
        *zip(points["device"], points["compute_ceiling"], strict=True),
        *zip(points["device"], points["level"], strict=True),
    }
    keys = zip(ceilings["device"], ceilings["level"].fillna(ceilings["ceiling"]), strict=True)
    shown = ceilings[np.array([key in used for key in keys], bool)]
    return shown.sort_values(["ops_per_s", "bytes_per_s"], ascending=False).drop_duplicates(["device", "ceiling"])


def window(points: pd.DataFrame, roofs: pd.DataFrame) -> Window:
    """Holds every point, and every ridge where a memory roof meets a compute roof."""
    pairs = roofs.dropna(subset="ops_per_s").merge(roofs.dropna(subset="bytes_per_s"), on="device")
    xs = np.concatenate([points["ops_per_byte"], pairs["ops_per_s_x"] / pairs["bytes_per_s_y"]])
    xs = xs[np.isfinite(xs)] if np.isfinite(xs).any() else np.ones(1)
    ys = np.concatenate([points["ops_per_s"], roofs["ops_per_s"].dropna()])
    return Window((min(xs.min() / 4, xs.max() / 100), xs.max() * 8), (min(ys.min() / 3, ys.max() / 30), ys.max() * 2.5))


def roof_layers(roofs: pd.DataFrame, view: Window) -> list[hv.Element]:
    """Solid where a roof binds. A compute roof goes on as a dotted line, which gives its name more room."""
    left, right = view.x[0] / _BEYOND, view.x[1] * _BEYOND
    drawn, labels = [], []
    devices = roofs["device"].unique()
    for position, device in enumerate(devices):
        own = roofs[roofs["device"] == device]
        flat, sloped = _flat(own, left, right), _sloped(own, left, right)
        ridge = (flat["y0"] / own["bytes_per_s"].max()).fillna(left)
        dash = _DASHES[position % len(_DASHES)]
        drawn += [
            layers.lines(flat.assign(x1=ridge), line_width=1, line_dash="dotted", line_alpha=0.6),
            layers.lines(pd.concat([sloped, flat.assign(x0=ridge)]), line_width=1.8, line_dash=dash),
        ]
        suffix = f" ({style.literal(device).removeprefix('NVIDIA ')})" if len(devices) > 1 else ""
        labels += [part.assign(text=part["text"].astype(TEXT) + suffix) for part in (sloped, flat)]
    return [*drawn, layers.line_labels(pd.concat(labels))] if labels else []


def _flat(roofs: pd.DataFrame, left: float, right: float) -> pd.DataFrame:
    roofs = roofs.dropna(subset="ops_per_s")
    names = zip(roofs["ceiling"], roofs["ops_per_s"], roofs["precision"], strict=True)
    return roofs.assign(
        x0=left,
        x1=right,
        y0=roofs["ops_per_s"],
        y1=roofs["ops_per_s"],
        colour=roofs["precision"].map(precision_colour),
        text=[f"{name}  {format_quantity(peak, rate_unit(precision))}" for name, peak, precision in names],
    )


def _sloped(roofs: pd.DataFrame, left: float, right: float) -> pd.DataFrame:
    top = roofs["ops_per_s"].max()
    roofs = roofs.dropna(subset="bytes_per_s")
    bandwidth = roofs["bytes_per_s"]
    end = (top / bandwidth).fillna(right)
    return roofs.assign(
        x0=left,
        x1=end,
        y0=left * bandwidth,
        y1=end * bandwidth,
        colour=style.ANNOTATION_COLOUR,
        text=[
            f"{name}  {format_quantity(peak, 'byte/s')}" for name, peak in zip(roofs["ceiling"], bandwidth, strict=True)
        ],
    )
