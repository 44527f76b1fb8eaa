"""`kernelscope regions`."""

import click
import pandas as pd

from kernelscope.analysis.regions import ELAPSED_NOTE, TIME_NOTE
from kernelscope.analysis.regions import regions as find_regions
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.cli import prose
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table
from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP
from kernelscope.model.profile import Profile

_TIMES: Columns = {
    "name": ("Region", None),
    "launches": ("Launches", ""),
    "duration_ns": ("Time", "ns"),
    "share": ("Share", "share"),
    "self_ns": ("Self", "ns"),
}
_ELAPSED: Columns = {"elapsed_ns": ("Elapsed", "ns"), "idle_ns": ("Idle", "ns")}
_COUNTERS: Columns = {
    "limiter": ("Limiters", None),
    "sm_pct": ("SM", "%"),
    "dram_pct": ("DRAM", "%"),
    "top_stall": ("Top stall", None),
}
_LIMITERS_SHOWN = 2


@click.command()
@with_profile
@click.option("--fold", is_flag=True, help="Merge numbered siblings, such as layer_0 and layer_1.")
@click.option("--depth", type=click.IntRange(min=1), help="Only this many levels.")
@prose.top_option(None, "N longest regions, which include their ancestors")
@format_option
def regions(profile: Profile, fold: bool, depth: int | None, top: int | None, output_format: str) -> None:
    """Show the tree of NVTX regions with their time and limiters."""
    table = find_regions(profile, fold=fold)
    traced = {name: column for name, column in _ELAPSED.items() if table[name].notna().any()}
    notes = [ELAPSED_NOTE if traced else TIME_NOTE, table.attrs["missing"]]
    measured = (table["limiter"] != "unknown").any() or table[["sm_pct", "dram_pct", "top_stall"]].notna().any(
        axis=None
    )
    if depth:
        table = table[table["depth"] < depth]
    count, table = len(table), _longest_nodes(table, prose.row_limit(top, None, output_format))
    notes.insert(0, prose.cut_note(len(table), count, "regions, the longest"))
    if output_format == "table":
        names = map(_tree_name, table["name"], table["depth"], table["domain"], table["kind"])
        table = table.assign(name=list(names), limiter=table["limiter_mix"].map(_mix_text))
    print_table(table, output_format, {**_TIMES, **traced, **(_COUNTERS if measured else {})})
    prose.print_notes(notes, output_format)


def _longest_nodes(tree: pd.DataFrame, count: int | None) -> pd.DataFrame:
    """In tree order. A node is never longer than its parent, which wins a tie, so its ancestors come with it."""
    ranked = tree.sort_values(["duration_ns", "launches", "depth"], ascending=[False, False, True])
    return tree[tree.index.isin(ranked.index[:count])]


def _tree_name(name: str, depth: int, domain: str, kind: str) -> str:
    marks = [mark for mark, usual in ((domain, domain == DEFAULT_DOMAIN), ("start/end", kind == PUSH_POP)) if not usual]
    return "  " * depth + name + (f" [{', '.join(marks)}]" if marks and not depth else "")


def _mix_text(mix: dict[str, float]) -> str:
    if len(mix) == 1:
        return LIMITER_LABELS[next(iter(mix))]
    largest = list(mix.items())[:_LIMITERS_SHOWN]
    return ", ".join(f"{LIMITER_LABELS[limiter]} {format_quantity(share, 'share')}" for limiter, share in largest)
