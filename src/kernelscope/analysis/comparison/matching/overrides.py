"""The matches that a user dictates."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from kernelscope.errors import ReportError
from kernelscope.model.profile import Profile

Selector = str | int | Iterable[str | int] | None
Matches = Mapping[Any, Selector] | Iterable[tuple[Selector, Selector]] | None

_REGION, _LAUNCH = "nvtx:", "launch:"


def resolve_overrides(baseline: Profile, candidate: Profile, matches: Matches) -> list[tuple[set[int], set[int]]]:
    """The launches on each side of each dictated pair. Overrides that share a launch become one."""
    entries: Any = matches.items() if isinstance(matches, Mapping) else matches or ()
    resolved: list[tuple[set[int], set[int]]] = []
    for entry in entries:
        if not isinstance(entry, tuple | list) or len(entry) != 2:
            raise ReportError(f"a match is (baseline kernels, candidate kernels), not {entry!r}")
        old, new = _launches(baseline, entry[0], "baseline"), _launches(candidate, entry[1], "candidate")
        for other in [other for other in resolved if other[0] & old or other[1] & new]:
            resolved.remove(other)
            old, new = old | other[0], new | other[1]
        if old or new:
            resolved.append((old, new))
    return resolved


def _launches(profile: Profile, selector: Any, side: str) -> set[int]:
    if selector is None:
        return set()
    if not isinstance(selector, str) and isinstance(selector, Iterable):
        return set().union(*(_launches(profile, part, side) for part in selector))
    found = _select(profile, selector)
    if not found:
        raise ReportError(f"cannot match {selector!r}: the {side} has no such kernel, region or launch")
    return found


def _select(profile: Profile, selector: Any) -> set[int]:
    if isinstance(selector, str) and selector.startswith(_LAUNCH) and selector[len(_LAUNCH) :].isdecimal():
        selector = int(selector[len(_LAUNCH) :])
    if isinstance(selector, Integral):
        return {int(selector)} if (profile.launches["launch"].to_numpy() == selector).any() else set()
    if not isinstance(selector, str) or selector == _REGION:
        return set()
    if selector.startswith(_REGION):
        return set(profile.select(nvtx=selector.removeprefix(_REGION)).launches["launch"].tolist())
    return set(profile.select(include=selector).launches["launch"].tolist())
