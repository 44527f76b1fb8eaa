"""NVTX ranges as paths. A path is a tuple, since a range's name may itself hold a slash."""

from typing import NamedTuple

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

    Launches outside every range are absent.
    """
    stacks: dict[tuple[int, str, str, int], list[str]] = {}
    ordered = nvtx.sort_values(["launch", "depth"], kind="stable")
    columns = (ordered[name].tolist() for name in ("launch", "domain", "kind", "range_name"))
    for row, (launch, domain, kind, name) in enumerate(zip(*columns, strict=True)):
        stacks.setdefault((launch, domain, kind, row if kind == START_END else -1), []).append(name)
    paths: dict[int, list[RangePath]] = {}
    for (launch, domain, kind, _), names in stacks.items():
        paths.setdefault(launch, []).append(RangePath(domain, kind, tuple(names)))
    for around in paths.values():
        around.sort(key=lambda found: (found.kind != PUSH_POP, found.domain != DEFAULT_DOMAIN))
    return paths


def path_text(path: tuple[str, ...]) -> str:
    return "/".join(path)
