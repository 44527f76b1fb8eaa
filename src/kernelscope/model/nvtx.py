"""NVTX ranges as paths. A path is a tuple, since a range's name may itself hold a slash."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

DEFAULT_DOMAIN = "<default domain>"
PUSH_POP = "push_pop"
START_END = "start_end"
MAX_DEPTH = 256


class RangePath(NamedTuple):
    """The push/pop stack of one domain, outermost first, or one start/end range."""

    domain: str
    kind: str
    path: tuple[str, ...]


def range_paths(nvtx: pd.DataFrame) -> dict[int, list[RangePath]]:
    """Every path around each launch, its main one first: push/pop before start/end, the default domain before others.

    Launches outside every range are absent. Those in the same ranges share one list.
    """
    if nvtx.empty:
        return {}
    ordered = nvtx.take(np.lexsort((nvtx["depth"], nvtx["launch"])))
    # Many launches lie in the same ranges, so each distinct set of ranges is worked out once.
    columns = ["domain", "kind", "range_name"]
    codes = ordered.groupby(columns, sort=False, dropna=False).ngroup().to_numpy()
    ranges = list(ordered[columns].take(np.unique(codes, return_index=True)[1]).itertuples(index=False, name=None))
    launches, starts = np.unique(ordered["launch"], return_index=True)

    @cache
    def paths_of(chosen: tuple[int, ...]) -> list[RangePath]:
        return _paths(ranges[code] for code in chosen)

    listed = tuple(codes.tolist())
    around = (paths_of(listed[start:end]) for start, end in pairwise([*starts.tolist(), len(listed)]))
    return dict(zip(launches.tolist(), around, strict=True))


def _paths(ranges: Iterable[tuple[str, str, str]]) -> list[RangePath]:
    stacks: dict[tuple[str, str, int], list[str]] = {}
    for row, (domain, kind, name) in enumerate(ranges):
        stacks.setdefault((domain, kind, row if kind == START_END else -1), []).append(name)
    paths = (RangePath(domain, kind, tuple(names)) for (domain, kind, _), names in stacks.items())
    return sorted(paths, key=lambda found: (found.kind != PUSH_POP, found.domain != DEFAULT_DOMAIN))


def path_text(path: tuple[str, ...]) -> str:
    return "/".join(path)
