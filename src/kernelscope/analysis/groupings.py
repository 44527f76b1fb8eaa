"""What `by=` can name. Analyses, commands, charts and views all take their groupings from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import EVERY_ROW, Positions, Rollup, scope_rollup, time_weights
from kernelscope.analysis.counter_coverage import COUNTER_SHARE, coverage_notes, has_counters
from kernelscope.analysis.missing import NOT_RECORDED
from kernelscope.analysis.region_tree import OUTSIDE_RANGES, group_names, nesting
from kernelscope.catalog.kernel_titles import CATEGORY_LABELS
from kernelscope.errors import ReportError
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.dtypes import TEXT
from kernelscope.model.names import kernel_key
from kernelscope.model.profile import Profile
from kernelscope.model.schema import COUNTERS_FROM

By = str
"""One of `launch`, `kernel`, `region`, `category`, `library`, `operator`, `module`, `site` or `report`."""

NESTING = ["depth", "self_ns"]
"""The columns that a result by region ends with."""
NESTED_NOTE = "A region includes the regions inside it, so rows do not add up."

_FOR_PYTORCH = "kernelscope record --pytorch, or the PyTorch profiler"


class Membership(NamedTuple):
    """Which launches are in which group, as for a `Rollup`."""

    groups: pd.Index
    codes: np.ndarray
    rows: Positions
    nesting: pd.DataFrame
    """By group, the columns of `NESTING` if groups lie in one another."""


@dataclass(frozen=True)
class Grouping:
    name: str
    """The column of `launches` whose values are the groups. Results hold it under the same name."""
    plural: str
    label_column: str
    """The column that names a group to people."""
    label_title: str
    details: tuple[str, ...] = ()
    """Further columns that are the same throughout a group, and that results hold too."""
    blank: str = "(none)"
    """What to call the launches whose value is empty."""
    names: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What to call the values that are identifiers."""
    collect: str = ""
    """How to record a profile that has the column, if not every one has."""
    nested: bool = False
    """Whether the groups are the nodes of the region tree, each with all the launches inside it."""

    def keys(self, launches: pd.DataFrame) -> pd.Series:
        """Each launch's innermost group. A launch with no value still counts, in the group of the empty text."""
        keys = launches[self.name]
        return keys.fillna("") if keys.hasnans else keys

    def membership(self, profile: Profile, launches: pd.DataFrame) -> Membership:
        """Of some rows of `profile.launches`. Groups come in order of their first launch, or of the tree."""
        if not self.nested:
            codes, groups = pd.factorize(self.keys(launches))
            return Membership(groups.rename(self.name), codes, EVERY_ROW, pd.DataFrame(index=groups))
        launches = launches.set_index("launch")
        tree, names = nesting(profile, launches.index.tolist()), group_names(profile)
        groups = pd.Index([names[path] for path in tree.paths], dtype=TEXT, name=self.name)
        inside, times = scope_rollup(tree.inside, launches), launches["duration_ns"]
        own = scope_rollup(tree.own, launches).total_of_known(times).fillna(0).where(inside.any(times.notna()))
        depths = np.array([max(len(path) - 1, 0) for path in tree.paths], np.int64)
        columns = pd.DataFrame({"depth": depths, "self_ns": own.to_numpy()}, groups)
        return Membership(groups, inside.codes, launches.index.get_indexer(inside.members), columns)

    def labels(self, rows: pd.DataFrame) -> pd.Series:
        """What to call each row of a result."""
        return rows[self.label_column].replace({"": self.blank, **self.names})

    def unrecorded(self, launches: pd.DataFrame) -> list[Diagnostic]:
        """How to collect the groups, if no launch is in one."""
        unknown = len(launches) and self.collect and (self.keys(launches) == "").all()
        return [NOT_RECORDED.of(self.name, what=self.plural, how=self.collect)] if unknown else []


class _KernelInRegion(Grouping):
    """What `by="kernel"` gives inside each region, for all regions in one pass."""

    def keys(self, launches: pd.DataFrame) -> pd.Series:
        return launches["kernel"]

    def membership(self, profile: Profile, launches: pd.DataFrame) -> Membership:
        regions = GROUPINGS["region"].membership(profile, launches)
        kernels, names = pd.factorize(self.keys(launches))
        codes, both = pd.factorize(regions.codes * len(names) + kernels[regions.rows])
        keys, places = list(map(kernel_key, names)), regions.groups.tolist()
        values = [f"{keys[code % len(keys)]} {places[code // len(keys)]}" for code in both.tolist()]
        groups = pd.Index(values, dtype=TEXT, name=self.name)
        return Membership(groups, codes, regions.rows, pd.DataFrame(index=groups))

    def regions(self, groups: pd.Series) -> pd.Series:
        """For values of this grouping, those of `by="region"`."""
        return groups.str.replace(r"^\S+ ", "", n=1, regex=True)


KERNEL_IN_REGION = _KernelInRegion("kernel_in_region", "kernels", "title", "Kernel", ("kernel", "short_name", "title"))
"""For snapshots, which hold every region's tables. Users are not offered it."""

GROUPINGS = {
    grouping.name: grouping
    for grouping in (
        Grouping("launch", "launches", "title", "Kernel", details=("kernel", "short_name", "region", "title")),
        Grouping("kernel", "kernels", "title", "Kernel", details=("short_name", "title")),
        Grouping("region", "regions", "region", "Region", blank=OUTSIDE_RANGES, collect="ncu --nvtx", nested=True),
        Grouping("category", "categories", "category", "Kind of work", names=CATEGORY_LABELS),
        Grouping("library", "libraries", "library", "Library", blank="(no known library)"),
        Grouping("operator", "operators", "operator", "Operator", blank="(no operator)", collect=_FOR_PYTORCH),
        Grouping("module", "modules", "module", "Module", blank="(outside modules)", collect=_FOR_PYTORCH),
        Grouping("site", "lines", "site", "Line", blank="(no call stack)", collect="ncu --call-stack-type python"),
        Grouping("report", "reports", "report", "Report"),
    )
}


def distinct_titles(rows: pd.DataFrame) -> pd.Series:
    """Each row's `title`, followed by its `short_name` where another kernel among the rows has that title too."""
    title, name = rows["title"], rows["short_name"]
    shared = (name.groupby(title.to_numpy()).transform("nunique") > 1) & (name != title)
    return title.mask(shared, title + " [" + name + "]")


def title_last(result: pd.DataFrame) -> pd.DataFrame:
    """Scripts read the columns of a CSV by position, so the others keep their places."""
    return result[sorted(result.columns, key=lambda name: name in ("title", *NESTING))]


def grouping_named(by: By) -> Grouping:
    if isinstance(by, str) and by == KERNEL_IN_REGION.name:
        return KERNEL_IN_REGION
    if not isinstance(by, str) or by not in GROUPINGS:
        *others, last = GROUPINGS
        raise ReportError(f"by must be {', '.join(others)} or {last}, not {by!r}")
    return GROUPINGS[by]


class GroupedLaunches(Rollup):
    """The launches that did not fail, in groups that come in order of their first launch. Members are launch ids.

    A summary's row stands for several launches, so its counts are added once for each.
    """

    def __init__(self, profile: Profile, by: By) -> None:
        self.by = by
        self.grouping = grouping_named(by)
        launches = profile.launches
        self.launches = launches[~launches["failed"]].set_index("launch", drop=False).rename_axis(None)
        self.unrecorded = [*self.grouping.unrecorded(self.launches), *coverage_notes(self.launches)]
        self.counted = has_counters(self.launches)
        """Only these can lack a metric. Of the others, `unrecorded` says how to record them."""
        groups, codes, rows, self.nesting = self.grouping.membership(profile, self.launches)
        weights, repeats = time_weights(self.launches), self.launches["invocations"]
        super().__init__(groups, codes, self.launches.index, rows=rows, weights=weights, repeats=repeats)

    def lacking(self, absent: pd.DataFrame) -> pd.Index:
        """The columns that are true for a launch with counters."""
        return absent.columns[absent.loc[self.counted.index[self.counted]].any()]

    def identity(self) -> pd.DataFrame:
        """Per group: what names it, its `launches`, its `duration_ns` and, after a join, its `counter_share`."""
        columns = [*self.grouping.details, "invocations", "duration_ns"]
        groups = self.launches[columns].iloc[self.rows].groupby(self.codes)
        table = groups[list(self.grouping.details)].first()
        table = table.assign(launches=groups["invocations"].sum(), duration_ns=groups["duration_ns"].sum(min_count=1))
        if COUNTERS_FROM in self.launches and self.by != "launch":
            table[COUNTER_SHARE] = self.mean(self.counted.to_numpy())
        return table.set_axis(self.groups).assign(**{str(name): column.array for name, column in self.nesting.items()})
