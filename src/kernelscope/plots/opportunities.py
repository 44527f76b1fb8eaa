"""The findings that might save the most time, as bars."""

import holoviews as hv
import pandas as pd

from kernelscope.catalog.quantities import format_quantity
from kernelscope.plots.ranked_bars import row_labels, stacked_bars
from kernelscope.plots.style import BLUE, GREEN, ORANGE, NothingToDrawError

SOURCE_LABELS = {"both": "Found by both", "kernelscope": "By kernelscope", "nvidia": "By NVIDIA's rules"}
_COLOURS = dict(zip(SOURCE_LABELS.values(), (BLUE, ORANGE, GREEN), strict=True))


def saving_bars(table: pd.DataFrame, *, top: int = 12) -> hv.core.Dimensioned:
    """The first `top` rows of `opportunities` that might save anything."""
    shown = table[table["estimated_cut"] > 0].head(top)
    if shown.empty:
        raise NothingToDrawError(f"No finding has an estimated saving. {table.attrs.get('missing', '')}".strip())
    timed = shown["estimated_share"].notna().any()
    rows = shown.assign(
        row=range(len(shown)),
        part=shown["source"].map(SOURCE_LABELS),
        length=100 * shown["estimated_share" if timed else "estimated_cut"].fillna(0),
        estimate=[
            f"{format_quantity(saving, 'ns')}, {cut:.0%} of the launches concerned"
            for saving, cut in zip(shown["estimated_saving_ns"], shown["estimated_cut"], strict=True)
        ],
    )
    return stacked_bars(
        rows,
        labels=row_labels(shown, "kernel"),
        notes=shown["label"].tolist(),
        colours=_COLOURS,
        keys=["launch", "kernel", "finding"],
        tips={"Finding": "label", "Estimated saving": "estimate", "Evidence": "evidence", "Try": "remedy"},
        xlabel=f"Estimated saving (% of {'the run' if timed else 'the kernel'})",
    )
