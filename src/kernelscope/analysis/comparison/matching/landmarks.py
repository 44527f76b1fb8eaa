"""Pairs what is left of two runs of a model, by walking both from one product or convolution to the next.

Between the same two landmarks, whatever one side launches replaces whatever the other does. That finds fused groups,
which neither names nor operators can.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from difflib import SequenceMatcher
from itertools import pairwise
from operator import attrgetter

from kernelscope.analysis.comparison.matching.iterations import period
from kernelscope.analysis.comparison.matching.launch_groups import LANDMARKS, Groups, LaunchGroup, Pair, link
from kernelscope.analysis.comparison.matching.likeness import other_arithmetic

_FEWEST_LANDMARKS = 3
_LONGEST_WALK = 4000  # launches; aligning takes quadratic time
_LONGEST_ATTENTION = 10  # launches from the first product to the second
# A kernel of these kinds is the same job on both sides, or was fused into another, but replaces no other kind.
_OWN_KINDS = ("normalization", "softmax", "pooling", "optimizer", "communication", "indexing")

Link = tuple[Groups, Groups, str]
"""One occurrence of a job: the group of each launch on either side, and the evidence."""


def pair_between_landmarks(
    old: Groups, new: Groups, paired: dict[LaunchGroup, Pair], open_groups: set[LaunchGroup]
) -> bool:
    """False if too few landmarks correspond for these to be runs of one model."""

    def is_free(group: LaunchGroup) -> bool:
        return group in open_groups and group not in paired

    walks = [_steps(launches, is_free) for launches in _as_many_iterations(old, new)]
    marks = [[(at, _mark(step, paired)) for at, step in enumerate(walk) if _mark(step, paired)] for walk in walks]
    old_marks, new_marks = ([mark for _, mark in side] for side in marks)
    matcher = SequenceMatcher(None, old_marks, new_marks, autojunk=False)
    met = [
        (marks[0][a + n][0], marks[1][b + n][0]) for a, b, size in matcher.get_matching_blocks() for n in range(size)
    ]
    alike = sum(_fits(walks[0][a], walks[1][b]) for a, b in met)
    if 2 * alike <= min(map(len, marks)) or alike < _FEWEST_LANDMARKS:
        return False
    links: list[Link] = [(walks[0][a], walks[1][b], "category") for a, b in met if is_free(walks[0][a][0])]
    gaps = [
        [
            [group for step in walk[start[side] + 1 : end[side]] for group in step if is_free(group)]
            for side, walk in enumerate(walks)
        ]
        for start, end in pairwise([(-1, -1), *met, (len(walks[0]), len(walks[1]))])
    ]
    _move_to_fused_neighbours(gaps)
    links += [found for before, after in gaps for found in _replacements(before, after)]
    for pair in _merged(links):
        link(pair, paired)
    return True


def _as_many_iterations(*sides: Groups) -> list[Groups]:
    """Each side's launches in order, as their groups, for as many iterations as both ran and as are quick to align."""
    by_launch = [{launch: group for group in groups for launch in group.launches} for groups in sides]
    runs = [[groups[launch] for launch in sorted(groups)] for groups in by_launch]
    sizes = [period([group.name for group in run]) or 1 for run in runs]
    count = max(min(min(len(run), _LONGEST_WALK) // size for run, size in zip(runs, sizes, strict=True)), 1)
    return [run[: min(count * size, _LONGEST_WALK)] for run, size in zip(runs, sizes, strict=True)]


def _steps(launches: Groups, is_free: Callable[[LaunchGroup], bool]) -> list[Groups]:
    """Each launch alone, but as one step a product with its helpers, and attention that is spelled out."""
    steps: list[Groups] = []
    spans = spelled_out_attention([group.category for group in launches])
    sizes = {span.start: span.stop - span.start for span in spans if all(map(is_free, launches[span]))}
    at = 0
    while at < len(launches):
        size = sizes.get(at, 1)
        step = launches[at : at + size]
        if steps and size == 1 and _is_one_call(steps[-1], step[0]) and is_free(step[0]) == is_free(steps[-1][-1]):
            steps[-1] += step
        else:
            steps.append(step)
        at += size
    return steps


def spelled_out_attention(categories: list[str]) -> Iterator[slice]:
    """Each stretch from a product over a softmax to the next product."""
    products = [at for at, category in enumerate(categories) if category == "matmul"]
    end = 0
    for first, second in pairwise(products):
        if first >= end and second - first < _LONGEST_ATTENTION and "softmax" in categories[first:second]:
            end = second + 1
            yield slice(first, end)


def _is_one_call(step: Groups, group: LaunchGroup) -> bool:
    """A helper, as a split-K sum is, has next to no arithmetic of its own, and runs before or after the main kernel."""
    helps = group.is_helper or all(earlier.is_helper for earlier in step)
    return group.category == step[-1].category in LANDMARKS and helps


def _mark(step: Groups, paired: dict[LaunchGroup, Pair]) -> Hashable:
    """What a landmark must have in common with its partner. None for a step that is no landmark."""
    first = step[0]
    if first.category not in LANDMARKS:
        return None
    return paired.get(first) or ("attention" if any(group.category == "softmax" for group in step) else first.category)


def _fits(before: Groups, after: Groups) -> bool:
    return not other_arithmetic(*(max(step, key=lambda group: group.time_ns / group.count) for step in (before, after)))


def _move_to_fused_neighbours(gaps: list[list[Groups]]) -> None:
    """A compiler moves work past a product to fuse it. The fused kernel's title then names that work."""
    for side in (0, 1):
        for at, gap in enumerate(gaps):
            for near in gaps[at + 1 : at + 3] + gaps[max(at - 2, 0) : at][::-1] if not gap[1 - side] else []:
                named = {word for group in near[1 - side] if group.is_fused for word in group.operation.split()}
                near[side] += [group for group in gap[side] if group.operation.partition(" ")[0] in named]
                gap[side] = [group for group in gap[side] if group.operation.partition(" ")[0] not in named]


def _replacements(before: Groups, after: Groups) -> Iterator[Link]:
    """First the same operation in another type, then the same kind of work, and then all into what was fused."""
    before, after = ([group for group in side if group.category not in LANDMARKS] for side in (before, after))
    if not any(group.is_fused for group in (*before, *after)):
        for kind_of, evidence in ((attrgetter("operation"), "similar_name"), (_own_kind, "category")):
            for kind in dict.fromkeys(filter(None, map(kind_of, before))):
                old, new = ([group for group in side if kind_of(group) == kind] for side in (before, after))
                if len(old) == len(new):
                    yield from (([one], [other], evidence) for one, other in zip(old, new, strict=True))
                elif new and kind_of is _own_kind:
                    yield old, new, evidence
                else:
                    continue
                before, after = ([group for group in side if kind_of(group) != kind] for side in (before, after))
    few, many = sorted((before, after), key=len)
    absorbs = any(group.is_fused for group in few) or (len(few) < len(many) and any(map(_own_kind, few)))
    if few and (absorbs or any(group.is_fused for group in many)):
        yield before, after, "order"


def _own_kind(group: LaunchGroup) -> str:
    return group.category if group.category in _OWN_KINDS else ""


def _merged(links: list[Link]) -> Iterator[Pair]:
    """Occurrences that share a group, as those of each layer do, make one pair."""
    sharing: dict[LaunchGroup, list[int]] = defaultdict(list)
    for position, (before, after, _) in enumerate(links):
        for group in (*before, *after):
            sharing[group].append(position)
    seen: set[int] = set()
    for start in (position for position in range(len(links)) if position not in seen):
        found = [start]
        seen.add(start)
        for position in found:
            more = {other for side in links[position][:2] for group in side for other in sharing.pop(group, [])} - seen
            seen |= more
            found += sorted(more)
        walked = [[group for position in found for group in links[position][:2][side]] for side in (0, 1)]
        sides = [list(dict.fromkeys(side)) for side in walked]
        # Some iterations may not have been walked, and the groups hold them all.
        old, new = (
            max(round(len(found) * sum(group.count for group in side) / len(once)), 1)
            for side, once in zip(sides, walked, strict=True)
        )
        yield Pair(sides[0], sides[1], links[start][2], counted_rounds=(old, new))
