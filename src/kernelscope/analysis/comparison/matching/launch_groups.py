"""What gets matched: the launches of one kernel, at one shape, in one region and for one job."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import pandas as pd

from kernelscope.catalog.kernel_titles import FUSED, HELPER
from kernelscope.model.names import canonical_name
from kernelscope.model.schema import DIMENSION_COLUMNS
from kernelscope.model.titles import KernelTraits, kernel_traits

Path = tuple[str, ...]
Key = TypeVar("Key", bound=Hashable)

LANDMARKS = ("matmul", "convolution", "attention")
"""Kinds of work that no compiler fuses away, and so mark the same places in two runs of a model."""


class Work(NamedTuple):
    """What one launch gets done, which tuning tends to leave alone. NaN where it was not collected."""

    operations: float = math.nan
    bytes_read: float = math.nan


class Job(NamedTuple):
    """What a launch was for, as far as the profile says."""

    operators: Path = ()
    """The operator that launched it, and before that the backward operator that called that one."""
    shapes: str = ""
    between: tuple[int, ...] = ()
    """In a model, the landmarks before and after it, which tell one phase or part from another."""
    in_attention: bool = False
    """Part of attention that is spelled out, where the other run has a kernel for it."""


@dataclass(eq=False)
class LaunchGroup:
    """Repeats of one launch. Their times are samples of one quantity."""

    name: str
    shape: tuple[int, ...]
    """The dimensions of its grid and block. Empty if the file has none."""
    region: Path
    """Where it is matched: a path that both sides share, or its own."""
    job: Job
    category: str
    traits: KernelTraits
    work: Work
    launches: list[int] = field(default_factory=list)
    count: int = 0
    time_ns: float = 0.0
    sizes: list[tuple[int, float]] = field(default_factory=list)
    """Each launch's part of `count` and of `time_ns`."""
    home: Path = ()
    """The region that its time counts towards: that of the pair which the matching chose, whatever is corrected."""
    inner_homes: Mapping[int, Path] = field(default_factory=dict)
    """By launch, where a pair that spans regions has it in one further in that both runs have. It counts there."""

    def sizes_by_home(self) -> Iterable[tuple[Path, int, float]]:
        if not self.inner_homes:
            return [(self.home, self.count, self.time_ns)]
        sized = zip(self.launches, self.sizes, strict=True)
        return ((self.inner_homes.get(launch, self.home), *size) for launch, size in sized)

    def of_only(self, launches: Collection[int]) -> "LaunchGroup":
        kept = {launch: size for launch, size in zip(self.launches, self.sizes, strict=True) if launch in launches}
        if len(kept) == len(self.launches):
            return self
        sizes = list(kept.values())
        count, time_ns = sum(count for count, _ in sizes), sum(time_ns for _, time_ns in sizes)
        return replace(self, launches=list(kept), sizes=sizes, count=count, time_ns=time_ns)

    @property
    def first(self) -> int:
        return self.launches[0]

    @property
    def operation(self) -> str:
        return self.traits.operation

    @property
    def is_fused(self) -> bool:
        return self.traits.role == FUSED

    @property
    def is_helper(self) -> bool:
        return self.traits.role == HELPER


Groups = list[LaunchGroup]


@dataclass(eq=False)
class Pair:
    """Launch groups that do the same job. One side is empty if the job was added or removed."""

    baseline: list[LaunchGroup]
    candidate: list[LaunchGroup]
    matched_by: str
    path: Path = field(default=())
    counted_rounds: tuple[int, int] | None = None
    """`rounds`, where the matching saw how often each side did the job."""

    @property
    def sides(self) -> tuple[list[LaunchGroup], list[LaunchGroup]]:
        return self.baseline, self.candidate

    @property
    def rounds(self) -> tuple[int, int]:
        """How often each side did the job. Where it takes several launches, as often as the rarest of them."""
        if self.counted_rounds:
            return self.counted_rounds
        one_kernel = len({group.name for groups in self.sides for group in groups}) == 1
        before, after = ([group.count for group in groups] or [0] for groups in self.sides)
        return (sum(before), sum(after)) if one_kernel else (min(before), min(after))

    def of_only(self, baseline: Groups, candidate: Groups) -> "Pair":
        """A part of it."""
        part = Pair(baseline, candidate, self.matched_by, self.path)
        if self.counted_rounds:
            old, new = (
                max(round(rounds * _kept_share(groups, kept)), 1) if kept else 0
                for rounds, groups, kept in zip(self.counted_rounds, self.sides, part.sides, strict=True)
            )
            part.counted_rounds = old, new
        return part


def _kept_share(groups: Groups, kept: Groups) -> float:
    """Of the launches of the kernels that are left."""
    names = {group.name for group in kept}
    return sum(group.count for group in kept) / sum(group.count for group in groups if group.name in names)


def group_launches(launches: pd.DataFrame, regions: Mapping[int, Path], work: pd.DataFrame) -> list[LaunchGroup]:
    """The groups of these launches, which have a `job` column, in order of their first launch.

    `work` has Work's columns, by launch.
    """
    columns = (launches[name].tolist() for name in ("launch", "kernel", "job", "invocations", "duration_ns"))
    done = work.loc[launches["launch"], list(Work._fields)].to_numpy().tolist()
    groups: dict[tuple[str, tuple[int, ...], Path, Job], LaunchGroup] = {}
    rows = zip(*columns, _launch_shapes(launches), launches["category"].tolist(), done, strict=True)
    for launch, kernel, job, count, time_ns, shape, category, amounts in rows:
        key = (canonical_name(kernel), shape, regions.get(launch, ()), job)
        if key not in groups:
            groups[key] = LaunchGroup(*key, category, kernel_traits(kernel), Work(*amounts))
        groups[key].launches.append(launch)
        groups[key].sizes.append((count, time_ns))
        groups[key].count += count
        groups[key].time_ns += time_ns
    return list(groups.values())


def _launch_shapes(launches: pd.DataFrame) -> list[tuple[int, ...]]:
    dimensions = launches[DIMENSION_COLUMNS].fillna(-1).to_numpy("int64").tolist()
    return [tuple(sizes) if max(sizes) >= 0 else () for sizes in dimensions]


def grouped(*sides: Groups, key: Callable[[LaunchGroup], Key]) -> dict[Key, tuple[Groups, Groups]]:
    by_key: dict[Key, tuple[Groups, Groups]] = defaultdict(lambda: ([], []))
    for side, groups in enumerate(sides):
        for group in groups:
            by_key[key(group)][side].append(group)
    return by_key


def link(pair: Pair, paired: dict[LaunchGroup, Pair]) -> None:
    paired.update(dict.fromkeys([*pair.baseline, *pair.candidate], pair))


def launches_of(groups: Iterable[LaunchGroup]) -> list[int]:
    return sorted(launch for group in groups for launch in group.launches)
