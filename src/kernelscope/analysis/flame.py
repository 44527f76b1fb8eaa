"""The tree of a flame graph: from modules, regions or kinds of work, through operators, to kernels."""

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import scope_rollup
from kernelscope.analysis.comparison import Comparison
from kernelscope.analysis.comparison.pairs import SIDES
from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.analysis.kernel.launch_limiters import launch_limiters
from kernelscope.catalog.thresholds import Thresholds
from kernelscope.errors import ReportError
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, launch_paths, require_profile
from kernelscope.model.range_names import OPERATOR
from kernelscope.model.scopes import Scope, ScopePath, ScopeTree, folded_paths, scope_names

ROOTS = ("module", "region", "category")
KERNEL = "kernel"

_EVERYTHING = Scope("all", "All kernels")


def flame_roots(*profiles: Profile) -> list[str]:
    """What the tree can start from in all of these, the most telling first. Every launch has a category."""
    for profile in profiles:
        require_profile(profile)
    launches = [profile.launches for profile in profiles]
    return [root for root in ROOTS[:-1] if all((rows[root].fillna("") != "").any() for rows in launches)] + [ROOTS[-1]]


def flame(profile: Profile, *, by: str, fold: bool = False, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """A row per node, depth first. Siblings come in the order in which they first ran, and start at `offset_ns`.

    `category` and `limiter` are those that hold most of a node's time. `launch` is its longest.
    """
    if by not in ROOTS:
        raise ReportError(f"by must be {', '.join(ROOTS[:-1])} or {ROOTS[-1]}, not {by!r}")
    launches = _timed(profile)
    tree = ScopeTree(_paths(profile, launches, by, fold).items())
    inside = scope_rollup(tree.members, launches)
    limiters = launch_limiters(profile, thresholds).set_axis(profile.launches["launch"])
    category = inside.prevailing(launches["category"])
    limiter = inside.prevailing(limiters, last_resort="unknown")
    longest = inside.prevailing(pd.Series("", launches.index))["member"]
    last = pd.DataFrame([path[-1] for path in tree.nodes], columns=Scope._fields, dtype=TEXT)
    duration, is_kernel = inside.total(launches["duration_ns"]), last["kind"] == KERNEL
    return pd.DataFrame(
        {
            "path": pd.Series(tree.nodes, dtype=object),
            "kind": last["kind"],
            "name": last["name"].mask(is_kernel, longest.map(launches["title"])),
            "kernel": last["name"].where(is_kernel),
            "depth": [len(path) - 1 for path in tree.nodes],
            "offset_ns": _offsets(tree.nodes, duration.tolist()),
            "duration_ns": duration,
            "share": duration / launches["duration_ns"].sum(),
            "launches": inside.total(launches["invocations"]).astype("int64"),
            "launch": longest,
            "category": category["label"],
            "category_share": category["share"],
            "limiter": limiter["label"],
            "limiter_share": limiter["share"],
        }
    )


def compared_flame(
    comparison: Comparison, side: str, *, by: str, fold: bool = False, thresholds: Thresholds | None = None
) -> pd.DataFrame:
    """One side's tree, with `other_ns`: what the other side takes for the same work, or NaN where it does none of it.

    A launch has its pair's speed-up. What only the other side runs counts in the nodes that it would lie under.
    """
    other = SIDES[1 - SIDES.index(side)]
    nodes = flame(getattr(comparison, side), by=by, fold=fold, thresholds=thresholds)
    pairs = comparison.pairs.set_index("pair")
    paths, own = _placed(comparison, side, by, fold)
    their_paths, theirs = _placed(comparison, other, by, fold)
    partners = own["duration_ns"] * own["pair"].map(pairs[f"{other}_ns"] / pairs[f"{side}_ns"])
    partners = partners.where(own["pair"].map(pairs[f"{other}_launches"]) > 0)
    # Per launch, a comparison scales the candidate, and the tree does not.
    shares = theirs["duration_ns"] / theirs.groupby("pair")["duration_ns"].transform("sum")
    alone = shares * theirs["pair"].map(pairs.loc[pairs[f"{side}_launches"] == 0, f"{other}_ns"])
    if compared_ns := pairs[f"{side}_ns"].sum():
        alone *= own["duration_ns"].sum() / compared_ns
    times, extra = _along_paths(paths, partners), _along_paths(their_paths, alone)
    other_ns = [times.get(path, np.nan) + extra.get(path, 0) for path in nodes["path"]]
    return nodes.assign(other_ns=pd.Series(other_ns, nodes.index, dtype=float))


def _placed(comparison: Comparison, side: str, by: str, fold: bool) -> tuple[dict[int, ScopePath], pd.DataFrame]:
    profile, members = getattr(comparison, side), comparison.launches
    launches = _timed(profile).assign(pair=members[members["side"] == side].set_index("launch")["pair"])
    return _paths(profile, launches, by, fold), launches


def _along_paths(paths: dict[int, ScopePath], times: pd.Series) -> dict[ScopePath, float]:
    """Each launch's time, where it has one, added to its node and to all above."""
    known = times.dropna()
    tree = ScopeTree((launch, paths[launch]) for launch in known.index.tolist())
    inside = scope_rollup(tree.members, known.to_frame("duration_ns").assign(launches=1))
    return dict(zip(tree.nodes, inside.total(known).tolist(), strict=True))


def _timed(profile: Profile) -> pd.DataFrame:
    launches = profile.launches.set_index("launch")
    return launches[~launches["failed"] & (launches["duration_ns"] > 0)]


def _paths(profile: Profile, launches: pd.DataFrame, by: str, fold: bool) -> dict[int, ScopePath]:
    outer = _outer_paths(profile, launches, by)
    if fold:
        folded = folded_paths(outer)
        outer = [folded[path] for path in outer]
    rows = zip(launches.index.tolist(), outer, launches["operator"].fillna(""), launches["kernel"], strict=True)
    return {
        launch: (_EVERYTHING, *path, *_operator_step(operator, path), Scope(KERNEL, kernel))
        for launch, path, operator, kernel in rows
    }


def _outer_paths(profile: Profile, launches: pd.DataFrame, by: str) -> list[ScopePath]:
    nowhere = (Scope(by, GROUPINGS[by].blank),)
    if by == "region":
        around = launch_paths(profile)
        return [around[launch][0] if launch in around else nowhere for launch in launches.index.tolist()]
    labels = GROUPINGS[by].labels(launches[[by]].fillna(""))
    steps = {label: label.split("/") if by == "module" else [label] for label in labels.unique()}
    paths = {label: tuple(Scope(by, name) for name in names) for label, names in steps.items()}
    return [paths[label] for label in labels.tolist()]


def _operator_step(operator: str, path: ScopePath) -> ScopePath:
    """PyTorch's own ranges put the operator into the region's path already."""
    return (Scope(OPERATOR, operator),) if operator and operator not in scope_names(path) else ()


def _offsets(nodes: list[ScopePath], durations: list[float]) -> list[float]:
    free: dict[ScopePath, float] = {(): 0.0}  # where the next child of each node starts
    offsets = []
    for path, duration in zip(nodes, durations, strict=True):
        offsets.append(start := free[path[:-1]])
        free[path], free[path[:-1]] = start, start + duration
    return offsets
