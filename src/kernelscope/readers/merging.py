"""Files that hold the same launches: section files are merged, and an export of a report is not counted again."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

import pandas as pd

from kernelscope.model import tables
from kernelscope.model.assemble import Report
from kernelscope.model.names import function_name
from kernelscope.model.tables import conform

FILE_ID = "ncu_id"
"""The column in which text readers give the ID that ncu printed."""

_CYCLES = "gpc__cycles_elapsed.max"
_IN_EVERY_SECTION = ("launch__", "device__", "profiler__", "numa__", "nvlink__", "c2clink__")
_PART_OF_A_KERNEL_FOLDER = re.compile(r"ncu\.(section_\w+|details)\.csv", re.IGNORECASE)

Key = tuple[object, int]
"""A launch's ID, and how often that ID came before: runs appended to one file each start at 0."""


class _Mark(NamedTuple):
    """What identifies a launch, and what identifies one measurement of it. Unknown is None."""

    function: str
    grid: str | None
    block: str | None
    process: int | None
    cycles: float | None
    duration_ns: float | None


@dataclass
class Found:
    report: Report
    scanned: bool
    """Whether it was found in a folder or an archive, rather than named by the user."""

    @property
    def name(self) -> str:
        return str(self.report.info["report"])

    @property
    def binary(self) -> bool:
        return self.report.info.get("format") == "ncu-rep"

    @cached_property
    def launches(self) -> pd.DataFrame:
        return pd.DataFrame(self.report.launches).reset_index(drop=True)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return conform(self.report.metrics, tables.METRICS)

    @cached_property
    def measured(self) -> frozenset[str]:
        return frozenset(name for name in self.metrics["metric"].unique() if not name.startswith(_IN_EVERY_SECTION))

    @cached_property
    def marks(self) -> dict[Key, _Mark]:
        def column(name: str) -> list:
            values = self.launches[name].tolist() if name in self.launches else [None] * len(self.launches)
            return [None if pd.isna(value) else value for value in values]

        def metric(name: str) -> list[float | None]:
            rows = self.metrics[(self.metrics["metric"] == name) & self.metrics["value"].notna()]
            return list(map(dict(zip(rows["launch"], rows["value"], strict=True)).get, range(len(self.launches))))

        ids = self.launches[FILE_ID] if FILE_ID in self.launches else self.launches.index.to_series()
        keys = zip(ids.astype("str"), ids.groupby(ids, dropna=False).cumcount(), strict=True)
        functions = map(function_name, column("kernel"))
        facts = (
            functions,
            column("grid"),
            column("block"),
            column("process"),
            metric(_CYCLES),
            metric(tables.DURATION),
        )
        return dict(zip(keys, map(_Mark, *facts), strict=True))


def merge(files: Sequence[Found]) -> list[Report]:
    """A report for every file, in order. One whose launches went into another's names it in `merged_into`."""
    from_ncu = [found for found in files if found.report.info.get("tool") == "ncu"]
    replaced: dict[int, Report] = {}
    for group in _groups(from_ncu) if len(from_ncu) > 1 else []:
        if len(group) > 1:
            main = group[0] if group[0].binary else max(group, key=lambda found: tables.DURATION in found.measured)
            others = [found for found in group if found is not main]
            if not main.binary:
                replaced[id(main)] = _union([main, *others])
            replaced.update({id(found): _absorbed(found, main) for found in others})
    reports = [replaced.get(id(found), found.report) for found in files]
    return [
        replace(report, launches=pd.DataFrame(report.launches).drop(columns=FILE_ID, errors="ignore"))
        for report in reports
    ]


def _groups(files: Sequence[Found]) -> list[list[Found]]:
    groups: list[list[Found]] = []
    neighbours: dict[Hashable, list[list[Found]]] = defaultdict(list)
    # The fullest come first and lead their groups.
    for found in sorted(files, key=lambda found: (not found.binary, -len(found.launches))):
        if not found.marks:
            continue
        folder, process = PurePath(found.report.info["path"]).parent, next(iter(found.marks.values())).process
        home = next((group for group in neighbours[folder] if _belongs(found, group)), None)
        if home is None and process:
            home = next((group for group in neighbours[process] if _is_counted(found, group[0])), None)
        if home is None:
            home = []
            groups.append(home)
            neighbours[folder].append(home)
            if found.binary:
                neighbours[process].append(home)
        home.append(found)
    return groups


def _belongs(found: Found, group: list[Found]) -> bool:
    if not _same_launches(found, group[0]):
        return False
    if any(_is_counted(found, member) for member in group):
        return True
    if group[0].binary:
        return False
    return all(_are_sections(found, member) for member in group)


def _is_counted(found: Found, other: Found) -> bool:
    """Whether `found` repeats the very measurements of `other`. Two files that the user named are both kept."""
    if not (_same_launches(found, other) and _same_measurement(found, other)):
        return False
    if found.scanned or other.scanned or not _overlap(found, other):
        return True
    note = f"holds the same launches as {other.name}, so totals count them twice"
    if note not in found.report.warnings:
        found.report.warnings.append(note)
    return False


def _same_launches(found: Found, other: Found) -> bool:
    for key, mark in found.marks.items():
        partner = other.marks.get(key)
        if partner is None or not all(a == b or None in (a, b) for a, b in zip(mark[:3], partner[:3], strict=True)):
            return False
    return True


def _same_measurement(found: Found, other: Found) -> bool:
    for key, mark in found.marks.items():
        partner = other.marks[key]
        if mark.process and partner.process and mark.process != partner.process:
            return False
        if mark.cycles and partner.cycles:
            same = abs(mark.cycles - partner.cycles) < 1
        elif mark.duration_ns and partner.duration_ns:
            # ncu prints two decimals of the unit that suits the value.
            unit = 1000 ** (math.log10(min(max(mark.duration_ns, 1), 1e12)) // 3)
            same = abs(mark.duration_ns - partner.duration_ns) <= 0.00501 * unit
        else:
            same = mark.process is not None and mark.process == partner.process
        if not same:
            return False
    return True


def _overlap(found: Found, other: Found) -> bool:
    return 2 * len(found.measured & other.measured) >= min(len(found.measured), len(other.measured))


def _are_sections(found: Found, other: Found) -> bool:
    """Sections measure different things. Two runs of one program measure the same things, and stay two."""
    named = all(_PART_OF_A_KERNEL_FOLDER.fullmatch(PurePath(part.name).name) for part in (found, other))
    return named or not _overlap(found, other)


def _absorbed(found: Found, main: Found) -> Report:
    notes = [f"repeats the launches of {main.name}, so it is not counted again"] if main.binary else []
    return Report({**found.report.info, "merged_into": main.name}, [], warnings=[*found.report.warnings, *notes])


def _union(parts: list[Found]) -> Report:
    """Where files disagree on a value, the first wins."""
    positions = {key: position for position, key in enumerate(max((part.marks for part in parts), key=len))}

    def stacked(tables_of_parts: list[tables.Rows | None], schema: tables.Schema, identity: list[str]) -> pd.DataFrame:
        frames = []
        for part, rows in zip(parts, tables_of_parts, strict=True):
            frame = conform(rows, schema)
            frames.append(frame.assign(launch=frame["launch"].map(dict(enumerate(map(positions.get, part.marks))))))
        return pd.concat(frames).groupby(identity, as_index=False, sort=False, dropna=False).first()

    launches = pd.concat([part.launches.set_axis([positions[key] for key in part.marks]) for part in parts])
    reports = [part.report for part in parts]
    return replace(
        reports[0],
        launches=launches.groupby(level=0).first(),
        metrics=stacked([part.metrics for part in parts], tables.METRICS, ["launch", "metric"]),
        catalog=pd.concat([conform(report.catalog, tables.CATALOG) for report in reports]),
        nvtx=stacked([report.nvtx for report in reports], tables.NVTX, list(tables.NVTX)),
        findings=stacked([report.findings for report in reports], tables.FINDINGS, ["launch", "rule", "message"]),
    )
