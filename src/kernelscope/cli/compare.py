"""`kernelscope compare`."""

import math
from typing import Any

import click
import pandas as pd

from kernelscope._printable import printable
from kernelscope.analysis import comparison as comparing
from kernelscope.analysis.comparison import Comparison, display
from kernelscope.analysis.comparison.attribution import WATERFALLS
from kernelscope.analysis.comparison.elapsed import ELAPSED_TIME, KERNEL_TIME, NEEDS_TRACES, TIMES
from kernelscope.analysis.comparison.gate import SCOPES
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.cli import comparing as shared
from kernelscope.cli import paired_code, prose
from kernelscope.cli.options import Command, Loader
from kernelscope.cli.output import print_json, print_table
from kernelscope.errors import ReportError
from kernelscope.exports.cells import json_records
from kernelscope.exports.markdown import ROWS, comparison_markdown
from kernelscope.model.profile import Profile, take_launches

JSON_VERSION = 1
_TABLES = ("pairs", "causes", "evidence", "kernels", "regions", "metrics", "warnings")
_SIDE_FILTERS = {
    "nvtx": ("REGION", str, "Keep this NVTX region on the {} side only."),
    "include": ("NAME", str, "Keep this kernel on the {} side only."),
    "launch": ("ID", int, "Keep this launch on the {} side only."),
}

Gate = tuple[str, pd.DataFrame]


def _side_options(command: Command) -> Command:
    for name, (metavar, kind, text) in reversed(_SIDE_FILTERS.items()):
        for side in reversed(SIDES):
            option = click.option(f"--{side}-{name}", multiple=True, type=kind, metavar=metavar, help=text.format(side))
            command = option(command)
    return command


@click.command()
@click.argument("baseline")
@click.argument("candidate", required=False)
@shared.with_whole_runs
@_side_options
@shared.match_option
@shared.threshold_option
@shared.per_launch_option
@click.option("--fail-on-regression", "limit", type=shared.Percentage(), help="Exit 1 if slower by more than this.")
@click.option("--fail-by", type=click.Choice(SCOPES), help="Check each kernel or region as well as the total.")
@click.option("--time", type=click.Choice(TIMES), help="The total that the check takes.  [default: kernel]")
@click.option("--table", type=click.Choice(_TABLES), help="Print only this table. CSV holds the pairs by default.")
@click.option("--by", type=click.Choice(WATERFALLS), help="Print the change by kind of work, operator, module, …")
@click.option("--pair", type=int, help="Show this pair side by side.")
@click.option(
    "--code",
    type=click.Choice(paired_code.VIEWS),
    help="Show the pair's instruction mix, or its source lines or hot loops aligned.",
)
@click.option("--search", metavar="WORDS", help="Show the metrics whose name or label holds these words.")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    help=f"Rows per table.  [default: a screenful in a terminal, {ROWS} in Markdown, else all]",
)
@shared.format_option
def compare(baseline: str, candidate: str | None, loader: Loader, output_format: str, **options: Any) -> None:
    """Show which kernels account for the difference in time between two runs, and why.

    Each side is a report or a folder. Leave out CANDIDATE to compare two selections from one report. Exits 1 on a
    regression if --fail-on-regression is given, and 2 on bad input.
    """
    _check_usage(candidate, output_format, options)
    first = loader([baseline])
    second = first if candidate is None or candidate == baseline else loader([candidate])
    result = comparing.compare(
        _selected(first, "baseline", baseline, options),
        _selected(second, "candidate", candidate or baseline, options),
        matches=options["matches"],
        threshold=options["threshold"],
        per_launch=options["per_launch"],
    ).select(**options["filters"])
    shared.require_pairs(options["filters"], baseline, first, result)
    if options["time"] == ELAPSED_TIME and result.elapsed is None:
        raise ReportError(NEEDS_TRACES)
    by, time = options["fail_by"] or "total", options["time"] or KERNEL_TIME
    gate = None if options["limit"] is None else _gate(result, options["limit"], by, time)
    if output_format == "markdown":
        click.echo(comparison_markdown(result, gate=gate, top=options["top"] or ROWS), nl=False)
    elif options["code"]:
        paired_code.print_code(result, options["pair"], options["code"], options["top"], output_format)
    else:
        _print(result, gate, output_format, options)
        shared.print_warnings(result.warnings["message"])
    if gate:
        click.echo(gate[0], err=True)
        if output_format != "markdown":
            shared.print_cells(display.gate_cells(gate[1]), top=options["top"], err=True)
        click.get_current_context().exit(1 if len(gate[1]) else 0)


def _check_usage(candidate: str | None, output_format: str, options: dict[str, Any]) -> None:
    if candidate is None and not any(options[f"{side}_{name}"] for side in SIDES for name in _SIDE_FILTERS):
        raise click.UsageError("give a CANDIDATE, or choose two sides, as with --baseline-nvtx and --candidate-nvtx")
    if options["fail_by"] and options["limit"] is None:
        raise click.UsageError("--fail-by needs --fail-on-regression")
    if output_format == "markdown" and any(options[name] is not None for name in ("table", "pair", "search")):
        raise click.UsageError("--table, --pair and --search do not apply to Markdown")
    if options["by"] and (
        output_format == "markdown" or any(options[name] is not None for name in ("table", "pair", "search"))
    ):
        raise click.UsageError("--by is a table of its own, and does not go with --table, --pair, --search or Markdown")
    if options["code"] and (output_format == "markdown" or any(options[name] for name in ("table", "by", "search"))):
        raise click.UsageError("--code is a table of its own, and does not go with --table, --by, --search or Markdown")
    if options["search"] is not None and options["table"] not in (None, "metrics"):
        raise click.UsageError("--search applies only to the metrics table")
    if options["pair"] is not None and options["table"] in ("kernels", "regions"):
        raise click.UsageError(f"--pair does not apply to the {options['table']} table")


def _selected(profile: Profile, side: str, path: str, options: dict[str, Any]) -> Profile:
    nvtx, include, launches = (list(options[f"{side}_{name}"]) for name in _SIDE_FILTERS)
    profile = profile.select(nvtx=nvtx, include=include)
    if launches:
        if absent := set(launches) - set(profile.launches["launch"]):
            raise ReportError(f"{path}: the {side} has no launch {min(absent)}")
        profile = take_launches(profile, launches)
    if profile.launches["failed"].all():
        chosen = f" in the selection {', '.join(map(repr, nvtx + include))}" if nvtx or include else ""
        raise ReportError(f"{path}: the {side} has no launch that ran{chosen}")
    return profile


def _gate(result: Comparison, limit: float, by: str, time: str) -> Gate:
    found = result.regressions(limit, by=by, time=time)
    what = ("the total" if time == KERNEL_TIME else "the elapsed time") + ("" if by == "total" else f" or any {by}")
    outcome = "Failed: a regression" if len(found) else "Passed: no regression"
    sentence = f"{outcome} of more than {limit * 100:g}% in {what}."
    if result.elapsed is not None:
        other = KERNEL_TIME if time == ELAPSED_TIME else ELAPSED_TIME
        if result.regressions(limit, by=by, time=other).empty != found.empty:
            sentence += f" With --time {other}, it would {'pass' if len(found) else 'fail'}."
    return sentence, found


def _print(result: Comparison, gate: Gate | None, output_format: str, options: dict[str, Any]) -> None:
    pair, top = options["pair"], options["top"]
    name = options["table"] or ("metrics" if options["search"] is not None else None)
    if pair is not None:
        result.profiles(pair)  # refuses a pair that does not exist
    if output_format == "table":
        click.echo(f"Kernel time: {display.headline(result)}")
        if (elapsed := result.elapsed) is not None:
            click.echo(f"Elapsed time: {display.change_text(elapsed)}")
    if by := options["by"]:
        bars = result.waterfall(by, top=top, time=options["time"])
        if output_format == "table":
            shared.print_cells(
                display.waterfall_cells(bars, GROUPINGS[by].label_title + ", per GPU" * bars.attrs["per_gpu"])
            )
        else:
            _print_data(result, bars, output_format)
    elif output_format == "table":
        if name is None and pair is None and (parts := result.elapsed_parts) is not None:
            shared.print_cells(display.part_cells(parts.dropna(subset="delta_ns")))
        tables = [name] if name else ["pairs", "causes", *(["side_by_side"] if pair is not None else [])]
        top = top if pair is not None else prose.row_limit(top, None, output_format, lines_each=1.25 * len(tables))
        for table in tables:
            cells = _cells(result, table, _table(result, table, pair, options["search"]))
            shared.print_cells(cells, top=top)
    elif output_format == "json" and name is None and pair is None:
        print_json(_document(result, gate))
    else:
        name = name or ("pairs" if pair is None else "side_by_side")
        _print_data(result, _table(result, name, pair, options["search"]).iloc[:top], output_format)
    if lines := "\n".join(map(printable, result.missing.splitlines())):
        click.echo(f"\nFor firmer causes: {lines}", err=True)


def _print_data(result: Comparison, table: pd.DataFrame, output_format: str) -> None:
    """A CSV file is passed on without what was printed beside it, so each row has the serious warnings."""
    if output_format == "csv" and "caveat" not in table:
        table = table.assign(warnings=display.serious_warnings(result))
    print_table(table, output_format, {})


def _table(result: Comparison, name: str, pair: int | None, search: str | None) -> pd.DataFrame:
    if name == "side_by_side" and pair is not None:
        return result.side_by_side(pair)
    if name == "metrics":
        return result.diff(pair, search or "")
    table = getattr(result, name)
    return table if pair is None else table[table["pair"].eq(pair).fillna(False)]


def _cells(result: Comparison, name: str, table: pd.DataFrame) -> pd.DataFrame:
    if name == "pairs":
        # Names go last, where their length pushes nothing out of sight.
        cells = display.overview(table, result.causes).drop(columns="Evidence", errors="ignore")
        last = [heading for heading in ("Matched by", "Region", "Kernels") if heading in cells]
        return cells[[*cells.columns.drop(last), *last]]
    if name == "causes":
        size = table["pair"].map(result.pairs["delta_ns"].abs()).fillna(math.inf)  # the whole run's come first
        return display.cause_cells(table.loc[size.sort_values(ascending=False, kind="stable").index])
    if name == "regions":
        return display.region_cells(table)
    if name == "kernels":
        return display.time_cells(table).assign(Kernels=table["title"])
    if name == "warnings":
        return pd.DataFrame({"Kind": table["kind"], "Warning": table["message"]})
    if name == "side_by_side":
        columns = {"group": "", "quantity": "Quantity", "baseline": "Baseline", "candidate": "Candidate", "change": " "}
        return table[list(columns)].rename(columns=columns)
    values = {side.title(): list(map(format_quantity, table[f"{side}_value"], table["unit"])) for side in SIDES}
    extra = {"Cause": table["cause"]} if name == "evidence" else {" ": table["change"]}
    return pd.DataFrame({"Pair": display.pair_names(table["pair"]), **values, **extra, "Metric": table["metric"]})


def _document(result: Comparison, gate: Gate | None) -> dict[str, Any]:
    tables = {name: json_records(getattr(result, name)) for name in _TABLES if name != "metrics"}
    parts = result.elapsed_parts
    return {
        "version": JSON_VERSION,
        "total": json_records(pd.DataFrame([result.total]))[0],
        "elapsed": None if parts is None else json_records(pd.DataFrame([result.elapsed]))[0],
        "elapsed_parts": None if parts is None else json_records(parts),
        **tables,
        "missing": result.missing,
        "caveat": result.caveat,
        "regressions": json_records(gate[1]) if gate else None,
    }
