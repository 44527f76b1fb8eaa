"""Files that hold the same launches: section files are merged, and an export of a report is not counted again."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kernelscope.model import schema as tables
from kernelscope.model.assemble import Report
from kernelscope.model.metric_store import MetricStore
from kernelscope.model.names import function_name
from kernelscope.model.schema import as_frame, stack

_MEASUREMENT = ["gpc__cycles_elapsed.max", tables.DURATION]
_IN_EVERY_SECTION = ("launch__", "device__", "profiler__", "numa__", "nvlink__", "c2clink__")
_PART_OF_A_KERNEL_FOLDER = re.compile(r"ncu\.(section_\w+|details)\.csv", re.IGNORECASE)

Key = tuple[int, int]
"""A launch's ID, and how often that ID came before: runs appended to one file each start at 0."""


class _Mark(NamedTuple):
    """What identifies a launch, and what identifies one measurement of it. Unknown is None, or 0."""

    function: str
    grid: str | None
    block: str | None
    process: int | None
    cycles: float
    duration_ns: float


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
    def in_a_kernel_folder(self) -> bool:
        return _PART_OF_A_KERNEL_FOLDER.fullmatch(PurePath(self.name).name) is not None

    @property
    def run(self) -> Hashable:
        """Equal for two files that give the same metrics of one run."""
        first = next(iter(self.marks.values()))
        return first.function, first.cycles or first.process

    @cached_property
    def launches(self) -> pd.DataFrame:
        return as_frame(self.report.launches)

    @cached_property
    def measured(self) -> frozenset[str]:
        names = as_frame(self.report.metrics)["metric"].unique().tolist()
        return frozenset(name for name in names if not name.startswith(_IN_EVERY_SECTION))

    @cached_property
    def marks(self) -> dict[Key, _Mark]:
        count = len(self.launches)

        def column(name: str) -> list[Any]:
            values = self.launches[name].tolist() if name in self.launches else [None] * count
            return [None if pd.isna(value) else value for value in values]

        measurements = MetricStore(as_frame(self.report.metrics), count).values(np.arange(count), _MEASUREMENT)
        facts = map(function_name, column("kernel")), column("grid"), column("block"), column("process")
        ids = column(tables.FILE_ID) if tables.FILE_ID in self.launches else range(count)
        seen: Counter[int] = Counter()
        marks = {}
        for launch_id, mark in zip(ids, map(_Mark, *facts, *np.nan_to_num(measurements).T.tolist()), strict=True):
            marks[launch_id, seen[launch_id]] = mark
            seen[launch_id] += 1
        return marks


class _Folder:
    """Its groups, filed so that thousands of runs of one program are not each compared with all others."""

    def __init__(self) -> None:
        self._groups: dict[frozenset[str], dict[Hashable, list[list[Found]]]] = defaultdict(lambda: defaultdict(list))

    def add(self, leader: Found, group: list[Found]) -> None:
        self._groups[leader.measured][leader.run].append(group)

    def candidates(self, found: Found) -> Iterator[list[Found]]:
        for measured, by_run in self._groups.items():
            only_a_copy_joins = measured == found.measured and not found.in_a_kernel_folder
            yield from by_run.get(found.run, []) if only_a_copy_joins else chain.from_iterable(by_run.values())


def merge(files: Sequence[Found]) -> list[Report]:
    """A report for every file, in order. One whose launches went into another's names it in `merged_into`."""
    from_ncu = [found for found in files if found.report.info.get("tool") == "ncu" and found.report.metrics is not None]
    replaced: dict[int, Report] = {}
    for group in _groups(from_ncu) if len(from_ncu) > 1 else []:
        if len(group) > 1:
            main = group[0] if group[0].binary else max(group, key=lambda found: tables.DURATION in found.measured)
            others = [found for found in group if found is not main]
            if not main.binary:
                replaced[id(main)] = _union([main, *others])
            replaced.update({id(found): _absorbed(found, main) for found in others})
    return [replaced.get(id(found), found.report) for found in files]


def _groups(files: Sequence[Found]) -> list[list[Found]]:
    groups: list[list[Found]] = []
    folders: dict[PurePath, _Folder] = defaultdict(_Folder)
    reports: dict[int | None, list[list[Found]]] = defaultdict(list)
    # The fullest come first and lead their groups.
    for found in sorted(files, key=lambda found: (not found.binary, -len(found.launches))):
        if not found.marks:
            continue
        folder, process = PurePath(found.report.info["path"]).parent, next(iter(found.marks.values())).process
        home = next((group for group in folders[folder].candidates(found) if _belongs(found, group)), None)
        if home is None and process:
            home = next((group for group in reports[process] if _is_counted(found, group[0])), None)
        if home is None:
            home = []
            groups.append(home)
            folders[folder].add(found, home)
            if found.binary:
                reports[process].append(home)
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
    return (found.in_a_kernel_folder and other.in_a_kernel_folder) or not _overlap(found, other)


def _absorbed(found: Found, main: Found) -> Report:
    notes = [f"repeats the launches of {main.name}, so it is not counted again"] if main.binary else []
    return Report({**found.report.info, "merged_into": main.name}, [], warnings=[*found.report.warnings, *notes])


def _union(parts: list[Found]) -> Report:
    """Where files disagree on a value, the first wins."""
    fullest = max(parts, key=lambda part: len(part.marks))
    positions = {key: position for position, key in enumerate(fullest.marks)}

    moves = [np.array([positions[key] for key in part.marks]) for part in parts]

    def stacked(attribute: str, schema: tables.Schema, identity: list[str]) -> pd.DataFrame | None:
        frames = [as_frame(getattr(part.report, attribute)) for part in parts]
        launches = [move[frame["launch"].to_numpy()] for move, frame in zip(moves, frames, strict=True) if len(frame)]
        if not launches:
            return None
        return stack(frames, schema).assign(launch=np.concatenate(launches)).drop_duplicates(identity)

    launches = pd.concat([part.launches for part in parts]).groupby(np.concatenate(moves)).first()
    return replace(
        parts[0].report,
        launches=launches,
        metrics=stacked("metrics", tables.METRICS, ["launch", "metric"]),
        catalog=pd.concat([as_frame(part.report.catalog) for part in parts]),
        nvtx=stacked("nvtx", tables.NVTX, list(tables.NVTX)),
        findings=stacked("findings", tables.FINDINGS, ["launch", "rule", "message"]),
    )
