"""Whether two runs are versions of one program at all. Among enough kernels, some resemble each other by chance."""

from collections.abc import Collection, Iterable

from kernelscope.analysis.comparison.matching.launch_groups import Groups, LaunchGroup, Pair

_ENOUGH_KERNELS = 4
_CERTAIN = ("override", "operator", "name", "function")
_SUGGESTIVE = (*_CERTAIN, "similar_name", "category")


def drop_chance_pairs(sides: list[Groups], paired: dict[LaunchGroup, Pair]) -> None:
    named = [group for group, pair in paired.items() if pair.matched_by in _SUGGESTIVE]
    one_side_unmatched = any(_mostly_outside(side, paired) for side in sides)
    if one_side_unmatched and all(_mostly_outside(side, set(named)) for side in sides):
        for group in [group for group, pair in paired.items() if pair.matched_by not in _CERTAIN]:
            del paired[group]


def are_unrelated(pairs: Iterable[Pair]) -> bool:
    """Whether most of the time on both sides is in kernels that have no partner."""
    pairs = list(pairs)
    matched = {group for pair in pairs if all(pair.sides) for side in pair.sides for group in side}
    return all(_mostly_outside([group for pair in pairs for group in pair.sides[side]], matched) for side in (0, 1))


def _mostly_outside(side: Groups, matched: Collection[LaunchGroup]) -> bool:
    inside, whole = sum(group.time_ns for group in side if group in matched), sum(group.time_ns for group in side)
    return len({group.name for group in side}) >= _ENOUGH_KERNELS and inside < whole / 2
