"""An instruction mix as bars, and the one colour that each kind of instruction has."""

import holoviews as hv
import pandas as pd
from bokeh.models import NumeralTickFormatter

from kernelscope.analysis.comparison.code.mix import PREFIXES
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.source import opcodes
from kernelscope.analysis.source.instructions import COUNTS, best_count
from kernelscope.catalog.quantities import format_quantity
from kernelscope.plots import style
from kernelscope.plots.ranked_bars import hover_tips, literal_texts, ranked_options, shorten, stacked_bars

# As for stalls: arithmetic is yellow to orange, memory blue to violet, and synchronisation red.
KIND_COLOURS = {
    opcodes.TENSOR: style.GREEN,
    opcodes.FLOATING_POINT: style.ORANGE,
    opcodes.DOUBLE: "#7A4A12",
    opcodes.SPECIAL: "#FBD9A0",
    opcodes.INTEGER: style.YELLOW,
    opcodes.GLOBAL: style.BLUE,
    opcodes.SHARED: style.SKY,
    opcodes.LOCAL: "#7F5FD0",
    opcodes.SYNCHRONISATION: style.VERMILION,
    opcodes.CONTROL: style.PURPLE,
    opcodes.OTHER: style.GREY,
}


def mix_bars(table: pd.DataFrame, *, top: int = 15) -> hv.core.Dimensioned:
    """The first `top` rows of `instructions`."""
    count = _drawn_count(table, [""])
    shown = table[table[count] > 0].head(top)
    amounts = list(map(format_quantity, shown[count]))
    parts = shown.assign(row=range(len(shown)), part=shown["kind"], amount=amounts)
    return stacked_bars(
        parts.assign(length=100 * shown[count] / table[count].sum()),
        labels=list(map(shorten, shown["opcode"])),
        notes=amounts,
        colours=KIND_COLOURS,
        keys=["opcode"],
        tips={"Opcode": "opcode", "Kind": "part", COUNTS[count]: "amount"},
        xlabel=f"{COUNTS[count]} (%)",
    )


def paired_mix_bars(table: pd.DataFrame, *, top: int = 15) -> hv.core.Dimensioned:
    """The first `top` rows of `Comparison.instructions`, with the baseline's bar above the candidate's."""
    count = _drawn_count(table, PREFIXES)
    counts = table[[prefix + count for prefix in PREFIXES]].set_axis(list(SIDES), axis=1)
    shown = counts.assign(opcode=table["opcode"])[(counts > 0).any(axis=1)].head(top).reset_index(drop=True)
    rows = shown.reset_index(names="row").melt(["row", "opcode"], list(SIDES), "side", "x1").query("x1 > 0")
    middle = rows["row"] + (rows["side"] == SIDES[1]) * 0.38 - 0.19
    rows = rows.assign(x0=0, y0=middle - 0.18, y1=middle + 0.18, amount=rows["x1"].map(format_quantity))
    tips = {"Opcode": "opcode", "Side": "side", COUNTS[count]: "amount"}
    bars = hv.Rectangles(literal_texts(rows, ["opcode"]), ["x0", "y0", "x1", "y1"], list(tips.values())).opts(
        backend="bokeh",
        color="side",
        cmap=style.SIDE_COLOURS,
        line_color=None,
        show_legend=True,
        tools=[hover_tips(tips)],
    )
    notes = [" → ".join(map(format_quantity, both)) for both in shown[list(SIDES)].to_numpy()]
    options = ranked_options(list(map(shorten, shown["opcode"])), notes=notes, legend_entries=len(SIDES))
    ticks = NumeralTickFormatter(format="0.[0]a")
    return hv.Overlay([bars]).opts(**options, xlim=(0, rows["x1"].max()), xlabel=COUNTS[count], xformatter=ticks)


def _drawn_count(table: pd.DataFrame, prefixes: list[str]) -> str:
    if (count := best_count(table, prefixes)) is None:
        raise style.NothingToDrawError.of(table, "There are no instructions to show.")
    return count
