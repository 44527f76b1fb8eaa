"""Hatchet and Thicket objects whose call tree is the NVTX tree, with kernels as leaves."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import Rollup
from kernelscope.errors import ReportError
from kernelscope.exports.key_metrics import KEY_METRICS, MetricFilter, chosen_metrics
from kernelscope.exports.privacy import numbered_repeats, shareable_table
from kernelscope.model.names import short_names
from kernelscope.model.profile import Profile, launch_paths, metric_names, metric_values, require_profile
from kernelscope.model.scopes import Scope, ScopePath, ScopeTree

_ROOT = Scope("root", "all kernels")
_RANGE, _KERNEL = "range", "kernel"


def hatchet(profile: Profile, *, metrics: MetricFilter = None) -> Any:
    """A `hatchet.GraphFrame` with `time` (ns), `launches` and `metrics` (names or globs; by default the key ones).

    Each launch sits once in the tree, under its `region`. Counts have an inclusive column, such as `time (inc)`.
    Other metrics are means weighted by duration.
    """
    require_profile(profile)
    package = _package("hatchet")
    tree = _Tree([profile], metrics)
    table = tree.table(tree.launches.assign(profile=0), [0]).droplevel("profile")
    metadata = {"time_unit": "ns", "reports": shareable_table(profile, "reports").to_dict("records")}
    return package.GraphFrame(tree.graph, table, tree.counts, tree.inclusive_counts, metadata=metadata)


def thicket(*profiles: Profile, metrics: MetricFilter = None) -> Any:
    """A `thicket.Thicket` with one Thicket profile per report, whose metadata is its row of `reports`.

    The columns are those of `hatchet`. A node that a report lacks holds NaN there.
    """
    package = _package("thicket")
    if not profiles:
        raise ReportError("thicket needs at least one profile")
    tree = _Tree(profiles, metrics)
    reports = [shareable_table(profile, "reports") for profile in profiles]
    runs = [(number, name) for number, profile in enumerate(profiles) for name in profile.reports["report"]]
    metadata = pd.concat(reports, ignore_index=True)
    names = numbered_repeats(metadata["report"])
    # Thicket's statistics need numbers here, and hashes let thickets that were made apart be joined.
    metadata.index = pd.Index([package.Thicket.profile_hasher(name) for name in names], name="profile")
    ids = dict(zip(runs, metadata.index, strict=True))
    launch_runs = zip(tree.launches["number"], tree.launches["report"], strict=True)
    launches = tree.launches.assign(profile=[ids[run] for run in launch_runs])
    return package.Thicket(
        tree.graph,
        tree.table(launches, list(ids.values())),
        tree.counts,
        tree.inclusive_counts,
        metadata=metadata.sort_index(),
        profile=list(ids.values()),
        profile_mapping=dict(zip(metadata.index, names, strict=True)),
    )


def _package(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{name} is an extra: pip install 'kernelscope[hatchet]'", name=name) from error


class _Tree:
    """One graph over the launches of all profiles."""

    def __init__(self, profiles: Sequence[Profile], metrics: MetricFilter) -> None:
        names = _metric_columns(profiles, metrics)
        sums = [name for name in names if name.endswith(".sum")]
        self.counts = ["time", "launches", *sums]
        self.inclusive_counts = [f"{name} (inc)" for name in self.counts]
        self._rates = [name for name in names if name not in sums]
        parts = [_placed_launches(profile, names).assign(number=number) for number, profile in enumerate(profiles)]
        self.launches = pd.concat(parts, ignore_index=True)
        if self.launches.empty:
            raise ReportError("there is no launch to build a tree of")
        self.launches[sums] = self.launches[sums].mul(self.launches["launches"], axis=0)
        self._tree = ScopeTree(enumerate(self.launches["path"]))
        self.graph, self._nodes = _graph(self._tree.nodes)

    def table(self, launches: pd.DataFrame, profiles: list[int]) -> pd.DataFrame:
        """Indexed by node and by `launches["profile"]`, a column added to `self.launches`."""
        paths, members = self._tree.nodes, self._tree.members
        nodes = np.repeat(range(len(paths)), list(map(len, members)))
        rows = launches.take(np.concatenate(members)).assign(node=nodes).reset_index(drop=True)
        groups = Rollup.of_rows(rows.rename(columns={"time": "duration_ns"}), ["node", "profile"], sort=True)
        inclusive = groups.total(rows[self.counts])
        leaves = [position for position, path in enumerate(paths) if path[-1].kind == _KERNEL]
        exclusive = inclusive.copy()
        exclusive.loc[~exclusive.index.isin(leaves, level="node")] = 0
        values = pd.concat([exclusive, inclusive.add_suffix(" (inc)"), groups.mean(rows[self._rates])], axis=1)
        values = values.reindex(pd.MultiIndex.from_product([range(len(paths)), profiles], names=["node", "profile"]))
        labels = pd.DataFrame([path[-1] for path in paths], dtype=object).rename(columns={"kind": "type"})
        labels["kernel"] = labels["domain"].where(labels["type"] == _KERNEL, "")
        table = values.reset_index().join(labels[["name", "type", "kernel"]], on="node")
        # Thicket knows a node that a profile lacks by a name of None.
        table.loc[table["launches (inc)"].isna(), "name"] = None
        table["node"] = table["node"].map(dict(enumerate(self._nodes)))
        return table.set_index(["node", "profile"])[["name", "type", "kernel", *values.columns]].sort_index()


def _metric_columns(profiles: Sequence[Profile], metrics: MetricFilter) -> list[str]:
    held = list(dict.fromkeys(name for profile in profiles for name in metric_names(profile)))
    return chosen_metrics(held, metrics) or [name for name in KEY_METRICS if name in held]


def _placed_launches(profile: Profile, metrics: list[str]) -> pd.DataFrame:
    launches = profile.launches.set_index("launch")
    launches = launches[~launches["failed"]]
    ranges = {
        launch: tuple(scope._replace(kind=_RANGE) for scope in paths[0])
        for launch, paths in launch_paths(profile).items()
    }
    # Each is named alone: a name that depends on the other kernels would keep equal nodes of two trees apart.
    names = {kernel: short_names([kernel])[kernel] for kernel in launches["kernel"].unique()}
    paths = [
        (_ROOT, *ranges.get(launch, ()), Scope(_KERNEL, names[kernel], domain=kernel))
        for launch, kernel in zip(launches.index, launches["kernel"], strict=True)
    ]
    columns = {
        "path": pd.Series(paths, index=launches.index, dtype=object),
        "report": launches["report"],
        "time": launches["duration_ns"],
        "launches": launches["invocations"].astype("float64"),
    }
    return pd.DataFrame(columns).join(metric_values(profile, metrics))


def _graph(paths: list[ScopePath]) -> tuple[Any, list[Any]]:
    """Hatchet's graph, and its node for each path. Parents come first."""
    from hatchet.frame import Frame
    from hatchet.graph import Graph
    from hatchet.node import Node

    attributes = {_RANGE: "domain", _KERNEL: "kernel"}
    nodes: dict[ScopePath, Any] = {}
    for path in paths:
        scope, parent = path[-1], nodes.get(path[:-1])
        apart = {attributes[scope.kind]: scope.domain} if scope.kind in attributes else {}
        nodes[path] = Node(Frame({"name": scope.name, "type": scope.kind, **apart}), parent)
        if parent is not None:
            parent.add_child(nodes[path])
    graph = Graph([nodes[(_ROOT,)]])
    graph.enumerate_traverse()
    graph.enumerate_depth()
    return graph, list(nodes.values())
