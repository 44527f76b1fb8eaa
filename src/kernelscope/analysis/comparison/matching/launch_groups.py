"""What gets matched: the launches of one kernel, at one shape, in one region."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from kernelscope.model.names import canonical_name
from kernelscope.model.schema import DIMENSION_COLUMNS

Path = tuple[str, ...]


class Work(NamedTuple):
    """What one launch gets done, which tuning tends to leave alone. NaN where it was not collected."""

    operations: float = math.nan
    bytes_read: float = math.nan


@dataclass(eq=False)
class LaunchGroup:
    """Repeats of one launch. Their times are samples of one quantity."""

    name: str
    shape: tuple[int, ...]
    """The dimensions of its grid and block. Empty if the file has none."""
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
    """Launch groups that do the same job. One side is empty if the job was added or removed."""

    baseline: list[LaunchGroup]
    candidate: list[LaunchGroup]
    matched_by: str
    path: Path = field(default=())

    @property
    def sides(self) -> tuple[list[LaunchGroup], list[LaunchGroup]]:
        return self.baseline, self.candidate

    @property
    def rounds(self) -> tuple[int, int]:
        """How often each side did the job. Where it takes several launches, as often as the rarest of them."""
        one_kernel = len({group.name for groups in self.sides for group in groups}) == 1
        before, after = ([group.count for group in groups] or [0] for groups in self.sides)
        return (sum(before), sum(after)) if one_kernel else (min(before), min(after))


def group_launches(launches: pd.DataFrame, regions: Mapping[int, Path], work: pd.DataFrame) -> list[LaunchGroup]:
    """The groups of these launches, in order of their first launch. `work` has Work's columns, by launch."""
    dimensions = launches[DIMENSION_COLUMNS].fillna(-1).to_numpy("int64").tolist()
    shapes = [tuple(sizes) if max(sizes) >= 0 else () for sizes in dimensions]
    rows = zip(
        launches["launch"].tolist(), launches["kernel"].tolist(), shapes, launches["invocations"].tolist(), strict=True
    )
    done = work.loc[launches["launch"], list(Work._fields)].to_numpy().tolist()
    groups: dict[tuple[str, tuple[int, ...], Path], LaunchGroup] = {}
    for (launch, kernel, shape, count), amounts in zip(rows, done, strict=True):
        key = (canonical_name(kernel), shape, regions.get(launch, ()))
        if key not in groups:
            groups[key] = LaunchGroup(*key, [], 0, Work(*amounts))
        groups[key].launches.append(launch)
        groups[key].count += count
    return list(groups.values())


def launches_of(groups: Iterable[LaunchGroup]) -> list[int]:
    return sorted(launch for group in groups for launch in group.launches)
