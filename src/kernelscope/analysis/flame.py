"""The tree of a flame graph: from modules, regions or kinds of work, through operators, to kernels."""

import pandas as pd

from kernelscope.analysis.aggregate import scope_rollup
from kernelscope.analysis.groupings import GROUPINGS
from kernelscope.analysis.kernel.bottlenecks import diagnose
from kernelscope.catalog.thresholds import Thresholds, with_defaults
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
    launches = profile.launches.set_index("launch")
    launches = launches[~launches["failed"] & (launches["duration_ns"] > 0)]
    tree = ScopeTree(_paths(profile, launches, by, fold).items())
    inside = scope_rollup(tree.members, launches)
    limiters = diagnose(profile, with_defaults(thresholds))["limiter"]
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


def with_other_run(nodes: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Adds `other_ns`: the time at the same path in another run's tree, or NaN where that has no such path."""
    times = dict(zip(others["path"], others["duration_ns"], strict=True))
    return nodes.assign(other_ns=pd.Series([times.get(path) for path in nodes["path"]], nodes.index, dtype=float))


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
