"""The memory diagram as plain data: the SM and its memories as boxes, and the traffic between them as arrows.

`memory.py` draws it with HoloViews, and `views/static/diagram.js` on a page. Places run from 0 to 100, upwards.
"""

import math
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple, TypedDict

import pandas as pd

from kernelscope.analysis.kernel.memory import combine
from kernelscope.catalog.memory_metrics import PATHS
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.plots import style

_Row = Mapping[Hashable, Any]


class Box(TypedDict):
    left: float
    bottom: float
    right: float
    top: float
    name: str
    text: str
    colour: str
    tips: str


class Arrow(TypedDict):
    x: float
    bottom: float
    top: float
    reads: bool
    """Then it points up and has its text on the left."""
    width: float
    """In pixels, as is `head`."""
    head: float
    text: str
    colour: str
    tips: str


class MemoryLayout(TypedDict):
    title: str
    boxes: list[Box]
    arrows: list[Arrow]


class _Lane(NamedTuple):
    """Where a pair of arrows runs: reads go up on the left of `x`, and writes go down on its right."""

    x: float
    bottom: float
    top: float


# Left, bottom, right and top. They are stacked, since a page may give a chart little width.
_BOXES = {
    "sm": (2, 94, 98, 100),
    "shared": (2, 56, 46, 69),
    "l1": (50, 56, 98, 69),
    "l2": (2, 28, 98, 39),
    "dram": (2, 0, 98, 11),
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
_MOST_KINDS = 2
_SHARED_ACCESSES = {"shared_load": "Loads", "shared_store": "Stores", "shared_atomic": "Atomics"}
_WAVEFRONT_BYTES = 128  # the most that a shared wavefront moves


def is_measured(table: pd.DataFrame) -> bool:
    return bool(table[list(FIGURES)].notna().any(axis=None))


def memory_layout(table: pd.DataFrame) -> MemoryLayout:
    """Of all the rows of a `memory` table together."""
    if not is_measured(table):
        raise style.NothingToDrawError("No memory traffic to draw.", table.attrs.get("missing", ""))
    totals = dict(zip(PATHS, combine(table, ["path"]).reindex(list(PATHS)).to_dict("records"), strict=True))
    scope = f"{counted(totals['dram']['launches'], 'launch')}, {format_quantity(totals['dram']['duration_ns'], 'ns')}"
    return MemoryLayout(
        title=f"{scope} · orange from 50% of peak, red from 80%",
        boxes=[_box(part, totals.get(part, dict.fromkeys(FIGURES, math.nan))) for part in _BOXES],
        arrows=_arrows(totals),
    )


def _box(part: str, row: _Row) -> Box:
    name = "SM" if part == "sm" else PATHS[part].label
    first = _phrases(row, share_of_peak="{} of peak", hit_rate="{} hits")
    second = _phrases(row, bytes="{}", bytes_per_s="{}", bank_conflicts="{} bank conflicts")
    lines = [first + second] if part in ("l2", "dram") else [first, second]
    text = "\n".join(" · ".join(line) for line in lines if line) or ("" if part == "sm" else "not collected")
    left, bottom, right, top = _BOXES[part]
    return Box(
        left=left, bottom=bottom, right=right, top=top, name=name, text=text, colour=_colour(row), tips=_tips(name, row)
    )


def _arrows(totals: Mapping[str, _Row]) -> list[Arrow]:
    lanes = [
        (lane, [name for name, path in PATHS.items() if path.unit == part and name not in _TMA])
        for part, lane in _LANES.items()
    ]
    lanes += [(_TMA_LANE, _TMA)] * any(totals[name]["bytes"] > 0 for name in _TMA)
    ways = [
        (lane, direction, {name: totals[name] for name in names if PATHS[name].direction == direction})
        for lane, names in lanes
        for direction in ("read", "write")
    ]
    largest = max(sum(_volumes(paths).values()) for _, _, paths in ways)
    return [_arrow(*way, largest or 1) for way in ways]


def _volumes(paths: Mapping[str, _Row]) -> dict[str, float]:
    """The bytes of those paths for which they are known."""
    volumes: dict[str, float] = {
        name: row["bytes"] if pd.notna(row["bytes"]) else row["wavefronts"] * _WAVEFRONT_BYTES
        for name, row in paths.items()
    }
    return {name: volume for name, volume in volumes.items() if pd.notna(volume)}


def _arrow(lane: _Lane, direction: str, paths: Mapping[str, _Row], largest: float) -> Arrow:
    """One arrow stands for every kind of access that goes its way. It is coloured, and hovers, as the largest."""
    reads, volumes = direction == "read", _volumes(paths)
    used = sorted((name for name in volumes if volumes[name] > 0), key=lambda name: -volumes[name])
    main = next(iter(used or paths))
    lines = [line for name in used[:_MOST_KINDS] for line in _caption(name, paths[name], brief=len(used) > 1)]
    lines += [f"and {len(used) - _MOST_KINDS} more"] * (len(used) > _MOST_KINDS)
    width = 1.5 + 5.5 * math.sqrt(sum(volumes.values()) / largest)
    return Arrow(
        x=lane.x + (-_HALF_GAP if reads else _HALF_GAP),
        bottom=lane.bottom,
        top=lane.top,
        reads=reads,
        width=round(width, 1),
        head=round(7 + 1.6 * width, 1),
        text="\n".join(lines) or ("none" if volumes else "n/a"),
        colour=_colour(paths[main]) if used else style.GREY,
        tips=_tips(PATHS[main].label, paths[main]),
    )


def _caption(name: str, row: _Row, *, brief: bool) -> list[str]:
    path = PATHS[name]
    if path.unit == "shared":
        figures = _phrases(row, requests="{} requests", wavefronts="{} wavefronts", share_of_peak="{} of peak")
        return [_SHARED_ACCESSES[name], *(figures[:2] if brief else figures)]
    amount = format_quantity(row["bytes"], "byte")
    if name in _TMA:
        return [f"TMA: {amount}", f"of the {path.direction}s"]
    if path.unit == "l1":
        figures = _phrases(row, hit_rate="{} hits", sectors_per_request="{} sectors/request")
        return [f"{path.label} {amount}", *(figures[-1:] if brief else figures)]
    figures = _phrases(row, bytes_per_s="{}", share_of_peak="{} of peak", hit_rate="{} hits")
    return [f"{path.direction.capitalize()}s {amount}", *figures]


def _phrases(row: _Row, **patterns: str) -> list[str]:
    """The figures that are known, each in its pattern."""
    return [
        pattern.format(format_quantity(row[name], FIGURES[name][1]))
        for name, pattern in patterns.items()
        if pd.notna(row[name])
    ]


def _tips(title: str, row: _Row) -> str:
    return "\n".join([title, *_phrases(row, **{name: f"{heading}: {{}}" for name, (heading, _) in FIGURES.items()})])


def _colour(row: _Row) -> str:
    return next((colour for floor, colour in _LOADS if row["share_of_peak"] >= floor), style.GREY)
