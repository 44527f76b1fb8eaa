"""Moves dictated launches into pairs of their own, and disturbs the other pairs as little as it can."""

from collections import defaultdict

from kernelscope.analysis.comparison.matching.launch_groups import Groups, LaunchGroup, Pair
from kernelscope.analysis.comparison.matching.overrides import Launches

OVERRIDE = "override"

Sides = tuple[Groups, Groups]


def corrected(pairs: list[Pair], dictated: list[Launches]) -> tuple[list[Pair], Sides]:
    """The pairs after the corrections, in no order, and the groups that have lost their partners."""
    owners = [{launch: number for number, both in enumerate(dictated) for launch in both[side]} for side in (0, 1)]
    made = [Pair([], [], OVERRIDE) for _ in dictated]
    kept: list[Pair] = []
    orphans: Sides = [], []
    counted = []
    for pair in pairs:
        taken, rest = _divided(pair, owners)
        if not taken:
            kept.append(pair)
            continue
        for number, sides in taken.items():
            _add(made[number].sides, sides)
        if (heir := _heir(pair, taken, rest, dictated)) is not None:
            _add(made[heir].sides, rest)
            counted.append((made[heir], pair))
        elif all(rest) or (any(rest) and not all(pair.sides)):
            kept.append(pair.of_only(*rest))
        else:
            _add(orphans, rest)
    for heir_pair, pair in counted:
        heir_pair.counted_rounds = pair.counted_rounds if _counts_as(heir_pair, pair) else None
    return [*kept, *made], orphans


def _divided(pair: Pair, owners: list[dict[int, int]]) -> tuple[dict[int, Sides], Sides]:
    """The pair's groups by the dictated pair that takes them, and those that none does."""
    taken: dict[int, Sides] = defaultdict(lambda: ([], []))
    rest: Sides = [], []
    for side, groups in enumerate(pair.sides):
        for group in groups:
            launches_by_owner = defaultdict(set)
            for launch in group.launches:
                launches_by_owner[owners[side].get(launch)].add(launch)
            for owner, launches in launches_by_owner.items():
                (rest if owner is None else taken[owner])[side].append(group.of_only(launches))
    return taken, rest


def _heir(pair: Pair, taken: dict[int, Sides], rest: Sides, dictated: list[Launches]) -> int | None:
    """The dictated pair that the rest of a fused group follows its partner into."""
    if any(_names(rest[side]) & _names(sides[side]) for sides in taken.values() for side in (0, 1)):
        return None  # single launches were picked out of a kernel's
    if len(taken) == 1 and all(*taken.values()):
        return next(iter(taken))
    for side in (0, 1):
        if rest[side] and not rest[1 - side] and len(_names(pair.sides[side])) > 1:
            return next((number for number, sides in taken.items() if sides[1 - side] and dictated[number][side]), None)
    return None


def _counts_as(heir: Pair, pair: Pair) -> bool:
    """Whether a side is as it was, so that the job still ran as often."""
    return any(sum(map(_count, new)) == sum(map(_count, old)) for new, old in zip(heir.sides, pair.sides, strict=True))


def _count(group: LaunchGroup) -> int:
    return group.count


def _names(groups: Groups) -> set[str]:
    return {group.name for group in groups}


def _add(sides: Sides, more: Sides) -> None:
    for groups, further in zip(sides, more, strict=True):
        groups.extend(further)
