"""Stall reasons as stacked bars, and the one colour that each reason has in every chart."""

from typing import Any

import holoviews as hv
import pandas as pd

from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.stall_reasons import ISSUING, REASONS
from kernelscope.model.dtypes import TEXT
from kernelscope.plots.ranked_bars import group_key, longest_groups, row_labels, stacked_bars
from kernelscope.plots.style import NothingToDrawError

# Memory is blue to violet, arithmetic yellow to orange, synchronisation red to pink, the front end brown and grey,
# and a ready warp green. Reasons that share a hue differ in lightness, which colour-blind readers see too.
STALL_COLOURS = {
    "long_scoreboard": "#0072B2",
    "short_scoreboard": "#56B4E9",
    "lg_throttle": "#40359C",
    "mio_throttle": "#B6DFFD",
    "tex_throttle": "#7F7FE8",
    "drain": "#224E6B",
    "math_pipe_throttle": "#E69F00",
    "wait": "#F0E442",
    "gmma": "#FBD9A0",
    "barrier": "#D55E00",
    "membar": "#85204A",
    "sleeping": "#F2C8DD",
    "branch_resolving": "#CC79A7",
    "no_instruction": "#7A4A12",
    "imc_miss": "#AAA056",
    "dispatch_stall": "#5C615F",
    "misc": "#B6B0B7",
    "not_selected": "#8FDBBE",
    ISSUING: "#009E73",
}
NO_REASONS = "No reasons recorded"
LABEL_COLOURS = {REASONS[reason].label: colour for reason, colour in STALL_COLOURS.items()}


def stall_bars(
    table: pd.DataFrame, *, groups: pd.DataFrame | None = None, top: int = 20, value: str = "share"
) -> hv.core.Dimensioned:
    """A bar for each of the `top` longest groups in the result of `stalls`, of `share` or of `cycles`.

    With `groups`, from `issue_rates`, those that have no reasons keep their rows.
    """
    table = table.dropna(subset=value)
    if table.empty:
        raise NothingToDrawError.of(table, f"There are no stall {value} to show.")
    key = group_key(table)
    shown, left_out = longest_groups(table if groups is None else groups, top)
    if (rows := table[table[key].isin(shown[key])]).empty:
        shown, left_out = longest_groups(table, top)[0], ", of those with reasons"
        rows = table[table[key].isin(shown[key])]
    rows = rows.assign(
        row=rows[key].map({name: position for position, name in enumerate(shown[key])}),
        part=rows["label"].astype(TEXT),
        length=rows[value] * (100 if value == "share" else 1),
        explanation=rows["explanation"].astype(TEXT),
        scheduler=[_scheduler_text(row) for row in rows.itertuples()],
        amount=[_amount(row) for row in rows.itertuples()],
    )
    axis = "Share of warp cycles (%)" if value == "share" else "Warp cycles per issued instruction"
    return stacked_bars(
        rows,
        labels=row_labels(shown, key),
        notes=list(map(_issue_note, shown.itertuples(), shown[key].isin(rows[key]))),
        colours=LABEL_COLOURS,
        keys=[key, "reason"],
        tips={"Reason": "part", "Takes": "amount", "Scheduler": "scheduler", "Meaning": "explanation"},
        xlabel=axis + left_out,
    )


def _issue_note(group: Any, has_reasons: bool) -> str:
    ipc = f"IPC {group.ipc:.2f}" if group.ipc >= 0 else ""
    idle = f"{group.no_eligible:.0%} no eligible" if group.no_eligible >= 0 else ""
    return " · ".join(filter(None, [ipc, idle, "" if has_reasons else NO_REASONS.lower()]))


def _scheduler_text(row: Any) -> str:
    eligible, idle = format_quantity(row.eligible_warps), format_quantity(row.no_eligible, "share")
    return f"{eligible} warps eligible; none in {idle} of cycles"


def _amount(row: Any) -> str:
    in_cycles = f", {row.cycles:,.2f} cycles per instruction" if row.cycles >= 0 else ""
    return f"{row.share:.1%}{in_cycles} (from {row.basis})"
