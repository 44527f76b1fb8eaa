"""What is written on a timeline's bars, and in their tooltips."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.analysis.lanes.layout import LaneKind
from kernelscope.analysis.timeline.gaps import REASON_LABELS
from kernelscope.analysis.timeline.work import ABSENT
from kernelscope.catalog.quantities import format_quantity
from kernelscope.model import schema
from kernelscope.model.frames import per_distinct_row
from kernelscope.model.names import kernel_key
from kernelscope.model.profile import Profile, full_table
from kernelscope.model.range_names import parse_range_name
from kernelscope.plots.ranked_bars import FULL_NAME_LENGTH, shorten
from kernelscope.plots.timeline.styles import LEFT_OUT, transfer_style

TEXTS = ("title", "name", "note", "kernel")
"""A bar's label, its full name, further lines about it, and the key of its kernel."""

Texts = dict[str, NDArray[Any]]


def bar_texts(profile: Profile, kind: LaneKind, bars: pd.DataFrame) -> Texts:
    """Columns of `TEXTS`, and `launch` where a bar has a launch that the profile holds."""
    if kind == "stream":
        return _work_texts(profile, bars)
    if kind == "idle":
        ended_by = _launches_of(profile, bars)["title"]
        notes = per_distinct_row(bars[["name"]].assign(title=ended_by.to_numpy()), _gap_note)
        titles = per_distinct_row(bars[["reason"]], REASON_LABELS.__getitem__)
        return {"title": titles, "name": np.full(len(bars), ""), "note": notes, "launch": np.full(len(bars), ABSENT)}
    names = bars[["name"]]
    return {"title": per_distinct_row(names, _short_range_name), "name": per_distinct_row(names, _full_name)}


def _launches_of(profile: Profile, bars: pd.DataFrame) -> pd.DataFrame:
    """A row for each bar, which is empty if the profile does not hold its launch."""
    launches = profile.launches
    return launches[launches["launch"].isin(bars["launch"])].set_index("launch").reindex(bars["launch"].to_numpy())


def _work_texts(profile: Profile, bars: pd.DataFrame) -> Texts:
    launches, copied = _launches_of(profile, bars), bars["transfer"].to_numpy() != ABSENT
    origins = launches.reindex(columns=["operator", "shapes", "module", "site", "grid", "block", "counters_from"])
    texts = {
        "title": per_distinct_row(launches[["title"]], lambda title: title or LEFT_OUT.label),
        "name": per_distinct_row(launches[["kernel"]], _full_name),
        "note": per_distinct_row(origins, _launch_note),
        "kernel": per_distinct_row(launches[["kernel"]], lambda kernel: kernel_key(kernel) if kernel else ""),
        "launch": np.where(launches["kernel"].notna(), bars["launch"], ABSENT),
    }
    copies = full_table(profile, schema.TRANSFERS).take(bars["transfer"].to_numpy()[copied])
    texts["title"][copied] = per_distinct_row(
        copies[["direction"]], lambda direction: transfer_style(direction or "other").label
    )
    texts["note"][copied] = per_distinct_row(copies[["bytes", "bytes_per_s", "pageable"]], _copy_note)
    return texts


def _full_name(name: str | None) -> str:
    return shorten(name or "", FULL_NAME_LENGTH)


def _short_range_name(name: str | None) -> str:
    """A step keeps its number, and an operator loses its counters and shapes."""
    name = name or ""
    return shorten(parse_range_name(name).plain if ", " in name else name, FULL_NAME_LENGTH)


def _launch_note(*facts: str | None) -> str:
    operator, shapes, module, site, grid, block, counters_from = facts
    lines = [
        shorten(" ".join(filter(None, [operator, shapes])), 120),
        " · ".join(filter(None, [module and "/".join(module.split("/")[-2:]), site])),
        f"grid {grid}, block {block}" if grid and block else "",
        "Its counters are those of another launch of this kernel." if counters_from == "kernel" else "",
    ]
    return "\n".join(filter(None, lines))


def _copy_note(size: float | None, rate: float | None, pageable: bool | None) -> str:
    moved = " at ".join(format_quantity(value, unit) for value, unit in ((size, "byte"), (rate, "byte/s")) if value)
    return ", ".join(filter(None, [moved, "pageable memory" if pageable else ""]))


def _gap_note(call: str | None, title: str | None) -> str:
    return "\n".join(filter(None, [call and f"The host was in {call}", title and f"Ended by {title}"]))
