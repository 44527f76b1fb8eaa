"""Keeps a region from showing another time than the tree gives it.

Inside a chosen region, those around it hold only some of their launches. Views leave them out.
"""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from kernelscope.analysis.region_tree import group_names
from kernelscope.model.dtypes import TEXT
from kernelscope.model.scopes import Scope, path_text
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.scene import Scene


def named_launches(scene: Scene) -> CachedProfile:
    """The launches of the region tree: those that pass every filter but the region."""
    return scene.run.filtered_by_name(scene.state, scene.side)


def is_whole(scene: Scene, *, fold: bool = False) -> np.ndarray:
    """For each row of the tree, whether all its launches lie in the chosen region."""
    named = named_launches(scene)
    members = named.region_tree(fold=fold)["members"]
    uncut = ~members.index.isin(scene.run.cut_regions)
    if named is scene.filtered or members.empty:
        return uncut
    inside = np.isin(np.concatenate(members.tolist()), scene.filtered.launches.index)
    return uncut & np.logical_and.reduceat(inside, np.cumsum([0, *map(len, members)][:-1]))


def whole_regions(scene: Scene, *, fold: bool = False) -> pd.DataFrame:
    """The rows of the tree that lie in the chosen region, with their `share` of it."""
    return rerooted(scene, named_launches(scene).region_tree(fold=fold)[is_whole(scene, fold=fold)])


def rerooted(scene: Scene, regions: pd.DataFrame) -> pd.DataFrame:
    """Some rows of a tree, as a tree. A region whose parent is left out is a root, and goes by its whole path."""
    paths = scope_paths(regions)
    depths = depths_among(paths)
    roots = [path_text(names) or name for names, name in zip(regions["path"], regions["name"], strict=True)]
    return regions.assign(
        depth=depths,
        name=regions["name"].where(depths > 0, pd.Series(roots, regions.index, TEXT)),
        share=regions["duration_ns"] / scene.filtered.total_ns,
    )


def region_groups(scene: Scene) -> pd.DataFrame:
    """`whole_regions`, indexed by the values that results by region have."""
    regions, names = whole_regions(scene), group_names(scene.filtered.profile)
    return regions.set_axis(pd.Index([names[path] for path in scope_paths(regions)], dtype=regions["name"].dtype))


def scope_paths(regions: pd.DataFrame) -> list[tuple[Scope, ...]]:
    rows = zip(regions["path"], regions["domain"].tolist(), regions["kind"].tolist(), strict=True)
    return [tuple(Scope(kind, name, domain) for name in names) for names, domain, kind in rows]


def depths_among(paths: Sequence[tuple[Hashable, ...]]) -> np.ndarray:
    """For each path, how many of the others lie above it."""
    held = set(paths)
    return np.array([sum(path[:depth] in held for depth in range(1, len(path))) for path in paths], np.int64)
