"""The matches that a user dictates, and the launches that they stand for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from kernelscope.analysis.comparison.matching.launch_groups import Path
from kernelscope.errors import ReportError
from kernelscope.model.profile import Profile

Selector = str | int | Iterable[str | int] | None
Matches = Mapping[Any, Selector] | Iterable[tuple[Selector, Selector]] | None
Term = str | int
Override = tuple[list[Term], list[Term]]
"""What names each side of a match. A side with no term is no partner."""
Launches = tuple[set[int], set[int]]
"""Ids in the baseline and in the candidate."""
Homes = tuple[Mapping[int, Path], Mapping[int, Path]]
"""For each side, the region that each launch counts towards."""

_REGION, _LAUNCH = "nvtx:", "launch:"
_SIDES = ("baseline", "candidate")


def as_overrides(matches: Matches) -> list[Override]:
    entries: list[Any] = list(matches.items() if isinstance(matches, Mapping) else matches or ())
    for entry in entries:
        if not isinstance(entry, tuple | list) or len(entry) != 2:
            raise ReportError(f"a match is (baseline kernels, candidate kernels), not {entry!r}")
    return [(_terms(old), _terms(new)) for old, new in entries]


def applies(override: Override, *profiles: Profile) -> bool:
    """Whether the two runs have all that it names."""
    return all(_select(profile, term) for profile, terms in zip(profiles, override, strict=True) for term in terms)


def dictated_pairs(overrides: list[Override], profiles: tuple[Profile, Profile], homes: Homes) -> list[Launches]:
    """The launches of each dictated pair. Those that share a launch become one."""
    resolved: list[Launches] = []
    for override in overrides:
        named = [
            (side, _launches(profiles[side], term, _SIDES[side]) & homes[side].keys())
            for side in (0, 1)
            for term in override[side]
        ]
        names_a_place = any(map(_is_a_place, [*override[0], *override[1]]))
        for old, new in _by_region(named, homes, 0).values() if names_a_place else meetings(named, homes):
            for other in [other for other in resolved if other[0] & old or other[1] & new]:
                resolved.remove(other)
                old, new = old | other[0], new | other[1]
            resolved.append((old, new))
    return resolved


def meetings(named: list[tuple[int, set[int]]], homes: Homes) -> list[Launches]:
    """Of several kernels, each given as its side and launches, those in each region that runs them all.

    If no region does, the nearest ranges around them stand in, so that one layer is still not paired with another.
    """
    deepest = max((len(homes[side][launch]) for side, launches in named for launch in launches), default=0)
    for depth in range(deepest, -1, -1):
        if found := _by_region(named, homes, depth):
            return list(found.values())
    return []


def _by_region(named: list[tuple[int, set[int]]], homes: Homes, depth: int) -> dict[Path, Launches]:
    launches_in: dict[Path, Launches] = defaultdict(lambda: (set(), set()))
    terms_in = defaultdict(set)
    for term, (side, launches) in enumerate(named):
        for launch in launches:
            region = homes[side][launch][:depth]
            launches_in[region][side].add(launch)
            terms_in[region].add(term)
    return {region: found for region, found in launches_in.items() if len(terms_in[region]) == len(named)}


def _terms(selector: Any) -> list[Term]:
    if selector is None:
        return []
    if not isinstance(selector, str) and isinstance(selector, Iterable):
        return [term for part in selector for term in _terms(part)]
    if isinstance(selector, str) and selector.startswith(_LAUNCH) and selector[len(_LAUNCH) :].isdecimal():
        return [int(selector[len(_LAUNCH) :])]
    return [selector]


def _is_a_place(term: Term) -> bool:
    return not isinstance(term, str) or term.startswith(_REGION)


def _launches(profile: Profile, term: Term, side: str) -> set[int]:
    if found := _select(profile, term):
        return found
    raise ReportError(f"cannot match {term!r}: the {side} has no such kernel, region or launch")


def _select(profile: Profile, term: Any) -> set[int]:
    if isinstance(term, Integral):
        return {int(term)} if (profile.launches["launch"].to_numpy() == term).any() else set()
    if not isinstance(term, str) or term == _REGION:
        return set()
    if term.startswith(_REGION):
        return set(profile.select(nvtx=term.removeprefix(_REGION)).launches["launch"].tolist())
    return set(profile.select(include=term).launches["launch"].tolist())
