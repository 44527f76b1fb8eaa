"""Filters that are applied after the matching, so that no kernel loses its partner to one."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kernelscope.analysis.comparison.matching.corrections import OVERRIDE
from kernelscope.analysis.comparison.matching.launch_groups import Groups, Pair, Path, launches_of
from kernelscope.analysis.comparison.matching.overrides import Launches
from kernelscope.model.profile import Profile
from kernelscope.model.selection import NameFilter, RegionFilter, as_patterns, as_selectors, path_matches


class Place(NamedTuple):
    """A part of the program, such as a region or a module."""

    launches: Launches
    holds: Callable[[Path], bool] = lambda _: False
    """Whether a region of the comparison lies in it. That may have a name that neither run has, such as `old → new`."""


@dataclass(frozen=True)
class Narrowing:
    wanted: Sequence[Launches] = ()
    """A pair stays, whole, if it has a launch in each of these."""
    unwanted: Sequence[Launches] = ()
    """A pair goes, whole, if it has a launch in any."""
    places: Sequence[Place] = ()
    """Of a pair that also ran elsewhere, only its repeats in these stay."""

    def __bool__(self) -> bool:
        return bool(self.wanted or self.unwanted or self.places)

    @classmethod
    def by_filters(
        cls, sides: Sequence[Profile], include: NameFilter, exclude: NameFilter, nvtx: RegionFilter, base: str | None
    ) -> "Narrowing":
        """For the filters of `Profile.select`."""
        included, excluded, regions = as_patterns(include), as_patterns(exclude), as_selectors(nvtx)

        def selected(names: NameFilter = None, within: RegionFilter = None) -> Launches:
            old, new = (side.select(include=names, nvtx=within, name_base=base).launches["launch"] for side in sides)
            return set(old.tolist()), set(new.tolist())

        def holds(path: Path) -> bool:
            return any(path_matches(path, region) for region in regions)

        return cls(
            [selected(included)] if included else [],
            [selected(excluded)] if excluded else [],
            [Place(selected(within=regions), holds)] if regions else [],
        )

    def passes(self, side: int, launch: int) -> bool:
        """Whether the launch would stay if it had no partner."""
        needed = (*self.wanted, *(place.launches for place in self.places))
        return all(launch in ids[side] for ids in needed) and not any(launch in ids[side] for ids in self.unwanted)

    def of(self, pair: Pair) -> Pair | None:
        """What is left of the pair: the same object if that is all of it."""
        if any(_touches(pair, ids) for ids in self.unwanted) or not all(_touches(pair, ids) for ids in self.wanted):
            return None
        left: Pair | None = pair
        for place in self.places:
            left = left and _within(left, place)
        return left


def _touches(pair: Pair, ids: Launches) -> bool:
    return any(not ids[side].isdisjoint(group.launches) for side in (0, 1) for group in pair.sides[side])


def _within(pair: Pair, place: Place) -> Pair | None:
    if place.holds(pair.path):
        return pair
    inside = [
        {launch for group in groups for launch in group.launches if launch in ids or place.holds(group.home)}
        for groups, ids in zip(pair.sides, place.launches, strict=True)
    ]
    if not any(inside):
        return None
    # A correction across regions must not bring one region's time into another.
    across = pair.matched_by == OVERRIDE and len(_homes(pair)) > 1
    kept = inside if across else _whole_repeats(pair, inside)
    if all(len(ids) == len(launches_of(groups)) for ids, groups in zip(kept, pair.sides, strict=True)):
        return pair
    part = pair.of_only(*(_only(groups, ids) for groups, ids in zip(pair.sides, kept, strict=True)))
    if across and len(homes := _homes(part)) == 1:
        part.path = homes.pop()
    return part


def _homes(pair: Pair) -> set[Path]:
    return {group.home for groups in pair.sides for group in groups}


def _whole_repeats(pair: Pair, inside: list[set[int]]) -> list[set[int]]:
    """Adds the rest of each repeat of the job. A side with nothing inside gives its repeats of the same turns."""
    rounds = pair.rounds
    turns = [_turns(groups, count) for groups, count in zip(pair.sides, rounds, strict=True)]
    touched = [{turns[side][launch] for launch in inside[side]} for side in (0, 1)]
    kept = []
    for side, groups in enumerate(pair.sides):
        if {group.name for group in _only(groups, inside[side])} == {group.name for group in groups}:
            kept.append(inside[side])
        elif not inside[side] and touched[1 - side] == set(turns[1 - side].values()):
            kept.append(set(turns[side]))
        else:
            wanted = touched[side] or (touched[1 - side] if rounds[0] == rounds[1] else set())
            kept.append({launch for launch, turn in turns[side].items() if turn in wanted})
    return kept


def _turns(groups: Groups, rounds: int) -> dict[int, int]:
    """By launch, the repeat of the job that it belongs to."""
    launches = launches_of(groups)
    return {launch: position * rounds // len(launches) for position, launch in enumerate(launches)}


def _only(groups: Groups, launches: Collection[int]) -> Groups:
    return [part for group in groups if (part := group.of_only(launches)).launches]
