"""Each SM's warp slots as a bar: those that were used, those left empty, and those that a resource rules out."""

import holoviews as hv
import pandas as pd

from kernelscope.catalog.occupancy_metrics import CAP_SEPARATOR, cap_label
from kernelscope.catalog.quantities import format_quantity
from kernelscope.plots import style
from kernelscope.plots.ranked_bars import group_key, row_labels, stacked_bars

_ACHIEVED, _UNUSED, _THEORETICAL, _OTHER_CAP = "Achieved", "Allowed but unused", "Theoretical", "Capped, other"
# Pale, since these slots are empty.
_CAP_COLOURS = {
    "registers": f"{style.ORANGE}80",
    "shared_memory": f"{style.PURPLE}80",
    f"registers{CAP_SEPARATOR}shared_memory": f"{style.VERMILION}80",
    "block_size": f"{style.GREEN}80",
}
_CAP_PARTS = {cap: f"Capped by {cap_label(cap)}" for cap in _CAP_COLOURS}
_COLOURS = {
    _ACHIEVED: style.BLUE,
    _UNUSED: style.SKY,
    _THEORETICAL: style.SKY,
    **{_CAP_PARTS[cap]: colour for cap, colour in _CAP_COLOURS.items()},
    _OTHER_CAP: f"{style.GREY}80",
}


def occupancy_chart(table: pd.DataFrame, *, top: int = 20) -> hv.Overlay:
    """A bar for each of the `top` longest rows of an `occupancy` table."""
    measured = table.dropna(subset=["theoretical_pct", "achieved_pct"], how="all")
    if measured.empty:
        raise style.NothingToDrawError("No occupancy to draw.", table.attrs.get("missing", ""))
    key = group_key(table)
    shown = measured.sort_values("duration_ns", ascending=False, kind="stable").head(top).reset_index(drop=True)
    achieved, theoretical = shown["achieved_pct"], shown["theoretical_pct"]
    # Achieved can pass theoretical by a little, since the two are not measured together.
    allowed = theoretical.clip(lower=achieved)
    rows = shown.assign(
        row=shown.index,
        figures=[
            f"{format_quantity(used, '%')} of {format_quantity(limit, '%')}"
            for used, limit in zip(achieved, theoretical, strict=True)
        ],
        cap=shown["capped_by"].map(cap_label),
        advice=shown["advice"].replace("", "none"),
        settings=[_settings(row) for _, row in shown.iterrows()],
        time=[format_quantity(duration, "ns") for duration in shown["duration_ns"]],
    )
    parts = pd.concat(
        [
            rows.assign(part=_ACHIEVED, length=achieved),
            rows.assign(
                part=achieved.isna().map({True: _THEORETICAL, False: _UNUSED}), length=allowed - achieved.fillna(0)
            ),
            rows.assign(part=shown["capped_by"].map(_CAP_PARTS).fillna(_OTHER_CAP), length=100 - allowed),
        ],
        ignore_index=True,
    )
    left_out = f", the {len(shown)} longest of {len(measured):,}" if len(measured) > len(shown) else ""
    return stacked_bars(
        parts[parts["length"] >= 0],
        labels=row_labels(shown, key),
        notes=rows["figures"].tolist(),
        colours=_COLOURS,
        keys=[key],
        tips={"Achieved": "figures", "Time": "time", "Capped by": "cap", "Launch": "settings", "Advice": "advice"},
        xlabel=f"Warp slots of an SM (%){left_out}",
    )


def _settings(row: pd.Series) -> str:
    return (
        f"{format_quantity(row['block_size'])} threads and {format_quantity(row['shared_bytes_per_block'], 'byte')} "
        f"shared per block, {format_quantity(row['registers_per_thread'])} registers per thread, "
        f"{format_quantity(row['waves'])} waves"
    )
