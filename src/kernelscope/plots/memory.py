"""The memory diagram: the SM and its memories as boxes, and the traffic between them as arrows."""

from typing import Any, NamedTuple

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import HoverTool

from kernelscope.analysis.kernel.memory import combine
from kernelscope.catalog.memory_metrics import PATHS
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.plots import style


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class _Lane(NamedTuple):
    """Where a pair of arrows runs: reads go up on the left of `x`, and writes go down on its right."""

    x: float
    bottom: float
    top: float


# Top to bottom, since a page gives a chart its height but may give it little width.
_BOXES = {
    "sm": _Box(2, 94, 98, 100),
    "shared": _Box(2, 56, 46, 69),
    "l1": _Box(50, 56, 98, 69),
    "l2": _Box(2, 28, 98, 39),
    "dram": _Box(2, 0, 98, 11),
}
_LANES = {"shared": _Lane(24, 69, 94), "l1": _Lane(74, 69, 94), "l2": _Lane(74, 39, 56), "dram": _Lane(74, 11, 28)}
_TMA_LANE = _Lane(24, 39, 56)
_TMA = ["tma_load", "tma_store"]
_HALF_GAP = 1.8
_LOADS = ((0.8, style.VERMILION), (0.5, style.ORANGE), (0, style.TEXT_BLUE))
FIGURES = {
    "bytes": ("Bytes", "byte"),
    "bytes_per_s": ("Rate", "byte/s"),
    "share_of_peak": ("Of peak", "share"),
    "hit_rate": ("Hit rate", "share"),
    "requests": ("Requests", ""),
    "sectors_per_request": ("Sectors per request", ""),
    "wavefronts": ("Wavefronts", ""),
    "bank_conflicts": ("Bank conflicts", ""),
}
_TEXT = {"backend": "bokeh", "text_color": style.ANNOTATION_COLOUR, "text_font_size": "11px"}
_MOST_KINDS = 2
_SHARED_ACCESSES = {"shared_load": "Loads", "shared_store": "Stores", "shared_atomic": "Atomics"}


def memory_diagram(table: pd.DataFrame, *, height: int = 520) -> hv.Overlay:
    """All the rows of a `memory` table in one diagram. Filter the table, or the profile, to draw fewer launches."""
    if table[list(FIGURES)].isna().all(axis=None):
        raise style.NothingToDrawError("No memory traffic to draw.", table.attrs.get("missing", ""))
    totals = combine(table, ["path"]).reindex(list(PATHS))
    layers = _layers(_boxes(totals), _arrows(totals))
    launches, duration_ns = (float(totals[name]["dram"]) for name in ("launches", "duration_ns"))
    scope = f"{counted(launches, 'launch')}, {format_quantity(duration_ns, 'ns')}"
    return hv.Overlay(layers).opts(
        **style.chart_options(height),
        title=f"{scope} · orange from 50% of peak, red from 80%",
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
        hv.Rectangles(boxes, list(_Box._fields), ["colour", "tips"]).opts(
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


def _boxes(totals: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for part, box in _BOXES.items():
        row = totals.reindex([part]).iloc[0]
        name = "SM" if part == "sm" else PATHS[part].label
        first = _phrases(row, share_of_peak="{} of peak", hit_rate="{} hits")
        second = _phrases(row, bytes="{}", bytes_per_s="{}", bank_conflicts="{} bank conflicts")
        lines = [first + second] if part in ("l2", "dram") else [first, second]
        text = "\n".join(" · ".join(line) for line in lines if line) or ("" if part == "sm" else "not collected")
        middle = (box.bottom + box.top) / 2
        place = {"text_x": (box.left + box.right) / 2, "name_y": box.top - 3, "text_y": middle - 2, "align": "center"}
        rows.append(
            box._asdict() | place | {"name": name, "text": text, "colour": _colour(row), "tips": _tips(name, row)}
        )
    return pd.DataFrame(rows)


def _arrows(totals: pd.DataFrame) -> pd.DataFrame:
    lanes = [
        (lane, [name for name, path in PATHS.items() if path.unit == part and name not in _TMA])
        for part, lane in _LANES.items()
    ]
    lanes += [(_TMA_LANE, _TMA)] * bool((totals.loc[_TMA, "bytes"] > 0).any())
    arrows = pd.DataFrame(
        _arrow(lane, direction, totals.loc[[name for name in names if PATHS[name].direction == direction]])
        for lane, names in lanes
        for direction in ("read", "write")
    )
    volume = arrows["volume"].fillna(0)
    arrows["width"] = 1.5 + 5.5 * np.sqrt(volume / (volume.max() or 1))
    arrows["head"] = 7 + 1.6 * arrows["width"]
    return arrows


def _arrow(lane: _Lane, direction: str, paths: pd.DataFrame) -> dict[str, Any]:
    """One arrow stands for every kind of access that goes its way. It is coloured, and hovers, as the largest."""
    reads = direction == "read"
    x = lane.x + (-_HALF_GAP if reads else _HALF_GAP)
    volumes = paths["bytes"].fillna(paths["wavefronts"] * 128)  # the most that a shared wavefront moves
    used = paths.loc[volumes[volumes > 0].sort_values(ascending=False).index]
    main = (used if len(used) else paths).iloc[0]
    lines = [line for _, row in used.head(_MOST_KINDS).iterrows() for line in _caption(row, brief=len(used) > 1)]
    lines += [f"and {len(used) - _MOST_KINDS} more"] * (len(used) > _MOST_KINDS)
    return {
        "x": x,
        "x1": x,
        "y0": lane.bottom if reads else lane.top,
        "y1": lane.top - 2.2 if reads else lane.bottom + 2.2,
        "marker": "triangle" if reads else "inverted_triangle",
        "tips": _tips(PATHS[str(main.name)].label, main),
        "volume": volumes.sum(),
        "colour": _colour(main) if len(used) else style.GREY,
        "text": "\n".join(lines) or ("none" if volumes.notna().any() else "n/a"),
        "text_x": x + (-2 if reads else 2),
        "text_y": (lane.bottom + lane.top) / 2,
        "align": "right" if reads else "left",
    }


def _caption(row: pd.Series, *, brief: bool) -> list[str]:
    path = PATHS[str(row.name)]
    if path.unit == "shared":
        figures = _phrases(row, requests="{} requests", wavefronts="{} wavefronts", share_of_peak="{} of peak")
        return [_SHARED_ACCESSES[str(row.name)], *(figures[:2] if brief else figures)]
    amount = format_quantity(row["bytes"], "byte")
    if row.name in _TMA:
        return [f"TMA: {amount}", f"of the {path.direction}s"]
    if path.unit == "l1":
        figures = _phrases(row, hit_rate="{} hits", sectors_per_request="{} sectors/request")
        return [f"{path.label} {amount}", *(figures[-1:] if brief else figures)]
    figures = _phrases(row, bytes_per_s="{}", share_of_peak="{} of peak", hit_rate="{} hits")
    return [f"{path.direction.capitalize()}s {amount}", *figures]


def _phrases(row: pd.Series, **patterns: str) -> list[str]:
    """The figures that are known, each in its pattern."""
    return [
        pattern.format(format_quantity(row[name], FIGURES[name][1]))
        for name, pattern in patterns.items()
        if pd.notna(row[name])
    ]


def _tips(title: str, row: pd.Series) -> str:
    return "\n".join([title, *_phrases(row, **{name: f"{heading}: {{}}" for name, (heading, _) in FIGURES.items()})])


def _hover() -> HoverTool:
    tips = "<div style='white-space: pre-line'>@tips</div>"
    return HoverTool(tooltips=tips, point_policy="follow_mouse", line_policy="interp")


def _colour(row: pd.Series) -> str:
    return next((colour for floor, colour in _LOADS if row["share_of_peak"] >= floor), style.GREY)
