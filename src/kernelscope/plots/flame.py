"""A flame graph that zooms to the bar that is clicked."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import CustomJS

from kernelscope.analysis.flame import KERNEL
from kernelscope.catalog.kernel_titles import CATEGORY_LABELS, OTHER
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.errors import ReportError
from kernelscope.plots.bottlenecks import LIMITER_COLOURS
from kernelscope.plots.categories import category_colour
from kernelscope.plots.fitted_labels import fitted_labels
from kernelscope.plots.ranked_bars import FULL_NAME_LENGTH, LEGEND_OPTIONS, hover_tips, literal_texts, shorten
from kernelscope.plots.style import VERDICT_COLOURS, NothingToDrawError, chart_options, literal

CHANGE = "change"

_ROW_PIXELS = 26
_LEGEND_COLUMNS = 5
_MOST_BARS = 5_000
_TOOLS = ["xpan", "xwheel_zoom", "reset"]
_MIXED, _MIXED_COLOUR = "Mixed", "#C9CED6"
_PURE_FROM = 0.8  # of a bar's time, for one category or limiter to give it its colour
_UNCHANGED = "Unchanged"
_CHANGE_COLOURS = {
    "Over 2× faster": "#2166AC",
    "1.25–2× faster": "#67A9CF",
    "Up to 1.25× faster": "#C4DFEE",
    _UNCHANGED: "#DADADA",
    "Up to 1.25× slower": "#FBCDB2",
    "1.25–2× slower": "#EF8A62",
    "Over 2× slower": "#B2182B",
}
_UNPARTNERED = {"candidate": ("New", "#8E5FBF"), "baseline": ("Removed", VERDICT_COLOURS["faster"])}
_ZOOM = """
const {x0, x1, y0} = bars, {x, y} = cb_obj;
const row = y0.findIndex((top, at) => top === Math.floor(y) && x0[at] <= x && x < x1[at]);
if (row >= 0) range.setv({start: x0[row], end: x1[row]});
"""


def flame_colourings(categories: pd.Series, limiters: pd.Series, *, compared: bool) -> list[str]:
    """Those that say something of launches with these categories and limiters, the default first."""
    known = {CHANGE: compared, "category": (categories != OTHER).any(), "limiter": (limiters != "unknown").any()}
    return [name for name, held in known.items() if held] or ["category"]


def drawn_nodes(nodes: pd.DataFrame) -> pd.DataFrame:
    """The widest. A parent is at least as wide as its child and comes before it, so they still make a tree."""
    return nodes.sort_values("duration_ns", ascending=False, kind="stable").head(_MOST_BARS).sort_index()


def flame_graph(
    nodes: pd.DataFrame, *, colour: str | None = None, side: str = "candidate", threshold: float = 0.0
) -> hv.Overlay:
    """Draws `analysis.flame.flame`. For a change, the nodes are of `side`, and one within `threshold` is none."""
    if nodes.empty:
        raise NothingToDrawError("No launch has a duration. Collect with: ncu --metrics gpu__time_duration.sum")
    bars = _described(drawn_nodes(nodes))
    tips = {"Name": "full_name", "Time": "time", "Kind of work": "work"}
    colourings = flame_colourings(nodes["category"], nodes["limiter"], compared="other_ns" in nodes)
    if "limiter" in colourings:
        tips["Limiter"] = "limit"
    if "other_ns" in bars:
        bars["change"], tips["Change"] = _change_texts(bars, side), "change"
    parts, colours = _coloured(bars, colour or colourings[0], side, threshold)
    # The legend lists the parts as they first appear.
    bars = bars.assign(part=parts, order=pd.Index(list(colours)).get_indexer(pd.Index(parts)), fill=parts.map(colours))
    bars = literal_texts(bars.sort_values("order", kind="stable"), ["name", "part", *tips.values()])
    hover = hover_tips(tips)
    hover.update(point_policy="follow_mouse", attachment="below")
    boxes = hv.Rectangles(bars, ["x0", "y0", "x1", "y1"], ["part", "node", *tips.values()]).opts(
        backend="bokeh",
        color="part",
        cmap={literal(part): fill for part, fill in colours.items()},
        line_color="white",
        line_width=0.5,
        line_alpha=0.6,
        show_legend=True,
        default_tools=_TOOLS,
        tools=[hover],
    )
    rows, left_out = int(bars["y1"].max()), len(nodes) - len(bars)
    options = chart_options(
        height=_ROW_PIXELS * rows + 76 + 18 * -(-parts.nunique() // _LEGEND_COLUMNS),
        xlim=(0, 100),
        ylim=(0, rows),
        invert_yaxis=True,
        yaxis=None,
        xlabel="% of kernel time"
        + (f". The {left_out:,} narrowest bars are left out: fold or filter." if left_out else ""),
        title="",
        toolbar=None,
        shared_axes=False,
        default_tools=_TOOLS,
        hooks=[lambda plot, _: _zoom_on_click(plot.state, bars)],
        **LEGEND_OPTIONS | {"legend_cols": _LEGEND_COLUMNS},
    )
    return hv.Overlay([boxes, fitted_labels(bars, bars["fill"], _TOOLS)]).opts(**options)


def _described(nodes: pd.DataFrame) -> pd.DataFrame:
    left = 100 * nodes["offset_ns"] / nodes["duration_ns"].iloc[0]
    times = zip(nodes["duration_ns"].tolist(), nodes["share"].tolist(), nodes["launches"].tolist(), strict=True)
    full_names = nodes["name"] + ": " + nodes["kernel"].fillna("").map(lambda name: shorten(name, FULL_NAME_LENGTH))
    return nodes.assign(
        node=nodes.index,
        x0=left,
        x1=left + 100 * nodes["share"],
        y0=nodes["depth"],
        y1=nodes["depth"] + 1,
        full_name=full_names.where((nodes["kind"] == KERNEL) & (nodes["name"] != nodes["kernel"]), nodes["name"]),
        time=[
            f"{format_quantity(time, 'ns')} ({format_quantity(share, 'share')}) in {counted(count, 'launch')}"
            for time, share, count in times
        ],
        work=_with_share(nodes["category"].replace(CATEGORY_LABELS), nodes["category_share"]),
        limit=_with_share(nodes["limiter"].replace(LIMITER_LABELS), nodes["limiter_share"]),
    )


def _with_share(labels: pd.Series, shares: pd.Series) -> list[str]:
    pairs = zip(labels.tolist(), shares.tolist(), strict=True)
    return [label if share > 0.995 else f"{label} ({share:.0%} of its time)" for label, share in pairs]


def _coloured(bars: pd.DataFrame, colour: str, side: str, threshold: float) -> tuple[pd.Series, dict[str, str]]:
    """Each bar's entry in the legend, and the entries' colours in order."""
    if colour == CHANGE and "other_ns" in bars:
        alone, fill = _UNPARTNERED[side]
        return _changes(bars, side, threshold).fillna(alone), _CHANGE_COLOURS | {alone: fill}
    if colour == "category":
        labels = CATEGORY_LABELS | {name: name for name in bars["category"].unique() if name not in CATEGORY_LABELS}
        colours = {label: category_colour(name) for name, label in labels.items()}
    elif colour == "limiter":
        labels, colours = LIMITER_LABELS, {LIMITER_LABELS[name]: fill for name, fill in LIMITER_COLOURS.items()}
    else:
        raise ReportError(f"colour must be category, limiter or, for a comparison, change, not {colour!r}")
    return bars[colour].map(labels).where(bars[f"{colour}_share"] >= _PURE_FROM, _MIXED), colours | {
        _MIXED: _MIXED_COLOUR
    }


def _before_and_after(bars: pd.DataFrame, side: str) -> tuple[pd.Series, pd.Series]:
    own, other = bars["duration_ns"], bars["other_ns"]
    return (other, own) if side == "candidate" else (own, other)


def _changes(bars: pd.DataFrame, side: str, threshold: float) -> pd.Series:
    before, after = _before_and_after(bars, side)
    ratio = after / before
    factor = np.maximum(ratio, 1 / ratio)
    steps = (factor > 1 + threshold) * (1 + (factor > 1.25) + (factor > 2))
    scale = list(_CHANGE_COLOURS)
    return (scale.index(_UNCHANGED) + steps * np.sign(ratio - 1)).map(dict(enumerate(scale)))


def _change_texts(bars: pd.DataFrame, side: str) -> list[str]:
    def text(before: float, after: float) -> str:
        if np.isnan(before + after):
            return f"only the {side} has this path"
        factor = f"{before / after:.2f}× faster" if after <= before else f"{after / before:.2f}× slower"
        return f"{format_quantity(before, 'ns')} → {format_quantity(after, 'ns')}, {factor}"

    return list(map(text, *_before_and_after(bars, side)))


def _zoom_on_click(figure: Any, bars: pd.DataFrame) -> None:
    corners = {column: bars[column].tolist() for column in ("x0", "x1", "y0")}
    figure.js_on_event("tap", CustomJS(args={"bars": corners, "range": figure.x_range}, code=_ZOOM))
