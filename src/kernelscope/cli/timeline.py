"""`kernelscope timeline`."""

from collections.abc import Iterator
from typing import NamedTuple

import click
import pandas as pd

from kernelscope.analysis.missing import NOT_RECORDED
from kernelscope.analysis.timeline import Timeline
from kernelscope.analysis.timeline import timeline as find_timeline
from kernelscope.analysis.timeline.regions import region_table
from kernelscope.analysis.timeline.steps import REPEAT
from kernelscope.analysis.timeline.summaries import host_range_summary
from kernelscope.analysis.timeline.tracks import tracks
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.cli import prose
from kernelscope.cli import timeline_cells as cells
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import print_table
from kernelscope.errors import ReportError
from kernelscope.model.profile import Profile


class _Listing(NamedTuple):
    attribute: str
    cut_by: str | None
    """The column whose largest values are kept when not all rows are shown. Without one, the first rows are."""
    if_empty: str


_NO_RANKS = "No collective ran on two of these devices. Name the traces of all ranks, or their folder."
_LISTINGS = {
    "devices": _Listing("devices", None, "No launches."),
    "steps": _Listing("steps", None, "No steps: put an NVTX range around each, or call the PyTorch profiler's step()."),
    "regions": _Listing("regions", "span_ns", "No launches."),
    "gaps": _Listing("gaps", "duration_ns", "No device was ever idle."),
    "ranks": _Listing("ranks", "delay_ns", _NO_RANKS),
    "collectives": _Listing("collectives", "waiting_ns", _NO_RANKS),
    "calls": _Listing(
        "host_calls", "duration_ns", str(NOT_RECORDED.of("timeline", what="API calls", how="nsys profile --trace cuda"))
    ),
    "ranges": _Listing(
        "host_ranges", None, str(NOT_RECORDED.of("timeline", what="ranges", how="nsys profile --trace cuda,nvtx"))
    ),
    "samples": _Listing(
        "samples",
        None,
        str(NOT_RECORDED.of("timeline", what="sampled metrics", how="nsys profile --gpu-metrics-devices all")),
    ),
}
_WITHOUT_TIMES = ("ranges", "calls", "samples")
_FOLDED = {"regions": region_table, "ranges": host_range_summary}
_PIPED_ROWS = 50
_OVERVIEW_ROWS = 6
_PARTS_NOTE = "Communication and copies count only where no compute hides them, so the four parts add up to the span."
_FILTER_NOTE = "A filter keeps the stretches in which its launches follow one another, and all that ran in those."
_REPEAT_NOTE = "No range marks the steps. These are repeats of one sequence of launches: iterations, or layers."


@click.command()
@with_profile
@click.option(
    "--table", "name", type=click.Choice(list(_LISTINGS)), help="Only this table. [default in csv and json: devices]"
)
@click.option(
    "--fold", is_flag=True, help="In regions and ranges, merge numbered siblings such as layer_0 and layer_1."
)
@prose.top_option(_PIPED_ROWS, "N longest rows of a table")
@format_option
def timeline(profile: Profile, name: str | None, fold: bool, top: int | None, output_format: str) -> None:
    """Split a trace's elapsed time into compute, communication, copies and idle time, and say why the GPU idled."""
    if fold and name not in _FOLDED:
        raise click.UsageError("--fold applies only to --table regions and --table ranges")
    found = find_timeline(profile)
    names = cells.Names(profile, found.devices)
    notes: list[str] = []
    if name is None and output_format == "table" and len(found.devices):
        notes += _overview(found, names, top or _OVERVIEW_ROWS)
    else:
        chosen = _tables_to_print(profile, found, name)[: None if output_format == "table" else 1]
        limit = prose.row_limit(top, _PIPED_ROWS, output_format, lines_each=len(chosen))
        for position, each in enumerate(chosen):
            table = _FOLDED[each](profile, fold=True) if fold else getattr(found, _LISTINGS[each].attribute)
            click.echo("\n" * bool(position), nl=False)
            notes += _listing(each, table, names, limit, output_format)
    filtered = not all(track.is_whole for track in tracks(profile))
    prose.print_notes([*notes, _FILTER_NOTE if filtered else "", found.missing], output_format)


def _tables_to_print(profile: Profile, found: Timeline, name: str | None) -> list[str]:
    """A summary has no timeline, but may say what the host did."""
    if len(found.devices) or name in _WITHOUT_TIMES:
        return [name or "devices"]
    held = [] if name else [each for each in _WITHOUT_TIMES if len(getattr(found, _LISTINGS[each].attribute))]
    if not held:
        raise ReportError(
            f"{', '.join(profile.reports['report'][:3])}: {found.missing or 'no traced launch is selected'}"
        )
    return held


def _listing(
    name: str, table: pd.DataFrame, names: cells.Names, limit: int | None, output_format: str
) -> Iterator[str]:
    """Prints one table, and yields its notes."""
    _, cut_by, if_empty = _LISTINGS[name]
    shown = table.iloc[:limit]
    if cut_by and limit:
        shown = table.sort_values(cut_by, ascending=False, kind="stable").iloc[:limit]
        shown = shown.sort_index() if name in ("regions", "ranks") else shown
    if output_format != "table":
        print_table(shown, output_format, {})
    elif len(shown):
        click.echo(cells.TABLES[name](shown, names))
    yield prose.cut_note(len(shown), len(table), name + (", the longest" if cut_by else "")) if len(table) else if_empty
    if name == "steps" and (table["basis"] == REPEAT).any():
        yield _REPEAT_NOTE


def _overview(found: Timeline, names: cells.Names, rows: int) -> Iterator[str]:
    """Prints the start of each table that has something to say, and yields the notes."""
    devices, steps, ranks, samples = found.devices, found.steps, found.ranks, found.samples
    click.echo(cells.devices(devices, names))
    if len(steps) > len(devices):
        click.echo("\n" + cells.steps(steps if len(steps) <= rows else _telling_steps(steps, rows), names))
    if devices["idle_ns"].any():
        click.echo("\n" + cells.reasons(found.gaps))
    if len(ranks):
        click.echo("\n" + cells.ranks(ranks, names))
    if len(samples):
        busiest = samples.sort_values("mean", key=lambda mean: mean.where(samples["unit"] == "%"), ascending=False)
        click.echo("\n" + cells.samples(busiest.iloc[:rows], names))
    yield from _straggler_notes(ranks, names)
    if devices[["communication_ns", "exposed_transfer_ns"]].any(axis=None):
        yield _PARTS_NOTE
    if (devices["hidden_share"] == 0).all():
        yield "Compute hides none of the communication."
    if len(steps) > len(devices) and (steps["basis"] == REPEAT).any():
        yield _REPEAT_NOTE
    if len(steps) and (outside := devices["span_ns"].sum() - steps["span_ns"].sum()) > devices["span_ns"].sum() / 10:
        yield f"{format_quantity(outside, 'ns')} of the span is in no step, as a start-up is."
    more = {"steps": steps, "gaps": found.gaps, "collectives": ranks, "calls": found.host_calls}
    more |= {"ranges": found.host_ranges, "samples": samples}
    offered = [*(name for name, table in more.items() if len(table)), *["regions"] * names.has_regions]
    yield f"In full: --table {'|'.join(offered)}. What to do: kernelscope opportunities." if offered else ""


def _telling_steps(steps: pd.DataFrame, rows: int) -> pd.DataFrame:
    """Each device's median step and, if there is room, its first and its longest."""
    devices = steps.groupby(["report", "device"], sort=False, dropna=False)
    chosen = []
    for _, own in devices:
        by_span = own.sort_values("span_ns", kind="stable").index
        roles = {"first": own.index[0], f"median of {len(own):,}": by_span[len(own) // 2], "longest": by_span[-1]}
        shown = pd.Series(roles) if len(roles) * devices.ngroups <= rows else pd.Series(roles).iloc[1:2]
        chosen.append(own.loc[shown.to_numpy()].assign(role=shown.index))
    table = pd.concat(chosen)
    return table.assign(step=table["role"] + ": " + table["step"])


def _straggler_notes(ranks: pd.DataFrame, names: cells.Names) -> Iterator[str]:
    stragglers = ranks[ranks["straggler"]]
    for name, row in zip(names.devices(stragglers), stragglers.to_dict("records"), strict=True):
        yield (
            f"{name} is the straggler: it came last to {row['last_to_arrive']:,} of "
            f"{counted(row['collectives'], 'collective')}, and kept the others waiting for "
            f"{format_quantity(row['delay_ns'], 'ns')}."
        )
    if len(ranks) and stragglers.empty:
        yield "No device stands out as a straggler."
