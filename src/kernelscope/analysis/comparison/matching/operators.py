"""Pairs the kernels that ran for the same operator on the same shapes, whatever the library chose for it."""

from collections import Counter

from kernelscope.analysis.comparison.matching.launch_groups import Groups, LaunchGroup, Pair, grouped, link


def pair_by_operator(old: Groups, new: Groups, paired: dict[LaunchGroup, Pair]) -> None:
    """Within an operator, a kernel goes with itself and else with its kind of work.

    So a convolution is paired with a convolution, and the conversions around only one of them are left over.
    """
    known = ([group for group in side if group.job.shapes and group not in paired] for side in (old, new))
    for before, after in grouped(
        *known, key=lambda group: (group.job.operators, group.job.shapes, group.category)
    ).values():
        if not (before and after):
            continue
        same_kernels = {group.name for group in before} == {group.name for group in after}
        for own, other in grouped(before, after, key=lambda group: group.name if same_kernels else "").values():
            link(Pair(own, other, "operator", counted_rounds=(_calls(own), _calls(other))), paired)


def _calls(groups: Groups) -> int:
    """A call may launch several kernels, such as a product and its split-K sum, and some of them twice."""
    launches: Counter[str] = Counter()
    for group in groups:
        launches[group.name] += group.count
    return min(launches.values())
