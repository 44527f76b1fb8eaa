"""Which NVTX regions of two runs correspond: by path, as iterations of one loop, or under a renamed parent."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from kernelscope.analysis.comparison.matching.launch_groups import LaunchGroup, Path
from kernelscope.model.scopes import path_text

_NUMBER = re.compile(r"\d+")

Contents = Mapping[Path, set[tuple[str, tuple[int, ...]]]]


def corresponding_regions(
    baseline: list[LaunchGroup], candidate: list[LaunchGroup]
) -> tuple[dict[Path, Path], dict[Path, Path]]:
    """For each side, the path that a region goes by in the comparison. A region without a partner is absent."""
    contents = _contents(baseline), _contents(candidate)
    before, after = _iterations(*contents)
    for path in contents[0].keys() & contents[1].keys():
        before.setdefault(path, path)
        after.setdefault(path, path)
    for length in range(max(map(len, contents[0]), default=0), 0, -1):
        old = _by_ending(contents[0].keys() - before.keys(), length)
        new = _by_ending(contents[1].keys() - after.keys(), length)
        for ending in old.keys() & new.keys():
            before[old[ending]] = after[new[ending]] = joint_path(old[ending], new[ending])
    return before, after


def joint_path(before: Path, after: Path) -> Path:
    """One path for two, with an arrow in the part that was renamed."""
    shared = common_path([before, after])
    if shared in (before, after):
        return max(before, after, key=len)
    if len(before) == len(after):
        return tuple(old if old == new else f"{old} → {new}" for old, new in zip(before, after, strict=True))
    return (*shared, f"{path_text(before[len(shared) :])} → {path_text(after[len(shared) :])}")


def common_path(paths: Iterable[Path]) -> Path:
    shared = []
    for names in zip(*set(paths), strict=False):
        if len(set(names)) > 1:
            break
        shared.append(names[0])
    return tuple(shared)


def _contents(groups: list[LaunchGroup]) -> Contents:
    contents = defaultdict(set)
    for group in groups:
        if group.region:
            contents[group.region].add((group.name, group.shape))
    return contents


def _iterations(baseline: Contents, candidate: Contents) -> tuple[dict[Path, Path], dict[Path, Path]]:
    """`step_0` to `step_9` against `step_0` to `step_19` is one region, `step_*`, that ran twice as often."""
    old, new = _families(baseline), _families(candidate)
    before: dict[Path, Path] = {}
    after: dict[Path, Path] = {}
    for family in old.keys() & new.keys():
        members = old[family], new[family]
        if set(members[0]) == set(members[1]) or max(map(len, members)) == 1:
            continue
        if _repeats(members[0], baseline) and _repeats(members[1], candidate):
            levels = zip(family, zip(*members[0], *members[1], strict=True), strict=True)
            folded = tuple(names[0] if len(set(names)) == 1 else pattern for pattern, names in levels)
            before.update(dict.fromkeys(members[0], folded))
            after.update(dict.fromkeys(members[1], folded))
    return before, after


def _families(contents: Contents) -> dict[Path, list[Path]]:
    families = defaultdict(list)
    for path in contents:
        families[tuple(_NUMBER.sub("*", name) for name in path)].append(path)
    return families


def _repeats(paths: list[Path], contents: Contents) -> bool:
    """Whether the regions launch much the same, unlike `fp16` and `fp32` or the sizes of a sweep."""
    first = contents[paths[0]]
    return all(2 * len(contents[path] & first) >= len(contents[path]) for path in paths)


def _by_ending(paths: Iterable[Path], length: int) -> dict[Path, Path]:
    found = defaultdict(list)
    for path in paths:
        if len(path) >= length:
            found[path[-length:]].append(path)
    return {ending: sharing[0] for ending, sharing in found.items() if len(sharing) == 1}
