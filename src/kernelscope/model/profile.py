"""The Profile, and the accessors that the rest of the package reads it through."""

import fnmatch
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from kernelscope._printable import printable
from kernelscope.errors import ReportError
from kernelscope.model import schema
from kernelscope.model.display import profile_html
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import detached
from kernelscope.model.launch_choice import LaunchChoice, match_launches
from kernelscope.model.metric_store import Ids, MetricStore
from kernelscope.model.nvtx import range_paths
from kernelscope.model.scopes import ScopePath
from kernelscope.model.selection import (
    NameFilter,
    RegionFilter,
    as_patterns,
    as_selectors,
    check_name_base,
    filters_in_words,
    match_names,
    match_regions,
)
from kernelscope.model.source import LaunchSource, SourceProvider

Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Record:
    """Everything that was loaded. Selections share one record and differ in their launches."""

    tables: Mapping[str, pd.DataFrame]
    """By their names in `schema.TABLES`, with their private columns. The metrics have a store of their own."""
    metrics: MetricStore
    paths: Mapping[int, list[ScopePath]]
    sources: Mapping[int, tuple[SourceProvider, int]] = field(default_factory=dict)
    replays: "Profile | None" = None
    """After a join, ncu's launches as they were before it."""

    @cached_property
    def exact_paths(self) -> Mapping[int, list[ScopePath]]:
        return range_paths(self.tables["nvtx"], exact=True)

    @cached_property
    def derived(self) -> dict[object, Any]:
        return {}


class Profile:
    """The launches of one or more reports, as tidy tables. Get one from `kernelscope.load`."""

    def __init__(
        self,
        record: Record,
        launches: pd.DataFrame | None = None,
        name_base: str = "demangled",
        _filters: tuple[str, ...] = (),
    ) -> None:
        self._record = record
        self._launches = _public(record.tables["launches"] if launches is None else launches, schema.LAUNCHES)
        self._ids: Ids = self._launches["launch"].to_numpy()
        self._name_base = name_base
        self._filters = _filters
        self._derived: dict[object, Any] = {}
        self._parent: Profile | None = None

    @property
    def reports(self) -> pd.DataFrame:
        """One row per file."""
        return public_table(self, schema.REPORTS)

    @property
    def launches(self) -> pd.DataFrame:
        """One row per kernel launch, replayed range or graph."""
        return detached(self._launches)

    @property
    def metrics(self) -> pd.DataFrame:
        """One row per launch and metric, in base units."""
        return public_table(self, schema.METRICS)

    @property
    def catalog(self) -> pd.DataFrame:
        """One row per metric, with its label, unit and description."""
        return public_table(self, schema.CATALOG)

    @property
    def nvtx(self) -> pd.DataFrame:
        """One row per NVTX range around a launch."""
        return public_table(self, schema.NVTX)

    @property
    def frames(self) -> pd.DataFrame:
        """One row per frame of a launch's call stack."""
        return public_table(self, schema.FRAMES)

    @property
    def findings(self) -> pd.DataFrame:
        """One row per result of one of NVIDIA's rules."""
        return public_table(self, schema.FINDINGS)

    @property
    def transfers(self) -> pd.DataFrame:
        """One row per copy or memset in a trace."""
        return public_table(self, schema.TRANSFERS)

    @property
    def warnings(self) -> pd.DataFrame:
        """One row per thing that was skipped, cut or doubted while loading."""
        return public_table(self, schema.WARNINGS)

    def select(
        self,
        *,
        include: NameFilter = None,
        exclude: NameFilter = None,
        nvtx: RegionFilter = None,
        launches: LaunchChoice | None = None,
        name_base: str | None = None,
    ) -> "Profile":
        """A new Profile with the launches that pass every filter. Launch ids are kept, and it may be empty.

        `include` and `exclude` take exact names or `regex:` patterns, which are searched in the name that `name_base`
        picks. `nvtx` takes a range's name, a glob or a tuple path, and includes nested ranges. A list is a union.
        `launches` takes ids, a mask over `launches` or `wide`, or a filtered table of launches or of kernels.
        """
        name_base = name_base or self._name_base
        check_name_base(name_base)
        keep = ~match_names(self._launches, excluded := as_patterns(exclude), name_base)
        if included := as_patterns(include):
            keep &= match_names(self._launches, included, name_base)
        if selectors := as_selectors(nvtx):
            keep &= match_regions(self._launches, self._record.exact_paths, self._record.paths, selectors)
        if launches is not None:
            keep &= match_launches(self._launches, launches)
        stated = filters_in_words(included, excluded, selectors)
        if launches is not None:
            stated.append("a list of launches")
        return self._narrowed(keep, name_base, (*self._filters, *stated))

    def wide(self, metrics: str | Iterable[str] | None = None) -> pd.DataFrame:
        """Launches × metrics, indexed by launch. A value that a launch lacks is NaN; text metrics hold their text.

        `metrics` are names or globs.
        """
        held, catalog = metric_names(self), self.catalog
        asked = held if metrics is None else [metrics] if isinstance(metrics, str) else list(metrics)
        catalogued = set(catalog["metric"])
        names = [
            found
            for name in asked
            for found in ([name] if name in catalogued else fnmatch.filter(held, name) or [name])
        ]
        for name in (name for name in names if name not in catalogued):
            labelled = ", ".join(catalog.loc[catalog["label"] == name, "metric"])
            advice = f"It is the label of {labelled}" if labelled else f"Collect with ncu --metrics {name}"
            warnings.warn(f"not in this profile: {name}. {advice}", stacklevel=2)
        table = metric_values(self, names)
        rows = self._metrics
        texts = rows[rows["text"].notna() & rows["metric"].isin(table.columns[table.isna().all()])]
        for metric, group in texts.groupby("metric", observed=True):
            table[metric] = group.set_index("launch")["text"].astype(TEXT)
        return table

    def _narrowed(self, keep: Any, name_base: str, filters: tuple[str, ...] = ()) -> "Profile":
        selection = Profile(self._record, self._launches[keep], name_base, filters)
        selection._parent = self
        return selection

    def __reduce__(self) -> tuple[object, ...]:
        """Source lines are read from the report on demand, through a reader that cannot be pickled."""
        sources = dict.fromkeys(self._record.sources, (_lost_in_pickling, 0))
        return Profile, (replace(self._record, sources=sources), self._launches, self._name_base, self._filters)

    def __repr__(self) -> str:
        return printable(
            f"<Profile of {', '.join(self.reports['report'][:3])}"
            f"{', …' if len(self.reports) > 3 else ''}: {len(self._launches)} launches, "
            f"{self._launches['kernel'].nunique()} kernels, {len(self.catalog)} metrics>"
        )

    def _repr_html_(self) -> str:
        return profile_html(self.reports, self._launches, self.warnings, len(self.catalog))

    @cached_property
    def _metrics(self) -> pd.DataFrame:
        return self._record.metrics.rows(self._ids)

    @cached_property
    def _metric_names(self) -> list[str]:
        return self._record.metrics.names(self._ids)


def _public(rows: pd.DataFrame, table: schema.Table) -> pd.DataFrame:
    private = [name for name in table.private_columns if name in rows.columns]
    return (rows.drop(columns=private) if private else rows).reset_index(drop=True)


def _lost_in_pickling(_: int) -> LaunchSource:
    raise ReportError("a profile that was pickled or copied has no source lines: load the report again")


def require_profile(given: object) -> None:
    if not isinstance(given, Profile):
        raise ReportError(f"this takes a Profile, as kernelscope.load returns it, not a {type(given).__name__}")


def once_per_profile(derive: Callable[[Profile], Derived]) -> Callable[[Profile], Derived]:
    """For what several analyses start from. It lasts as long as the profile. Only a table may be edited."""

    @wraps(derive)
    def derived(profile: Profile) -> Any:
        if derive not in profile._derived:
            profile._derived[derive] = derive(profile)
        found = profile._derived[derive]
        return detached(found) if isinstance(found, pd.DataFrame) else found

    return derived


def once_per_launch(derive: Callable[[Profile], pd.DataFrame]) -> Callable[[Profile], pd.DataFrame]:
    """As `once_per_profile`, for a table with a row for each launch in turn, which depends on that launch alone.

    A selection takes its rows from a profile that it was selected from, if that has them.
    """

    @wraps(derive)
    def rows(profile: Profile) -> pd.DataFrame:
        known = next((wider for wider in wider_profiles(profile) if rows in wider._derived), None)
        if known is None or not len(profile._ids):
            return derive(profile)
        return known._derived[rows].take(np.flatnonzero(np.isin(known._ids, profile._ids)))

    return once_per_profile(rows)


def wider_profiles(profile: Profile) -> Iterator[Profile]:
    """Those that it was selected from, the narrowest first."""
    wider = profile._parent
    while wider is not None:
        yield wider
        wider = wider._parent


def once_per_record(derive: Callable[[Mapping[str, pd.DataFrame]], Derived]) -> Callable[[Profile], Derived]:
    """For what follows from the tables as they were loaded, before any filter. All selections share the result."""

    @wraps(derive)
    def derived(profile: Profile) -> Any:
        record = profile._record
        if derive not in record.derived:
            record.derived[derive] = derive(record.tables)
        return record.derived[derive]

    return derived


def unfiltered(profile: Profile) -> Profile:
    """All that was loaded with it, as the same object for every selection."""
    derived = profile._record.derived
    if unfiltered not in derived:
        derived[unfiltered] = Profile(profile._record)
    return derived[unfiltered]


def full_table(profile: Profile, table: schema.Table) -> pd.DataFrame:
    """The profile's rows of a table, with its private columns too."""
    if table is schema.METRICS:
        return detached(profile._metrics)
    rows = profile._record.tables[table.name]
    if table is schema.LAUNCHES:
        private = rows[table.private_columns].take(np.searchsorted(rows["launch"], profile._ids))
        return pd.concat([profile._launches, private.reset_index(drop=True)], axis=1)
    if table is schema.LEFT_OUT and not is_unfiltered(profile):
        loaded = profile._record.tables["launches"]
        others = loaded.loc[~loaded["launch"].isin(profile._ids) & loaded["start_ns"].notna(), list(table.columns)]
        return table.stack([rows, others])
    if table is schema.FINDINGS and (stored := profile._record.metrics.holders) is not None:
        return shared_rows(rows, profile._ids, stored[profile._ids])
    return rows[rows["launch"].isin(profile._ids)].reset_index(drop=True) if table.key == "launch" else detached(rows)


def shared_rows(rows: pd.DataFrame, launches: Ids, holders: Ids) -> pd.DataFrame:
    """For each launch, the rows that stand under its holder."""
    owners = pd.DataFrame({"launch": launches.astype(rows["launch"].to_numpy().dtype), schema.HOLDER: holders})
    return owners.merge(rows.rename(columns={"launch": schema.HOLDER})).drop(columns=schema.HOLDER)


def public_table(profile: Profile, table: schema.Table) -> pd.DataFrame:
    rows = full_table(profile, table)
    return _public(rows, table) if table.private_columns else rows


def metric_names(profile: Profile) -> list[str]:
    """The metrics that any launch of the profile holds."""
    return list(profile._metric_names)


def metric_values(profile: Profile, names: Sequence[str]) -> pd.DataFrame:
    """Launches × `names` as float64, indexed by launch, NaN where missing. Cached, so ask for many names at once."""
    names = list(dict.fromkeys(names))
    matrix = profile._record.metrics.values(profile._ids, names)
    return pd.DataFrame(matrix, index=pd.Index(profile._ids, name="launch"), columns=pd.Index(names, dtype=TEXT))


def take_launches(profile: Profile, launches: Iterable[int]) -> Profile:
    """The selection of these launch ids."""
    keep = np.isin(profile._ids, np.fromiter(launches, np.int64))
    return profile._narrowed(keep, profile._name_base)


def with_launches(profile: Profile, launches: pd.DataFrame) -> Profile:
    """A selection whose rows of `launches` were edited."""
    return Profile(profile._record, launches, profile._name_base)


def editable_tables(profile: Profile) -> dict[str, pd.DataFrame]:
    """Every `full_table` that `with_tables` takes."""
    return {name: full_table(profile, table) for name, table in schema.TABLES.items() if table not in schema.COUNTERS}


def with_tables(profile: Profile, tables: Mapping[str, pd.DataFrame]) -> Profile:
    """The same launches and counters, described by edited copies of its `editable_tables`."""
    record = replace(profile._record, tables={**profile._record.tables, **tables})
    return Profile(record, name_base=profile._name_base)


def with_record(profile: Profile, record: Record) -> Profile:
    """The same selection, of the launches that another record has too."""
    launches = record.tables["launches"]
    return Profile(record, launches[launches["launch"].isin(profile._ids)], profile._name_base, profile._filters)


def record_of(profile: Profile) -> Record:
    return profile._record


def is_unfiltered(profile: Profile) -> bool:
    return len(profile._ids) == len(profile._record.tables["launches"])


def stated_filters(profile: Profile) -> tuple[str, ...]:
    """What the user gave to `load` and `select`, in words."""
    return profile._filters


def is_joined(profile: Profile) -> bool:
    return schema.COUNTERS_FROM in profile._launches


def holders(profile: Profile) -> Ids:
    """For each launch, the profile's first launch that has the same counters."""
    stored = profile._record.metrics.holders
    if stored is None:
        return profile._ids
    _, firsts, which = np.unique(stored[profile._ids], return_index=True, return_inverse=True)
    return profile._ids[firsts[which]]


def edited_whole(profile: Profile, edit: Callable[[Profile], Profile]) -> Profile:
    """The same selection, after `edit` of all that was loaded. A timeline must know what ran between its launches."""
    return take_launches(edit(Profile(profile._record, name_base=profile._name_base)), profile._ids)


def launch_paths(profile: Profile) -> dict[int, list[ScopePath]]:
    """The NVTX paths around each launch that has any, its main path first."""
    paths = profile._record.paths
    return {launch: paths[launch] for launch in profile._ids.tolist() if launch in paths}


def source_providers(profile: Profile) -> dict[int, tuple[SourceProvider, int]]:
    sources = profile._record.sources
    return {launch: sources[launch] for launch in profile._ids.tolist() if launch in sources}


def launch_source(profile: Profile, launch: int) -> LaunchSource:
    """The SASS, source lines and per-instruction metrics of one launch, read from its report now."""
    if launch not in profile._ids:
        raise ReportError(f"there is no launch {launch} in this profile")
    if launch not in profile._record.sources:
        report = profile._launches["report"][profile._ids == launch].iloc[0]
        raise ReportError(
            f"{report} holds no per-instruction data: open the .ncu-rep, recorded with "
            "ncu --set full --import-source yes from a build with nvcc -lineinfo"
        )
    provider, position = profile._record.sources[launch]
    return provider(position)
