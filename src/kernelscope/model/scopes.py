"""What a launch lies in, as paths of scopes, and the tree that such paths make.

An NVTX range is one kind of scope. A path is a tuple, since a name may itself hold a slash.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Generic, NamedTuple, TypeVar

import numpy as np

_NUMBER = re.compile(r"(?<![A-Za-z\d])\d+(?![A-Za-z\d])|(?<=[A-Za-z])\d+$")
# Here the number is part of the name: fp16 and fp32 are no siblings to fold.
_DATA_TYPE = re.compile(r"(?:^|[\W_])(?:[bt]?fp?|u?int|float|bfloat)\d+$", re.IGNORECASE)


class Scope(NamedTuple):
    kind: str
    name: str
    domain: str = ""
    """Tells apart scopes of one kind and name, as the domain of an NVTX range does."""


ScopePath = tuple[Scope, ...]
"""Outermost first. The empty path stands for being in no scope."""

Step = TypeVar("Step", bound=Hashable)


def scope_names(path: ScopePath) -> tuple[str, ...]:
    return tuple(scope.name for scope in path)


def path_text(names: tuple[str, ...]) -> str:
    return "/".join(names)


class ScopeTree(Generic[Step]):
    """The paths at which some items lie, and every path above those. Items are numbers, such as launch ids.

    The empty path is a node of its own, for the items that are in no scope. It is no parent of the others.
    """

    def __init__(self, placed: Iterable[tuple[int, tuple[Step, ...]]]) -> None:
        own: dict[tuple[Step, ...], list[int]] = defaultdict(list)
        for item, path in placed:
            own[path].append(item)
        inside: dict[tuple[Step, ...], list[int]] = defaultdict(list)
        for path, items in own.items():
            for node in _lineage(path):
                inside[node] += items
        first_seen = {node: position for position, node in enumerate(inside)}
        self.nodes = sorted(inside, key=lambda node: [first_seen[above] for above in _lineage(node)])
        """Depth first, and siblings in order of their first item."""
        self.members = [np.unique(inside[node]) for node in self.nodes]
        """For each node, the items at it or below it. An item that lies there by several paths is listed once."""
        self.own = [np.unique(np.array(own.get(node, []), np.int64)) for node in self.nodes]
        """For each node, the items that are in none of its children by that path."""


def _lineage(path: tuple[Step, ...]) -> list[tuple[Step, ...]]:
    return [path[:depth] for depth in range(bool(path), len(path) + 1)]


def numberless(name: str) -> str:
    """What numbered siblings have in common: `layer_*` for layer_0."""
    return name if _DATA_TYPE.search(name) else _NUMBER.sub("*", name)


def folded_paths(paths: Iterable[ScopePath]) -> dict[ScopePath, ScopePath]:
    """What each path becomes if siblings that differ only in a number, as layer_0 and layer_1, merge into `layer_*`."""

    @cache
    def pattern(scope: Scope) -> Scope:
        return scope._replace(name=numberless(scope.name))

    patterns = {path: tuple(map(pattern, path)) for path in set(paths)}
    siblings: dict[ScopePath, set[Scope]] = defaultdict(set)
    for path, general in patterns.items():
        for depth, scope in enumerate(path):
            siblings[general[: depth + 1]].add(scope)
    return {
        path: tuple(
            general[depth] if len(siblings[general[: depth + 1]]) > 1 else scope for depth, scope in enumerate(path)
        )
        for path, general in patterns.items()
    }
