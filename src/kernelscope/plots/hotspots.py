"""The source lines or instructions with the most stall samples, as bars stacked by reason."""

from typing import Any

import holoviews as hv
import pandas as pd

from kernelscope.analysis.source.hotspots import SAMPLES_PREFIX, place_labels
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.plots.ranked_bars import shorten, stacked_bars
from kernelscope.plots.stalls import LABEL_COLOURS
from kernelscope.plots.style import NothingToDrawError

_CODE_LENGTH = 48


def hotspot_bars(table: pd.DataFrame, *, top: int = 15) -> hv.core.Dimensioned:
    """The first `top` rows of `hotspots`."""
    shown = table[table["samples"] > 0].head(top)
    if shown.empty:
        raise NothingToDrawError.of(table, "There are no stall samples to show.")
    places = [shorten(place) for place in place_labels(shown)]
    code = shown["sass" if "sass" in shown else "source"].fillna("")
    rows = shown.assign(row=range(len(shown)), place=places, code=code, memory=list(map(_memory, shown.itertuples())))
    columns = {SAMPLES_PREFIX + key: reason.label for key, reason in REASONS.items() if SAMPLES_PREFIX + key in shown}
    parts = rows.melt(["launch", "row", "place", "code", "memory"], list(columns), "part", "count").query("count > 0")
    return stacked_bars(
        parts.assign(part=parts["part"].map(columns), length=100 * parts["count"] / table["samples"].sum()),
        labels=places,
        notes=[shorten(text, _CODE_LENGTH) for text in code],
        colours=LABEL_COLOURS,
        keys=["launch"],
        tips={"At": "place", "Code": "code", "Reason": "part", "Samples": "count", "Memory": "memory"},
        xlabel="Share of samples (%)",
    )


def _memory(row: Any) -> str:
    counts = {"excess sectors": row.excess_sectors, "excess wavefronts": row.excess_wavefronts}
    waits = f"; waits for {row.waits_for}" if isinstance(row.waits_for, str) else ""
    return ", ".join(f"{format_quantity(count)} {name}" for name, count in counts.items()) + waits
