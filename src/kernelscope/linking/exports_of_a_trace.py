"""Counts a traced run once, however many exports of it there are: its report, its database and its summaries."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from pathlib import PurePath

import pandas as pd

from kernelscope.linking.trace_files import GPU_PARTS, PARTS, Total, TraceFile
from kernelscope.model import problems, schema
from kernelscope.model.assemble import Report
from kernelscope.model.diagnostics import Diagnostic, Problem

Run = list[TraceFile]
"""Led by its fullest file."""

_LAUNCHES = schema.LAUNCHES.name
_WITH_LAUNCHES = (schema.LAUNCHES, schema.METRICS, schema.NVTX)
_KEY_AVERAGES = "pytorch-table"
_ROUNDING = 1e-3


def merge_traces(reports: Sequence[Report], named_by_user: Collection[str]) -> list[Report]:
    """A report for every file, in order. One that is part of another's run names that in `merged_into`."""
    files = [
        TraceFile(report, report.name in named_by_user)
        for report in reports
        if report.info.get("tool") in ("nsys", "pytorch") and report.tables and "format" in report.info
    ]
    merged = {report.name: report for report in reports}
    tables = [file for file in files if file.format == _KEY_AVERAGES]
    for table in tables:
        if fuller := _fuller_than_table(table, reports):
            merged[table.report.name] = _absorbed(table, fuller, problems.TABLE_BESIDE_PROFILE)
    others = [file for file in files if file.parts and file not in tables]
    runs, doubts = _runs(others) if len(others) > 1 else ([[file] for file in others], [])
    for main, *rest in runs:
        whole = merged[main.report.name] = _united([main, *rest])
        merged.update({file.report.name: _absorbed(file, whole, problems.PART_OF_A_RUN) for file in rest})
        if not any(file.parts & GPU_PARTS for file in (main, *rest)):
            doubts.append(problems.NSYS_HOST_ONLY.of(whole.name))
    for doubt in doubts:
        merged[doubt.subject] = merged[doubt.subject].but(warnings=[*merged[doubt.subject].warnings, doubt])
    return list(merged.values())


def _runs(files: list[TraceFile]) -> tuple[list[Run], list[Diagnostic]]:
    runs: list[Run] = []
    doubts = []
    # Filed so that thousands of runs in a sweep are not each compared with all others.
    filed: dict[Hashable, list[Run]] = defaultdict(list)
    for file in sorted(files, key=lambda file: file.fullness, reverse=True):
        candidates = [run for key in _keys(file) for run in filed[key]]
        home = next((run for run in candidates if _belongs(file, run)), None)
        if home and (twin := next((other for other in home if _both_were_asked_for(file, other)), None)):
            doubts.append(problems.SAME_LAUNCHES_TWICE.of(file.report.name, other=twin.report.name))
            runs.append([file])
            continue
        if home is None:
            if namesake := next((run[0] for run in candidates if _named_alike(file, run[0])), None):
                doubts.append(problems.NAMESAKE_DIFFERS.of(file.report.name, other=namesake.report.name))
            runs.append(home := [])
        home.append(file)
        for key in _keys(file):
            filed[key].append(home)
    return runs, doubts


def _keys(file: TraceFile) -> Iterator[Hashable]:
    yield file.folder, file.stem
    yield from ((part, total.invocations, total.duration_ns) for part, total in file.totals.items())


def _named_alike(file: TraceFile, other: TraceFile) -> bool:
    """As nsys names the files of one run."""
    return file.report.info["tool"] == "nsys" and (file.folder, file.stem) == (other.folder, other.stem)


def _belongs(file: TraceFile, run: Run) -> bool:
    """Files that nsys named alike need only not contradict each other. Any others must agree to the nanosecond."""
    if any(_surely_differ(file, other) for other in run):
        return False
    named_alike = any(_named_alike(file, other) for other in run)
    agreements = [
        _same_kernels(file, other)
        if named_alike and part == _LAUNCHES and (file.counts_by_range or other.counts_by_range)
        else _agree(total, other.totals[part], _ROUNDING if named_alike else 0)
        for part, total in file.totals.items()
        for other in [next((other for other in run if part in other.totals), None)]
        if other
    ]
    return all(agreements) and (named_alike or bool(agreements))


def _surely_differ(file: TraceFile, other: TraceFile) -> bool:
    """Short runs can have equal totals by chance, so names and folders speak too."""
    tools, ranks = ({one.report.info.get(key) for one in (file, other)} for key in ("tool", "rank"))
    if len(tools) > 1 or len({rank for rank in ranks if pd.notna(rank)}) > 1:
        return True
    if file.named_by_nsys and other.named_by_nsys and file.stem != other.stem:
        return True
    summaries = not (file.is_timeline or other.is_timeline)
    alike = file.fullness == other.fullness and file.parts == other.parts
    if file.folder != other.folder:
        return alike or summaries
    return summaries and alike and file.stem != other.stem and not file.has_the_rows_of(other)


def _agree(one: Total, other: Total, tolerance: float) -> bool:
    times = [(one.duration_ns, other.duration_ns), (one.span_ns, other.span_ns)]
    return one.invocations == other.invocations and all(
        own is None or theirs is None or math.isclose(own, theirs, rel_tol=tolerance) for own, theirs in times
    )


def _same_kernels(file: TraceFile, other: TraceFile) -> bool:
    """Listed under each of its ranges, a kernel can only have been counted more often."""
    by_range, plain = (file, other) if file.counts_by_range else (other, file)
    return by_range.totals[_LAUNCHES].invocations >= plain.totals[_LAUNCHES].invocations


def _both_were_asked_for(file: TraceFile, other: TraceFile) -> bool:
    """Two copies of a file that the user named are both kept, as ncu's are."""
    copies = (file.format, file.fullness, file.totals) == (other.format, other.fullness, other.totals)
    different_reports = file.named_by_nsys and file.report.info["path"] != other.report.info["path"]
    return file.named_by_user and other.named_by_user and copies and not different_reports


def _united(run: Run) -> Report:
    """The first file, with the parts that only the others have."""
    main = run[0]
    if len(run) == 1:
        return main.report
    tables: dict[str, pd.DataFrame] = {}
    for part in PARTS:
        holders = [file for file in run if part.name in file.parts]
        if part is schema.LAUNCHES and holders and holders[0].is_printed and not holders[0].is_timeline:
            # Where no range holds another, the summary by range has the right totals, and regions too.
            exact = (file for file in holders if _agree(file.totals[_LAUNCHES], holders[0].totals[_LAUNCHES], 0))
            source = max(exact, key=lambda file: len(file.report[schema.NVTX]) > 0)
            tables.update({table.name: source.report[table] for table in _WITH_LAUNCHES})
        elif part is schema.TRANSFERS and holders:
            tables[part.name] = _with_sizes([file.report[part] for file in holders])
        elif holders and part.name not in main.parts:
            tables[part.name] = max((file.report[part] for file in holders), key=len)
    return _with_process(main.report.but(**tables))


def _with_sizes(listings: list[pd.DataFrame]) -> pd.DataFrame:
    """nsys sums up the times of copies in one report, and their sizes in another."""
    timed, sized = (next((rows for rows in listings if rows[name].count()), None) for name in ("duration_ns", "bytes"))
    if timed is None or sized is None or timed["bytes"].count():
        return listings[0] if timed is None else timed
    keys = ["direction", "invocations"]
    sizes = timed[keys].merge(sized.drop_duplicates(keys, keep=False), "left", on=keys)["bytes"].to_numpy()
    return timed.assign(bytes=sizes, bytes_per_s=sizes * 1e9 / timed["duration_ns"].where(timed["duration_ns"] > 0))


def _with_process(report: Report) -> Report:
    """The list of API calls names the process, which the list of GPU work does not."""
    calls = report[schema.HOST_CALLS]
    processes = calls["process"].dropna().unique() if "process" in calls else []
    work = {table.name: report[table] for table in (schema.LAUNCHES, schema.TRANSFERS)}
    nameless = {name: rows for name, rows in work.items() if "process" not in rows or not rows["process"].count()}
    if len(processes) != 1:
        return report
    return report.but(**{name: rows.assign(process=processes[0]) for name, rows in nameless.items()})


def _absorbed(file: TraceFile, main: Report, note: Problem) -> Report:
    """What was doubted of its rows no longer matters."""
    info = {**file.report.info, "merged_into": main.name}
    return Report(info, warnings=[note.of(file.report.name, other=main.name)])


def _fuller_than_table(table: TraceFile, reports: Sequence[Report]) -> Report | None:
    """A program's log often has the table of `key_averages`, and lies beside the profile of its run."""
    for other in reports:
        if other.info.get("format") == _KEY_AVERAGES or other[schema.LAUNCHES].empty:
            continue
        beside = PurePath(other.info["path"]).parent == table.folder and not table.named_by_user
        if beside or (other.info.get("tool") == "pytorch" and _is_summed_up(other, table.report)):
            return other
    return None


def _is_summed_up(trace: Report, table: Report) -> bool:
    """Whether each row is the sum of one of the trace's kernels, whose name it may cut short."""
    launches, rows = trace[schema.LAUNCHES], table[schema.LAUNCHES]
    kernels = launches.groupby("kernel")["duration_ns"].agg(["size", "sum"])

    def is_listed(name: str, count: float, duration: float) -> bool:
        named = kernels[kernels.index.str.startswith(name.removesuffix("..."))]
        return bool(((named["size"] == count) & ((named["sum"] - duration).abs() <= _ROUNDING * duration)).any())

    return len(rows) > 0 and all(map(is_listed, rows["kernel"], rows["invocations"], rows["duration_ns"]))
