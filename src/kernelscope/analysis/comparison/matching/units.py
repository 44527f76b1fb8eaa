"""What gets matched: the launches of one kernel, at one shape, in one region."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from kernelscope.model.names import canonical_name

Path = tuple[str, ...]


class Work(NamedTuple):
    """What one launch gets done, which tuning tends to leave alone. NaN where it was not collected."""

    operations: float = math.nan
    bytes_read: float = math.nan


@dataclass(eq=False)
class Unit:
    """Repeats of one launch. Their times are samples of one quantity."""

    name: str
    shape: str
    region: Path
    """Where it is matched: a path that both sides share, or its own."""
    launches: list[int]
    count: int
    work: Work

    @property
    def first(self) -> int:
        return self.launches[0]


@dataclass(eq=False)
class Pair:
    """Units that do the same job. One side is empty if the job was added or removed."""

    baseline: list[Unit]
    candidate: list[Unit]
    matched_by: str
    path: Path = field(default=())

    @property
    def sides(self) -> tuple[list[Unit], list[Unit]]:
        return self.baseline, self.candidate

    @property
    def rounds(self) -> tuple[int, int]:
        """How often each side did the job. Where it takes several launches, as often as the rarest of them."""
        one_kernel = len({unit.name for units in self.sides for unit in units}) == 1
        before, after = ([unit.count for unit in units] or [0] for units in self.sides)
        return (sum(before), sum(after)) if one_kernel else (min(before), min(after))


def make_units(launches: pd.DataFrame, regions: Mapping[int, Path], work: pd.DataFrame) -> list[Unit]:
    """The units of these launches, in order of their first launch. `work` has Work's columns, by launch."""
    shapes = (launches["grid"].fillna("") + launches["block"].fillna("")).tolist()
    rows = zip(
        launches["launch"].tolist(), launches["kernel"].tolist(), shapes, launches["invocations"].tolist(), strict=True
    )
    done = work.loc[launches["launch"], list(Work._fields)].to_numpy().tolist()
    units: dict[tuple[str, str, Path], Unit] = {}
    for (launch, kernel, shape, count), amounts in zip(rows, done, strict=True):
        key = (canonical_name(kernel), shape, regions.get(launch, ()))
        if key not in units:
            units[key] = Unit(*key, [], 0, Work(*amounts))
        units[key].launches.append(launch)
        units[key].count += count
    return list(units.values())


def launches_of(units: Iterable[Unit]) -> list[int]:
    return sorted(launch for unit in units for launch in unit.launches)
