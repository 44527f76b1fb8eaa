"""The tree of NVTX regions, with the launches and the time in each.

ncu runs kernels one at a time and stores no NVTX timestamps, so a region's time is summed kernel time, not wall time.
"""

import re
from collections import defaultdict
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.analysis.grouping import OUTSIDE_RANGES
from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP, RangePath, path_text
from kernelscope.model.profile import Profile, launch_paths

_NUMBER = re.compile(r"(?<![A-Za-z\d])\d+(?![A-Za-z\d])|(?<=[A-Za-z])\d+$")
# Here the number is part of the name: fp16 and fp32 are no siblings to fold.
_DATA_TYPE = re.compile(r"(?:^|[\W_])(?:[bt]?fp?|u?int|float|bfloat)\d+$", re.IGNORECASE)
_OUTSIDE = RangePath(DEFAULT_DOMAIN, PUSH_POP, ())

COLUMNS = ["region", "name", "path", "depth", "domain", "kind", "launches", "duration_ns", "self_ns", "share"]


def region_times(profile: Profile, *, fold: bool = False) -> tuple[pd.DataFrame, list[NDArray[np.int64]]]:
    """The tree in display order, and for each row the ids of all launches inside it."""
    launches = profile.launches
    launches = launches[~launches["failed"]].set_index("launch")
    around = launch_paths(profile)
    direct: dict[RangePath, list[int]] = defaultdict(list)
    for launch in launches.index.tolist():
        for found in dict.fromkeys(around.get(launch, [_OUTSIDE])):
            direct[found].append(launch)
    if fold:
        direct = _folded(direct)
    inside: dict[RangePath, list[int]] = defaultdict(list)
    for found, ids in direct.items():
        for depth in range(1, len(found.path) + 1) or [0]:
            inside[found._replace(path=found.path[:depth])] += ids

    size = int(launches.index.max()) + 1 if len(launches) else 0
    duration = launches["duration_ns"].reindex(range(size)).to_numpy()
    invocations = launches["invocations"].reindex(range(size), fill_value=0).to_numpy()
    order = _display_order(list(inside))
    members_of = [np.unique(inside[found]) for found in order]
    rows = []
    for found, members in zip(order, members_of, strict=True):
        timed = not np.isnan(duration[members]).all()
        own = np.unique(np.array(direct.get(found, []), np.int64))
        rows.append(
            {
                "region": path_text(found.path) if found.path else OUTSIDE_RANGES,
                "name": found.path[-1] if found.path else OUTSIDE_RANGES,
                "path": found.path,
                "depth": max(len(found.path) - 1, 0),
                "domain": found.domain,
                "kind": found.kind,
                "launches": invocations[members].sum(),
                "duration_ns": np.nansum(duration[members]) if timed else np.nan,
                "self_ns": np.nansum(duration[own]) if timed else np.nan,
            }
        )
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"duration_ns": "float64", "self_ns": "float64"})
    table["share"] = table["duration_ns"] / launches["duration_ns"].sum()
    return table, members_of


def _display_order(regions: list[RangePath]) -> list[RangePath]:
    """Depth first, siblings by first launch, the default domain first and launches outside every range last."""
    first_seen = {found: position for position, found in enumerate(regions)}

    def key(found: RangePath) -> tuple[object, ...]:
        ancestry = [first_seen[found._replace(path=found.path[: depth + 1])] for depth in range(len(found.path))]
        return not found.path, found.kind != PUSH_POP, found.domain != DEFAULT_DOMAIN, found.domain, ancestry

    return sorted(regions, key=key)


def _folded(direct: dict[RangePath, list[int]]) -> dict[RangePath, list[int]]:
    """Merges siblings that differ only in a number, such as layer_0 and layer_1, into `layer_*`."""

    @cache
    def pattern(name: str) -> str:
        return name if _DATA_TYPE.search(name) else _NUMBER.sub("*", name)

    def shape(found: RangePath, depth: int) -> tuple[str, ...]:
        return found.domain, found.kind, *map(pattern, found.path[: depth + 1])

    names: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for found in direct:
        for depth, name in enumerate(found.path):
            names[shape(found, depth)].add(name)
    merged: dict[RangePath, list[int]] = defaultdict(list)
    for found, members in direct.items():
        path = (pattern(name) if len(names[shape(found, depth)]) > 1 else name for depth, name in enumerate(found.path))
        merged[found._replace(path=tuple(path))] += members
    return merged
