"""The tree of NVTX regions, with the launches and the time in each.

ncu runs kernels one at a time and stores no NVTX timestamps, so a region's time is summed kernel time, not wall time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.analysis.aggregate import scope_rollup
from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP, main_first
from kernelscope.model.profile import Profile, launch_paths, once_per_profile, unfiltered
from kernelscope.model.scopes import Scope, ScopePath, ScopeTree, folded_paths, path_text, scope_names

OUTSIDE_RANGES = "(outside ranges)"

_OUTSIDE = Scope(PUSH_POP, OUTSIDE_RANGES, DEFAULT_DOMAIN)


class Nesting(NamedTuple):
    """The regions in display order, and the ids of their launches."""

    paths: list[ScopePath]
    inside: list[NDArray[np.int64]]
    own: list[NDArray[np.int64]]
    """Those in none of its children."""


def region_times(profile: Profile, *, fold: bool = False) -> tuple[pd.DataFrame, list[NDArray[np.int64]]]:
    """The tree in display order, and for each row the ids of all launches inside it."""
    launches = profile.launches
    launches = launches[~launches["failed"]].set_index("launch")
    tree = nesting(profile, launches.index.tolist(), fold=fold)
    inside, own = scope_rollup(tree.inside, launches), scope_rollup(tree.own, launches)
    duration = inside.total_of_known(launches["duration_ns"])
    table = _described(tree.paths).assign(
        launches=inside.total(launches["invocations"]).astype("int64"),
        duration_ns=duration,
        self_ns=own.total_of_known(launches["duration_ns"]).fillna(0).where(duration.notna()),
        share=duration / launches["duration_ns"].sum(),
    )
    return table, tree.inside


def region_name(names: tuple[str, ...]) -> str:
    return path_text(names) if names else OUTSIDE_RANGES


def nesting(profile: Profile, launches: list[int], *, fold: bool = False) -> Nesting:
    around = launch_paths(profile)
    placed = [(launch, path) for launch in launches for path in around.get(launch, [()])]
    if fold:
        folded = folded_paths(path for _, path in placed)
        placed = [(launch, folded[path]) for launch, path in placed]
    tree = ScopeTree(placed)
    order = sorted(range(len(tree.nodes)), key=lambda position: _outermost_order(tree.nodes[position]))
    return Nesting([tree.nodes[at] for at in order], [tree.members[at] for at in order], [tree.own[at] for at in order])


def group_names(profile: Profile) -> dict[ScopePath, str]:
    """Each region's value under `by="region"`: its path as text, which is empty outside ranges.

    Where regions of several domains read alike, the later ones get a number. A filter changes none of them.
    """
    return _group_names(unfiltered(profile))


@once_per_profile
def _group_names(profile: Profile) -> dict[ScopePath, str]:
    shared = {id(paths): paths for paths in launch_paths(profile).values()}
    paths = ScopeTree((0, path) for paths in shared.values() for path in paths).nodes
    names: dict[str, ScopePath] = {"": ()}
    for path in sorted(paths, key=_outermost_order):
        name, number = (text := path_text(scope_names(path))), 1
        while name in names:
            name = f"{text} ({(number := number + 1)})"
        names[name] = path
    return {path: name for name, path in names.items()}


def _outermost_order(path: ScopePath) -> tuple[object, ...]:
    """The default domain first, and the launches outside every range last."""
    return (False, *main_first(path[0]), path[0].domain) if path else (True,)


def _described(paths: Sequence[ScopePath]) -> pd.DataFrame:
    names = list(map(scope_names, paths))
    innermost = pd.DataFrame([path[-1] if path else _OUTSIDE for path in paths], columns=Scope._fields, dtype=TEXT)
    return pd.DataFrame(
        {
            "region": pd.Series(list(map(region_name, names)), dtype=TEXT),
            "name": innermost["name"],
            "path": pd.Series(names, dtype=object),
            "depth": pd.Series([max(len(path) - 1, 0) for path in paths], dtype="int64"),
            "domain": innermost["domain"],
            "kind": innermost["kind"],
        }
    )
