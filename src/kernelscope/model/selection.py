"""Which launches a kernel or NVTX filter keeps."""

from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.errors import ReportError
from kernelscope.model.names import canonical_name
from kernelscope.model.patterns import compiled, matching
from kernelscope.model.scopes import ScopePath, path_text, scope_names

NameFilter = str | Iterable[str] | None
RegionFilter = str | Iterable[str | tuple[str, ...]] | None

Paths = Mapping[int, list[ScopePath]]

NAME_COLUMNS = {"demangled": "kernel", "function": "function", "mangled": "mangled", "title": "title"}
_REGEX = "regex:"


def check_name_base(name_base: str) -> None:
    if name_base not in NAME_COLUMNS:
        raise ReportError(f"name_base must be one of {', '.join(NAME_COLUMNS)}, not {name_base!r}")


def as_patterns(names: NameFilter) -> list[str]:
    """A filter as a list, with its regular expressions checked."""
    patterns: list[Any] = [] if names is None else list(names) if _is_many(names) else [names]
    for pattern in patterns:
        if not isinstance(pattern, str):
            raise ReportError(f"a kernel filter is a name or 'regex:PATTERN', not {pattern!r}")
        if pattern.startswith(_REGEX):
            compiled(pattern.removeprefix(_REGEX), f"filter {pattern!r}")
    return patterns


def as_selectors(regions: RegionFilter) -> list[str | tuple[str, ...]]:
    """An NVTX filter as a list. A tuple is one path."""
    many = _is_many(regions) and not isinstance(regions, tuple)
    selectors: list[Any] = [] if regions is None else list(regions) if many else [regions]
    for selector in selectors:
        if not isinstance(selector, str | tuple):
            raise ReportError(f"an NVTX filter is a name, a glob or a tuple of names, not {selector!r}")
    return selectors if many else list(filter(None, selectors))


def filters_in_words(included: list[str], excluded: list[str], regions: list[str | tuple[str, ...]]) -> list[str]:
    paths = [region if isinstance(region, str) else path_text(region) for region in regions]
    given = {"region": paths, "include": included, "exclude": excluded}
    return [f"{name} {', '.join(values)}" for name, values in given.items() if values]


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def match_names(launches: pd.DataFrame, patterns: list[str], name_base: str) -> NDArray[np.bool_]:
    mask = np.zeros(len(launches), bool)
    for pattern in patterns:
        if pattern.startswith(_REGEX):
            names = launches[NAME_COLUMNS[name_base]]
            if len(names) and names.isna().all():
                raise ReportError(f"filter {pattern!r} needs mangled names, which only binary reports hold")
            found = matching(pattern.removeprefix(_REGEX), names.dropna().unique(), f"filter {pattern!r}")
            mask |= names.isin(found).to_numpy()
        else:
            mask |= _match_exact(launches, pattern)
    return mask


def _match_exact(launches: pd.DataFrame, name: str) -> NDArray[np.bool_]:
    mask = (launches[["function", "kernel", "short_name", "mangled"]] == name).any(axis=1).to_numpy()
    if mask.any():
        return mask
    # Only now a title, so that a kernel called `gather` does not bring a library's gathers along.
    if (titled := (launches["title"] == name).to_numpy()).any() or not name.endswith(")"):
        return titled
    # A full name copied from ncu's text output lacks the casts and namespaces that the report stores.
    return _where(launches["kernel"], lambda kernel: canonical_name(kernel) == canonical_name(name))


def _where(names: pd.Series, accepts: Callable[[str], object]) -> NDArray[np.bool_]:
    return names.isin([name for name in names.dropna().unique() if accepts(name)]).to_numpy()


def match_regions(
    launches: pd.DataFrame, exact: Paths, plain: Paths, selectors: list[str | tuple[str, ...]]
) -> NDArray[np.bool_]:
    """A selector that no range matches by its exact name is tried on the names without PyTorch's counters."""
    inside = [launch for selector in selectors for launch in _inside(exact, selector) or _inside(plain, selector)]
    return launches["launch"].isin(inside).to_numpy()


def _inside(paths: Paths, selector: str | tuple[str, ...]) -> list[int]:
    @cache
    def accepts(path: ScopePath) -> bool:
        return path_matches(scope_names(path), selector)

    return [launch for launch, around in paths.items() if any(map(accepts, around))]


def path_matches(path: tuple[str, ...], selector: str | tuple[str, ...]) -> bool:
    """A tuple is exact and starts at the root. Text may name, or glob, any run of consecutive ranges."""
    if isinstance(selector, tuple):
        return path[: len(selector)] == selector
    runs = (path_text(path[start:end]) for start in range(len(path)) for end in range(start + 1, len(path) + 1))
    # ncu's own filters end a push/pop range with a slash, and people bring that habit along.
    return any(selector in (run, f"{run}/") or fnmatchcase(run, selector) for run in runs)
