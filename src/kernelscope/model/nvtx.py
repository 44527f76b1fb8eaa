"""NVTX ranges as paths of scopes."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernelscope.model.dtypes import TEXT
from kernelscope.model.range_names import plain_names
from kernelscope.model.scopes import Scope, ScopePath

DEFAULT_DOMAIN = "<default domain>"
PUSH_POP = "push_pop"
START_END = "start_end"
MAX_DEPTH = 256


def range_paths(nvtx: pd.DataFrame, *, exact: bool = False) -> Mapping[int, list[ScopePath]]:
    """Every path around each launch, its main one first.

    Launches outside every range are absent. Those in the same ranges share one list. Unless `exact`, names lose the
    counters and shapes that PyTorch adds, which would make a region of each call.
    """
    return _PathsOnDemand(nvtx, exact)


class _PathsOnDemand(Mapping[int, list[ScopePath]]):
    """A trace can have a path for each of a million launches, and many uses of it need none."""

    def __init__(self, nvtx: pd.DataFrame, exact: bool) -> None:
        self._nvtx, self._exact = nvtx, exact

    def __getitem__(self, launch: int) -> list[ScopePath]:
        return self._paths[launch]

    def __contains__(self, launch: object) -> bool:
        return launch in self._paths

    def __iter__(self) -> Iterator[int]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    @cached_property
    def _paths(self) -> dict[int, list[ScopePath]]:
        if self._nvtx.empty:
            return {}
        ordered = _outermost_first(self._nvtx, exact=self._exact)
        # Many launches lie in the same ranges, so each distinct set of ranges is worked out once.
        columns = ["domain", "kind", "range_name"]
        codes = ordered.groupby(columns, sort=False, dropna=False).ngroup().to_numpy()
        distinct = ordered[columns].take(np.unique(codes, return_index=True)[1])
        ranges = list(zip(*(distinct[name].tolist() for name in columns), strict=True))
        launches, starts = np.unique(ordered["launch"], return_index=True)

        @cache
        def paths_of(chosen: tuple[int, ...]) -> list[ScopePath]:
            return _paths(ranges[code] for code in chosen)

        listed = tuple(codes.tolist())
        around = (paths_of(listed[start:end]) for start, end in pairwise([*starts.tolist(), len(listed)]))
        return dict(zip(launches.tolist(), around, strict=True))


def _outermost_first(nvtx: pd.DataFrame, *, exact: bool) -> pd.DataFrame:
    order = np.lexsort((nvtx["depth"], nvtx["launch"]))
    ordered = nvtx if (np.diff(order) > 0).all() else nvtx.take(order)
    return ordered if exact else ordered.assign(range_name=plain_names(ordered["range_name"]))


def _paths(ranges: Iterable[tuple[str, str, str]]) -> list[ScopePath]:
    """A path is the push/pop stack of one domain, or one start/end range."""
    stacks: dict[tuple[str, int], list[Scope]] = {}
    for row, (domain, kind, name) in enumerate(ranges):
        stacks.setdefault((domain, row if kind == START_END else -1), []).append(Scope(kind, name, domain))
    return sorted(map(tuple, stacks.values()), key=lambda path: main_first(path[0]))


def main_first(scope: Scope) -> tuple[bool, bool]:
    """Sorts push/pop ranges before start/end ranges, and the default domain before others."""
    return scope.kind != PUSH_POP, scope.domain != DEFAULT_DOMAIN


def region_texts(nvtx: pd.DataFrame, launches: Any) -> Any:
    """The `region` of each of these launch ids: the names along its main path."""
    if nvtx.empty:
        return pd.array(pa.repeat("", len(launches)), TEXT)
    ordered = _outermost_first(nvtx, exact=False)
    launch, domain = ordered["launch"].to_numpy(), pd.factorize(ordered["domain"])[0]
    alone = (ordered["kind"] == START_END).to_numpy()
    # As `main_first` orders them. Among equals, the first row wins.
    order = np.lexsort((ordered["domain"] != DEFAULT_DOMAIN, ordered["kind"] != PUSH_POP, launch))
    placed, starts, sizes = np.unique(launch, return_index=True, return_counts=True)
    leader = np.repeat(order[starts], sizes)
    on_main = (leader == np.arange(len(launch))) | (~alone & ~alone[leader] & (domain == domain[leader]))
    texts = joined_names(ordered["range_name"][on_main], (np.cumsum(on_main) - on_main)[starts])
    return texts.take(pd.Index(placed).get_indexer(launches), allow_fill=True, fill_value="")


def joined_names(names: pd.Series, starts: Any) -> Any:
    """The `path_text` of each stretch of names, given where each starts."""
    flat = pa.table({"name": names.fillna("").astype(TEXT)})["name"].cast(pa.large_string()).combine_chunks()
    paths = pa.LargeListArray.from_arrays(np.append(starts, len(names)), flat)
    return pd.array(pc.binary_join(paths, pa.scalar("/", flat.type)), TEXT)
