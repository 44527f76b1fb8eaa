"""Draws a roofline, or in its place SM against DRAM throughput."""

from collections.abc import Iterable
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import CustomJSTickFormatter

from kernelscope.analysis.roofline import Roofline
from kernelscope.analysis.roofline.result import lacks_counts
from kernelscope.analysis.roofline.selection import Choice, chosen_levels, select_points
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.catalog.roofline_metrics import LEVEL_LABELS, precision_label, rate_unit
from kernelscope.plots import style
from kernelscope.plots.roofline import layers
from kernelscope.plots.roofline.roofs import Window, precision_colour, roof_layers, roofs_over, window

_MARKERS = {"dram": "circle", "l2": "square", "l1": "triangle"}
_SYMBOLS = {"dram": "●", "l2": "■", "l1": "▲"}
_AXES = ["ops_per_byte", "ops_per_s"]
_SI_TICKS = """
const step = Math.min(6, Math.max(0, Math.floor(Math.log10(tick) / 3 + 1e-9)))
return `${Number((tick / 1000 ** step).toPrecision(3))} ${" kMGTPE"[step]}`.trim()
"""
_GRID = {"show_grid": True, "gridstyle": {"grid_line_color": style.GREY, "grid_line_alpha": 0.15}}


def roofline_chart(
    result: Roofline,
    *,
    levels: Choice = None,
    precisions: Choice = None,
    labels: bool = True,
    baseline: Roofline | None = None,
    pairs: Iterable[tuple[Any, Any]] | None = None,
    height: int = 520,
) -> hv.Overlay:
    """Points under their roofs on logarithmic axes, sized by time.

    By default each launch, kernel or region shows its main precision against DRAM. `levels` and `precisions` take
    names or "all". `baseline` adds hollow points, with an arrow for each of `pairs`: (baseline key, key in `result`).
    Without `pairs`, equal keys are joined.
    """
    if result.basis == "none":
        reasons = "; ".join(result.unplaced["reason"].unique()) or "no launches"
        raise style.NothingToDrawError(f"No roofline: {reasons}.", result.missing)
    if result.basis == "utilization":
        return _utilization_chart(result, labels, height)
    chosen = chosen_levels(result.points, levels)
    shown = select_points(result.points, chosen, precisions)
    if shown.empty:
        raise style.NothingToDrawError("No points at the chosen levels and precisions.", result.missing)
    before = shown[:0] if baseline is None else select_points(baseline.points, chosen, precisions)
    both = pd.concat([before, shown])
    roofs = roofs_over(both, pd.concat([side.ceilings for side in (result, baseline) if side is not None]))
    view = window(both, roofs)
    shown, before = (_drawable(side, result.by, view, both) for side in (shown, before))
    drawn = roof_layers(roofs, view)
    if len(before):
        drawn += [layers.arrows(_moves(before, shown, result.by, pairs)), _points(before, result.by, hollow=True)]
    named = shown[(shown["level"] == chosen[0]) | ~shown[result.by].duplicated()] if labels else shown[:0]
    # A roof's name is the key to its colour, so only points without a roof need a legend.
    legend = bool(shown["peak_ops_per_s"].isna().any())
    drawn += [_points(shown, result.by, legend=legend), layers.point_labels(named, _AXES, result.by, log=True)]
    return hv.Overlay(drawn).opts(
        **style.chart_options(height, **_GRID),
        title=_title(result, shown, len(before) > 0),
        fontsize={"title": "9pt", "legend": "8pt"},
        logx=True,
        logy=True,
        xlim=view.x,
        ylim=view.y,
        xlabel=_intensity_label(chosen),
        ylabel="Operations per second",
        xformatter=CustomJSTickFormatter(code=_SI_TICKS),
        yformatter=CustomJSTickFormatter(code=_SI_TICKS),
        show_legend=legend,
        legend_position="bottom",
        legend_opts={"background_fill_alpha": 0, "border_line_alpha": 0, "click_policy": "none"},
    )


def _intensity_label(levels: list[str]) -> str:
    if len(levels) == 1:
        return f"Operations per {LEVEL_LABELS[levels[0]]} byte"
    return "Operations per byte:  " + "   ".join(f"{_SYMBOLS[level]} {LEVEL_LABELS[level]}" for level in levels)


def _drawable(points: pd.DataFrame, by: str, view: Window, both: pd.DataFrame) -> pd.DataFrame:
    points = layers.described(points, by, both["duration_ns"].max())
    series = points["precision"].map({name: precision_label(name) for name in points["precision"].unique()})
    level = points["level"].map(LEVEL_LABELS)
    rates = zip(points["ops_per_s"].tolist(), points["precision"].tolist(), strict=True)
    roofs = zip(points["share_of_roof"].tolist(), points["roof"].tolist(), strict=True)
    return points.assign(
        series=series,
        marker=points["level"].map(_MARKERS),
        rate=[format_quantity(rate, rate_unit(precision)) for rate, precision in rates],
        intensity=[
            f"{value:.3g} per {name} byte" if value < np.inf else f"no {name} traffic (drawn at the right edge)"
            for value, name in zip(points["ops_per_byte"].tolist(), level.tolist(), strict=True)
        ],
        distance=[_distance(share, roof) for share, roof in roofs],
        device=points["device"].map(style.literal),
        ops_per_byte=points["ops_per_byte"].clip(upper=view.x[1] / 1.3),
    )


def _distance(share: float, roof: str) -> str:
    if np.isnan(share):
        return "no ceiling is known"
    gap = f"{format_quantity(1 / share)}× below" if share <= 1 else "above"
    return f"{100 * share:.3g}% of the {roof} roof, {gap} it"


def _points(points: pd.DataFrame, by: str, *, hollow: bool = False, legend: bool = False) -> hv.Points:
    tips = [("Work", "series"), ("Rate", "rate"), ("Intensity", "intensity"), ("Roof", "distance")]
    tips += [("Device", "device")] * (points["device"].nunique() > 1) + [("Note", "note")] * bool(
        (points["note"] != "").any()
    )
    colours = dict(zip(points["series"], points["precision"].map(precision_colour), strict=True))
    look = {"fill_alpha": 0, "line_width": 1.5} if hollow else {}
    return layers.points(
        points, _AXES, by, tips, color="series", cmap=colours, marker="marker", show_legend=legend, **look
    )


def _moves(before: pd.DataFrame, after: pd.DataFrame, by: str, pairs: Iterable[tuple[Any, Any]] | None) -> pd.DataFrame:
    """An arrow stays at its level, and at its precision unless it joins the two sides' main ones."""
    links = [(key, key) for key in before[by].unique()] if pairs is None else list(pairs)
    start, end = (
        side[[by, "level", "precision", "main", *_AXES]].rename(columns={by: key, _AXES[0]: x, _AXES[1]: y})
        for side, key, x, y in ((before, "from", "x0", "y0"), (after, "to", "x1", "y1"))
    )
    moves = pd.DataFrame(links, columns=["from", "to"]).merge(start, on="from").merge(end, on=["to", "level"])
    moves = moves[(moves["precision_x"] == moves["precision_y"]) | (moves["main_x"] & moves["main_y"])]
    return moves[np.hypot(np.log(moves["x1"] / moves["x0"]), np.log(moves["y1"] / moves["y0"])) > 0.05]


def _title(result: Roofline, shown: pd.DataFrame, with_baseline: bool) -> str:
    devices = shown["device"].unique()
    parts = [devices[0].removeprefix("NVIDIA ") if len(devices) == 1 else f"{len(devices)} devices", "size: time"]
    parts += ["hollow: baseline"] * with_baseline
    parts += ["no ceilings known"] * bool(shown["roof_ops_per_s"].isna().all())
    if len(result.unplaced):
        parts.append(f"{len(result.unplaced)} not placed")
    if len(result.warnings):
        parts.append(counted(len(result.warnings), "warning"))
    # HoloViews takes a title as a format string.
    return style.literal(" · ".join(parts)).replace("{", "{{").replace("}", "}}")


def _utilization_chart(result: Roofline, labels: bool, height: int) -> hv.Overlay:
    table = layers.described(result.utilization, result.by, result.utilization["duration_ns"].max())
    table = table.assign(sm=layers.formatted(table["sm_pct"], "%"), dram=layers.formatted(table["dram_pct"], "%"))
    axes = ["dram_pct", "sm_pct"]
    peaks = pd.DataFrame(
        [(0, 100, 100, 100, "SM peak"), (100, 0, 100, 100, "DRAM peak")], columns=["x0", "y0", "x1", "y1", "text"]
    ).assign(colour=style.ANNOTATION_COLOUR)
    why = "counts are missing" if lacks_counts(result) else "no operations to place"
    return hv.Overlay(
        [
            layers.lines(peaks, line_width=1.8),
            layers.line_labels(peaks),
            layers.points(table, axes, result.by, [("SM", "sm"), ("DRAM", "dram")], color=style.BLUE),
            layers.point_labels(table if labels else table[:0], axes, result.by, log=False),
        ]
    ).opts(
        **style.chart_options(height, **_GRID),
        title=f"Not a roofline: SM% against DRAM% ({why})",
        fontsize={"title": "9pt"},
        xlim=(-4, 106),
        ylim=(-6, 108),
        xlabel="DRAM throughput (% of peak)",
        ylabel="SM throughput (% of peak)",
        show_legend=False,
    )
