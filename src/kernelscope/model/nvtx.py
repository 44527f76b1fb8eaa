"""NVTX ranges as paths of scopes."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from kernelscope.model.range_names import parse_range_name
from kernelscope.model.scopes import Scope, ScopePath, path_text, scope_names

DEFAULT_DOMAIN = "<default domain>"
PUSH_POP = "push_pop"
START_END = "start_end"
MAX_DEPTH = 256


def range_paths(nvtx: pd.DataFrame, *, exact: bool = False) -> dict[int, list[ScopePath]]:
    """Every path around each launch, its main one first.

    Launches outside every range are absent. Those in the same ranges share one list. Unless `exact`, names lose the
    counters and shapes that PyTorch adds, which would make a region of each call.
    """
    if nvtx.empty:
        return {}
    ordered = nvtx.take(np.lexsort((nvtx["depth"], nvtx["launch"])))
    if not exact:
        plain = {name: parse_range_name(name).plain for name in ordered["range_name"].dropna().unique()}
        ordered = ordered.assign(range_name=ordered["range_name"].map(plain))
    # Many launches lie in the same ranges, so each distinct set of ranges is worked out once.
    columns = ["domain", "kind", "range_name"]
    codes = ordered.groupby(columns, sort=False, dropna=False).ngroup().to_numpy()
    ranges = list(ordered[columns].take(np.unique(codes, return_index=True)[1]).itertuples(index=False, name=None))
    launches, starts = np.unique(ordered["launch"], return_index=True)

    @cache
    def paths_of(chosen: tuple[int, ...]) -> list[ScopePath]:
        return _paths(ranges[code] for code in chosen)

    listed = tuple(codes.tolist())
    around = (paths_of(listed[start:end]) for start, end in pairwise([*starts.tolist(), len(listed)]))
    return dict(zip(launches.tolist(), around, strict=True))


def _paths(ranges: Iterable[tuple[str, str, str]]) -> list[ScopePath]:
    """A path is the push/pop stack of one domain, or one start/end range."""
    stacks: dict[tuple[str, int], list[Scope]] = {}
    for row, (domain, kind, name) in enumerate(ranges):
        stacks.setdefault((domain, row if kind == START_END else -1), []).append(Scope(kind, name, domain))
    return sorted(map(tuple, stacks.values()), key=lambda path: main_first(path[0]))


def main_first(scope: Scope) -> tuple[bool, bool]:
    """Sorts push/pop ranges before start/end ranges, and the default domain before others."""
    return scope.kind != PUSH_POP, scope.domain != DEFAULT_DOMAIN


def region_text(paths: list[ScopePath] | None) -> str:
    """A launch's `region`, from the paths around it."""
    return path_text(scope_names(paths[0])) if paths else ""
