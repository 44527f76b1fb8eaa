"""The order of evidence: within each region operators, names, likeness and order; across regions; corrections."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from kernelscope.analysis.comparison.matching.alignment import Alignment
from kernelscope.analysis.comparison.matching.corrections import corrected
from kernelscope.analysis.comparison.matching.landmarks import pair_between_landmarks
from kernelscope.analysis.comparison.matching.launch_groups import (
    Groups,
    LaunchGroup,
    Pair,
    Path,
    grouped,
    link,
)
from kernelscope.analysis.comparison.matching.operators import pair_by_operator
from kernelscope.analysis.comparison.matching.overrides import Homes, Launches, Matches, as_overrides, dictated_pairs
from kernelscope.analysis.comparison.matching.regions import common_path, corresponding_regions, joint_path
from kernelscope.analysis.comparison.matching.relatedness import drop_chance_pairs
from kernelscope.analysis.comparison.matching.run_side import RunSide
from kernelscope.model.profile import Profile

# A kernel with more shapes than this follows its data, as in a loop over a growing cache, and is one job.
_MAX_SHAPES = 8
_SMALL_REGION = 12


def match(baseline: Profile, candidate: Profile, matches: Matches = None) -> list[Pair]:
    """Every launch that did not fail, in exactly one pair. Pairs come in the order in which they first ran."""
    overrides = as_overrides(matches)
    old, new = RunSide(baseline), RunSide(candidate)
    if old.fuses_attention != new.fuses_attention:
        (new if old.fuses_attention else old).set_attention_apart()
    by_region = bool(old.paths and new.paths)
    shared = _rename_regions(old, new) if by_region else set()
    paired: dict[LaunchGroup, Pair] = {}
    sides = [side.groups(by_region=by_region) for side in (old, new)]
    settled: set[LaunchGroup] = set()
    models = old.is_model and new.is_model
    for region, (in_baseline, in_candidate) in grouped(*sides, key=lambda group: group.region).items():
        if region in shared:
            inside = {*in_baseline, *in_candidate}
            # A compiled model has only its outermost module, which is then no sign that its kernels belong together.
            if not (models and _holds_others(region, sides, shared)):
                _match_sequences(in_baseline, in_candidate, paired, inside, one_job=True, models=models)
                settled |= inside
    within_regions = set(paired.values())
    elsewhere = {group for groups in sides for group in groups if group not in settled}
    _match_sequences(sides[0], sides[1], paired, elsewhere, one_job=False, models=models)
    drop_chance_pairs(sides, paired)

    pairs = _in_run_order(sides[0], sides[1], paired)
    for pair in pairs:
        old_path, new_path = old.path_of(pair.baseline), new.path_of(pair.candidate)
        ranges = [*old.operator_ranges_of(pair.baseline), *new.operator_ranges_of(pair.candidate)]
        pair.path = joint_path(old_path, new_path) + common_path(ranges)
        if pair in within_regions:
            pair.matched_by = f"region+{pair.matched_by}"
        for group in (*pair.baseline, *pair.candidate):
            group.home = pair.path
    _find_inner_homes(sides, [old.full_paths(), new.full_paths()])
    if not overrides:
        return pairs
    return _with_corrections(pairs, dictated_pairs(overrides, (baseline, candidate), homes_of(pairs)), shared)


def _find_inner_homes(sides: list[Groups], paths: list[dict[int, Path]]) -> None:
    """Otherwise a region would lack the time of a kernel that is paired over several."""
    old, new = ({path[: depth + 1] for path in set(own.values()) for depth in range(len(path))} for own in paths)
    in_both = old & new

    @cache
    def inner(home: Path, path: Path) -> Path | None:
        if len(path) <= len(home) or path[: len(home)] != home:
            return None
        return path if path in in_both else inner(home, path[:-1])

    for groups, own in zip(sides, paths, strict=True):
        for group in groups if in_both else ():
            found = ((launch, inner(group.home, own.get(launch, ()))) for launch in group.launches)
            group.inner_homes = {launch: home for launch, home in found if home}


def homes_of(pairs: list[Pair]) -> Homes:
    old, new = (
        {launch: group.home for pair in pairs for group in pair.sides[side] for launch in group.launches}
        for side in (0, 1)
    )
    return old, new


def _with_corrections(pairs: list[Pair], dictated: list[Launches], shared: set[Path]) -> list[Pair]:
    pairs, orphans = corrected(pairs, dictated)
    paired: dict[LaunchGroup, Pair] = {}
    for pair in pairs:
        link(pair, paired)
    sides = [
        sorted(
            [*orphans[side], *(group for pair in pairs for group in pair.sides[side])], key=lambda group: group.first
        )
        for side in (0, 1)
    ]
    for old, new in grouped(*sides, key=lambda group: group.home).values():
        if any(group not in paired for group in (*old, *new)):
            _pair_orphans(old, new, paired, one_job=all(group.region in shared for group in (*old, *new)))
    pairs = _in_run_order(sides[0], sides[1], paired)
    for pair in pairs:
        pair.path = common_path(group.home for groups in pair.sides for group in groups)
    return pairs


def _pair_orphans(old: Groups, new: Groups, paired: dict[LaunchGroup, Pair], *, one_job: bool) -> None:
    """Kernels that a correction left alone may go with others that have no partner. No other pair changes."""
    free = {group for group in (*old, *new) if group not in paired or paired[group].matched_by == "none"}
    trial: dict[LaunchGroup, Pair] = {}
    for pair in dict.fromkeys(paired[group] for group in (*old, *new) if group not in free):
        before, after = ([group for group in side if paired.get(group) is pair] for side in (old, new))
        link(replace(pair, baseline=before, candidate=after), trial)
    _match_sequences(old, new, trial, free, one_job=one_job, models=False)
    for pair in dict.fromkeys(trial.values()):
        members = {*pair.baseline, *pair.candidate}
        if members <= free and not members <= paired.keys():
            for alone in {paired[group] for group in members if group in paired}:
                for group in (*alone.baseline, *alone.candidate):
                    del paired[group]
            link(pair, paired)


def _rename_regions(old: RunSide, new: RunSide) -> set[Path]:
    """Gives corresponding regions one path on both sides, and returns those paths."""
    renames = corresponding_regions(old.groups(by_region=True), new.groups(by_region=True))
    for side, renamed in zip((old, new), renames, strict=True):
        side.paths = {launch: renamed.get(path, path) for launch, path in side.paths.items()}
    return set(renames[0].values())


def _match_sequences(
    old: Groups,
    new: Groups,
    paired: dict[LaunchGroup, Pair],
    open_groups: set[LaunchGroup],
    *,
    one_job: bool,
    models: bool,
) -> None:
    def free(groups: Groups) -> Groups:
        return [group for group in groups if group not in paired]

    pair_by_operator(old, new, paired)
    for before, after in grouped(free(old), free(new), key=lambda group: (group.name, group.job.in_attention)).values():
        if before and after:
            _pair_namesakes(before, after, paired)
    if any(group in open_groups for group in free([*old, *new])):
        # A region of a few kernels vouches for them better than their places do.
        small_region = one_job and max(len(old), len(new)) <= _SMALL_REGION
        if small_region or not (models and pair_between_landmarks(old, new, paired, open_groups)):
            Alignment(old, new, paired, open_groups).run(one_job=one_job)
            _rejoin_namesakes(old, new, paired)
        _gather_optimizer(
            free(old), free(new), dict.fromkeys(paired[group] for group in old if group in paired), paired
        )


def _holds_others(region: Path, sides: list[Groups], shared: set[Path]) -> bool:
    """Whether on one side most launches in this region lie in nested regions that the other side lacks."""
    return any(
        sum(group.count for group in inside if group.region not in shared) > sum(group.count for group in inside) / 2
        for groups in sides
        for inside in [[group for group in groups if group.region[: len(region)] == region]]
    )


def _pair_namesakes(old: Groups, new: Groups, paired: dict[LaunchGroup, Pair]) -> None:
    """One kernel at several shapes is several jobs, such as the products of a layer."""
    shapes = list(grouped(old, new, key=lambda group: group.shape).values())
    only_old = [before for before, after in shapes if not after]
    only_new = [after for before, after in shapes if not before]
    if len(shapes) - min(len(only_old), len(only_new)) > _MAX_SHAPES:
        _link(old, new, "name", paired)
        return
    couples = [(before, after) for before, after in shapes if before and after]
    if len(only_old) == len(only_new):
        couples += zip(only_old, only_new, strict=True)
    elif only_old and only_new:
        couples.append(
            ([group for groups in only_old for group in groups], [group for groups in only_new for group in groups])
        )
    for before, after in couples:
        _link(before, after, "name", paired)


def _rejoin_namesakes(old: Groups, new: Groups, paired: dict[LaunchGroup, Pair]) -> None:
    """A shape that found no partner of its own goes with the other launches of its kernel."""
    for side, groups in enumerate((old, new)):
        homes = {
            (group.name, group.region): paired[group]
            for group in groups
            if group in paired and paired[group].matched_by != "override"
        }
        for group in groups:
            if group not in paired and (home := homes.get((group.name, group.region))):
                home.sides[side].append(group)
                paired[group] = home


def _gather_optimizer(old: Groups, new: Groups, pairs: Iterable[Pair], paired: dict[LaunchGroup, Pair]) -> None:
    """A fused optimiser does all of the step's arithmetic, wherever a kernel that both sides run falls among it."""
    for pair in (pair for pair in pairs if pair.matched_by != "override"):
        for side, left_over in enumerate((old, new)):
            fuses = [any(map(_is_fused_optimizer, groups)) for groups in pair.sides]
            if fuses[1 - side] and not fuses[side]:
                parts = [group for group in left_over if group.category == "optimizer" and group not in paired]
                pair.sides[side].extend(parts)
                link(pair, paired)


def _is_fused_optimizer(group: LaunchGroup) -> bool:
    return group.category == "optimizer" and group.operation.startswith("fused")


def _in_run_order(old: Groups, new: Groups, paired: dict[LaunchGroup, Pair]) -> list[Pair]:
    """All pairs, with one for each kernel that has no partner. An added kernel follows what ran before it."""
    left_over = [[group for group in groups if group not in paired] for groups in (old, new)]
    for before, after in grouped(*left_over, key=lambda group: (group.name, group.region)).values():
        _link(before, after, "none", paired)
    places = {pair: (place, 0) for place, pair in enumerate(dict.fromkeys(paired[group] for group in old))}
    previous = -1
    for step, group in enumerate(new, start=1):
        previous = places.setdefault(paired[group], (previous, step))[0]
    for pair in places:
        for groups in pair.sides:
            groups.sort(key=lambda group: group.first)
    return sorted(places, key=places.__getitem__)


def _link(old: Groups, new: Groups, matched_by: str, paired: dict[LaunchGroup, Pair]) -> None:
    link(Pair(list(old), list(new), matched_by), paired)
