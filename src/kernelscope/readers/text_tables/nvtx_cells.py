"""NVTX ranges as the profilers print them: in ncu's two CSV columns, and before a kernel's name."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd

from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP, START_END

Range = tuple[str, str, int, str]
"""domain, kind, depth, range_name"""

# What follows a name: the type and value of its payload, of its colour, and of its message, which may hold colons.
_ATTRIBUTES = re.compile(
    r":(?:none:none|\w{1,24}:(?!none)[-+\w.,]{1,400}):(?:none:none|A?RGB:\w+):(?:none:none$|(?!none)[A-Za-z]+:)"
)
_DOMAIN_END = re.compile(r"(?<!:):(?!:)")


@lru_cache(maxsize=4096)
def ranges_in_cells(pushed: str, started: str, domain: str = "") -> tuple[Range, ...]:
    """A per-NVTX summary gives the `domain` in a column of its own; elsewhere each item starts with one."""
    ranges: list[Range] = []
    depths: dict[str, int] = {}
    for item in _items(pushed):
        owner, name = (domain, item) if domain else _split_domain(item)
        depths[owner] = depths.get(owner, -1) + 1
        ranges.append((owner, PUSH_POP, depths[owner], name))
    for item in _items(started):
        owner, name = _split_domain(item.partition(":")[2])
        ranges.append((owner, START_END, 0, name))
    return tuple(ranges)


def as_item(domain: str, name: str, *, started: bool) -> str:
    """A range as ncu writes it into a CSV cell."""
    return f' "{"0:" if started else ""}{domain}:{name}{":none" * 6}" '


def split_renamed(name: str) -> tuple[str, str]:
    """(range, kernel) for `range/kernel`, as both tools print when asked to rename. The range is empty otherwise."""
    region, _, kernel = name.rpartition("/")
    inside_brackets = any(kernel.count(opener) < kernel.count(closer) for opener, closer in ("()", "[]"))
    # ncu prints anonymous namespaces as `unnamed>::`, without the opening bracket.
    inside_template = kernel.count("<") + kernel.count("unnamed>") < kernel.count(">")
    if inside_brackets or inside_template or not kernel or region.endswith("operator"):
        return "", name
    return region, kernel


def one_range(name: str, domain: str = DEFAULT_DOMAIN, kind: str = PUSH_POP) -> tuple[Range, ...]:
    return ((domain, kind, 0, name),) if name else ()


def nvtx_table(choices: Sequence[Sequence[Range]], codes: np.ndarray) -> pd.DataFrame | None:
    """`codes` gives for each launch the position of its ranges in `choices`."""
    if not any(choices):
        return None
    lengths = np.array([len(ranges) for ranges in choices])
    launch = np.repeat(np.arange(len(codes)), lengths[codes])
    # A row's place in its launch, counted back from the end, is also its place in its choice.
    rows = np.cumsum(lengths)[codes[launch]] - (np.cumsum(lengths[codes])[launch] - np.arange(len(launch)))
    listed = pd.DataFrame(list(chain.from_iterable(choices)), columns=["domain", "kind", "depth", "range_name"])
    return listed.take(rows).assign(launch=launch)


def _items(cell: str) -> list[str]:
    """Each range's text up to the end of its name."""
    inner = cell.partition('"')[2].rstrip().removesuffix('"')
    items = re.split(r'" {1,2}"(?=[^"]*:)', inner) if inner else []
    return [item[: found.start()] if (found := _ATTRIBUTES.search(item)) else item for item in items]


def _split_domain(item: str) -> tuple[str, str]:
    if item.startswith(f"{DEFAULT_DOMAIN}:"):
        return DEFAULT_DOMAIN, item[len(DEFAULT_DOMAIN) + 1 :]
    found = _DOMAIN_END.search(item)
    return (item[: found.start()], item[found.end() :]) if found else (DEFAULT_DOMAIN, item)
