"""What several views share: grouping, the per-kernel rows, and how a row or a glyph leads to its kernel."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from kernelscope.analysis.groupings import OUTSIDE_RANGES
from kernelscope.analysis.kernel.bottlenecks import bottlenecks
from kernelscope.analysis.kernel.stalls import stalls
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.catalog.thresholds import with_defaults
from kernelscope.errors import ReportError
from kernelscope.plots.bottlenecks import LIMITER_COLOURS
from kernelscope.plots.stalls import STALL_COLOURS
from kernelscope.plots.style import literal
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Changes
from kernelscope.views.charts import chart
from kernelscope.views.runs import Selection
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, Mix, held, table

Limits = tuple[tuple[str, float], ...]
"""Thresholds, in a form that can key a cache."""

GROUPINGS = {"kernel": "Kernels", "launch": "Launches", "region": "Regions"}
STALL_LABELS = {key: reason.label for key, reason in REASONS.items()}
WHOLE_HEIGHT = "max(320px, var(--room) - 112px)"
HALF_HEIGHT = "390px"

KERNEL = Column("short_name", "Kernel", style="name", tips="kernel")
TIME = Column("duration_ns", "Time", "ns")
LIMITER = Column("limiter", "Limiter", labels=LIMITER_LABELS, colours=LIMITER_COLOURS, tips="evidence")
TOP_STALL = Column("top_stall", "Top stall", labels=STALL_LABELS, colours=STALL_COLOURS)


def grouping(scene: Scene, *offered: str) -> tuple[str, Block]:
    """What the view groups by, and the control that changes it. A snapshot narrows to regions instead."""
    options = {by: GROUPINGS[by] for by in offered or GROUPINGS if by != "region" or not scene.offline}
    by = scene.option("by", options)
    return by, blocks.choice("by", by, options)


def limits(scene: Scene) -> Limits:
    given = {}
    for name, value in typed_thresholds(scene).items():
        try:
            given[name] = float(value)
        except ValueError:
            raise ReportError(f"threshold {name} must be a number, not {value!r}") from None
    with_defaults(given)
    return tuple(given.items())


def typed_thresholds(scene: Scene) -> dict[str, str]:
    """From `name=value;name=value`. A later term replaces an earlier one, and an empty value restores the default."""
    terms = (term.partition("=") for term in scene.state.thresholds.split(";"))
    return {name: value for name, value in {name: value for name, _, value in terms}.items() if value}


def diagnosed(selection: Selection, by: str, thresholds: Limits) -> pd.DataFrame:
    """`bottlenecks`, with each row's `share` of the time and its time per launch."""
    rows = bottlenecks(selection.profile, by=by, thresholds=dict(thresholds))  # type: ignore[arg-type]
    time = rows["duration_ns"]
    return rows.assign(share=time / time.sum(), each_ns=time / rows["launches"])


def stall_mix(selection: Selection, by: str, rows: pd.DataFrame) -> Mix | None:
    found = selection.result(stalls, by=by)
    if found.empty:
        return None
    shares = found.pivot(index=by, columns="reason", values="share").reindex(
        index=rows[by], columns=list(STALL_COLOURS)
    )
    return Mix("Stalls", shares.set_axis(rows.index), STALL_LABELS, STALL_COLOURS)


def identity(rows: pd.DataFrame, by: str) -> list[Column]:
    """The columns that say which launch, kernel or region a row is."""
    if by == "region":
        return [Column("region", "Region", style="path", labels={"": OUTSIDE_RANGES})]
    regional = by == "launch" and "region" in rows and (rows["region"] != "").any()
    number = [Column("launch", "#", "id", help="The launch's id, in file order")] if by == "launch" else []
    return [*number, KERNEL, *([Column("region", "Region", style="path")] if regional else [])]


def kernel_table(
    scene: Scene, rows: pd.DataFrame, by: str, columns: Sequence[Column | Mix | None], **options: Any
) -> Block:
    """A table of launches, kernels or regions, whose rows lead to their kernel's page or narrow to their region."""
    shown = [*identity(rows, by), *(found for column in columns for found in _if_held(rows, column))]
    if by == "region":
        rows = rows.assign(key=rows["region"].map(_region_keys(scene.selection)))
        return table(rows, shown, links={"region": "key"}, go={"fold": "", "by": ""}, **options)
    if "launch" not in rows:
        rows = rows.assign(launch=rows["kernel"].map(scene.selection.derived(longest_launches)))
    links = {"kernel": "short_name", "launch": "launch"}
    return table(rows, shown, links=links, go={"view": "kernel", "reason": ""}, chosen_by=by, **options)


def kernel_chart(scene: Scene, draw: Callable[[], Any], by: str, *, highlight: bool = False) -> Block | None:
    """A chart whose glyphs lead where the rows of `kernel_table` do."""
    targets: Mapping[Any, Changes]
    if by == "region":
        keys = _region_keys(scene.selection).items()
        targets = {name: {"region": key} for text, key in keys for name in (text, literal(text))}
        return chart(draw, column=by, targets=targets, go={"fold": "", "by": ""})
    launches = scene.selection.launches
    if by == "kernel":
        launches = launches.loc[scene.selection.derived(longest_launches)]
    named = zip(*(launches[name].tolist() for name in (by, "short_name", "launch")), strict=True)
    targets = {key: {"kernel": name, "launch": str(launch)} for key, name, launch in named}
    if by == "kernel":
        targets |= {literal(key): target for key, target in targets.items()}
    return chart(draw, column=by, targets=targets, go={"view": "kernel", "reason": ""}, highlight=highlight)


def longest_launches(selection: Selection) -> pd.Series:
    """By kernel, the launch that stands for it."""
    by_time = selection.launches.sort_values("duration_ns", ascending=False, kind="stable")
    return by_time.drop_duplicates("kernel").set_index("kernel")["launch"]


def missing(result: pd.DataFrame) -> Block | None:
    return blocks.notice(result.attrs.get("missing", ""))


def _if_held(rows: pd.DataFrame, column: Column | Mix | None) -> Sequence[Column | Mix | None]:
    return held(rows, column) if isinstance(column, Column) else [column]


def _region_keys(selection: Selection) -> dict[str, str]:
    regions = selection.tree(False).drop_duplicates("region")
    keys = dict(zip(regions["region"], regions["key"], strict=True))
    return keys | ({"": keys[OUTSIDE_RANGES]} if OUTSIDE_RANGES in keys else {})
