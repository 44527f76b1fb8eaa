"""Tables and charts of groups of launches, and where a click on a group leads."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from kernelscope.analysis.counter_coverage import COUNTER_SHARE, most_telling_first
from kernelscope.analysis.groupings import GROUPINGS, KERNEL_IN_REGION, NESTED_NOTE, By, Grouping, grouping_named
from kernelscope.catalog.kernel_titles import OTHER
from kernelscope.model.names import kernel_key
from kernelscope.plots.categories import category_colour
from kernelscope.plots.style import literal
from kernelscope.views import blocks
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.charts import chart
from kernelscope.views.parameters import BY, FOLD, GROUP_FILTERS, KERNEL, LAUNCH, REASON, REGION, VIEW_NAME
from kernelscope.views.parts.region_names import named_by_domain
from kernelscope.views.parts.whole_regions import region_groups
from kernelscope.views.payloads import Block, Choice, Table
from kernelscope.views.scene import Scene
from kernelscope.views.state import Parameter, Query, cleared
from kernelscope.views.tables import Column, Mix, table, vector, with_values

_OPEN_KERNEL = VIEW_NAME.to("kernel") | cleared(REASON)
_OF_ONE_KERNEL = ("kernel", "launch")
_ENTER_REGION = cleared(FOLD, BY)


def grouping_choice(scene: Scene, *, without: Collection[By] = ()) -> tuple[By, Choice]:
    """What the view groups by, and the control that changes it."""
    if scene.offline and scene.state[BY] == KERNEL_IN_REGION.name:
        return KERNEL_IN_REGION.name, blocks.choice(BY, "kernel", _titled(_OF_ONE_KERNEL))
    others = [name for name in (held_groupings if scene.offline else offered_groupings)(scene) if name not in without]
    options = _titled([*_OF_ONE_KERNEL, *others])
    by = scene.state[BY] if scene.state[BY] in options else "kernel"
    return by, blocks.choice(BY, by, options, buttons=len(_OF_ONE_KERNEL), more="Group by…")


def _titled(groupings: Sequence[By]) -> dict[By, str]:
    return {name: GROUPINGS[name].plural.capitalize() for name in groupings}


def offered_groupings(scene: Scene) -> list[By]:
    """Those of several kernels that the run has values for."""
    return scene.run.whole.derived(_with_values)


def held_groupings(scene: Scene) -> list[By]:
    """Those that a snapshot has pages for. It narrows to a region instead of grouping by them."""
    return [name for name in offered_groupings(scene) if name in GROUP_FILTERS]


def shown_groups(scene: Scene, rows: pd.DataFrame, by: By) -> pd.DataFrame:
    """Without the regions that the chosen one is only a part of."""
    return rows[rows[by].isin(region_groups(scene).index)] if grouping_named(by).nested else rows


def is_of_one_kernel(grouping: Grouping) -> bool:
    return "kernel" in (grouping.name, *grouping.details)


def open_kernel(kernel: str, launch: int) -> Query:
    """Leads to the page of a launch. `kernel` is its full name."""
    return _OPEN_KERNEL | _choose(kernel, launch)


def group_table(
    scene: Scene,
    rows: pd.DataFrame,
    by: By,
    columns: Sequence[Column | Mix | None],
    *,
    height: str = "",
    download: str = "",
) -> Table:
    """A row of one kernel leads to its page, and any other narrows every view. Columns with no value are left out."""
    grouping, rows = grouping_named(by), shown_groups(scene, rows, by)
    shown = [found for column in columns for found in _if_any_value(rows, column)]
    if COUNTER_SHARE in rows and (rows[COUNTER_SHARE] < 1).any():
        shown.append(Column(COUNTER_SHARE, "Counters", "share", help="The share of its time that has ncu's counters"))
    if grouping.nested:
        return _region_table(region_groups(scene), rows, shown, height=height, download=download)
    shown[:0] = _identity(rows, grouping)
    links: dict[Parameter[Any], str] = {}
    go, chosen_by = None, None
    if is_of_one_kernel(grouping):
        launches = rows["launch"] if "launch" in rows else _stand_ins(scene.filtered, rows, grouping)
        keys = rows["kernel"].map({name: kernel_key(name) for name in rows["kernel"].unique()})
        rows, links = rows.assign(key=keys, launch=launches), {KERNEL: "key", LAUNCH: "launch"}
        go, chosen_by = _OPEN_KERNEL, LAUNCH if by == LAUNCH.name else KERNEL
    elif _narrows(scene, by):
        rows, links, go = rows.assign(key=rows[by].replace("", grouping.blank)), {GROUP_FILTERS[by]: "key"}, cleared(BY)
    found = table(rows, shown, links=links, go=go, chosen_by=chosen_by, height=height, download=download)
    if grouping is KERNEL_IN_REGION:
        found["within"] = vector(region_keys_of(scene, rows))
    return found


def region_keys_of(scene: Scene, rows: pd.DataFrame) -> pd.Series:
    """Of rows by `KERNEL_IN_REGION`."""
    return KERNEL_IN_REGION.regions(rows[KERNEL_IN_REGION.name]).map(region_groups(scene)["key"])


def group_chart(
    scene: Scene, draw: Callable[[], hv.core.Dimensioned], by: By, *, mark_chosen: bool = False
) -> Block | None:
    """A chart whose glyphs lead where the rows of `group_table` do."""
    if is_of_one_kernel(grouping_named(by)):
        longest = longest_first(scene.filtered.launches).drop_duplicates(by)
        groups = zip(*(longest[column].tolist() for column in (by, "kernel", "launch")), strict=True)
        targets = _as_drawn({group: _choose(kernel, launch) for group, kernel, launch in groups})
        return chart(draw, column=by, targets=targets, go=_OPEN_KERNEL, chosen_by=KERNEL if mark_chosen else None)
    if grouping_named(by).nested:
        targets = _as_drawn({region: REGION.to(key) for region, key in region_groups(scene)["key"].items()})
        return chart(draw, column=by, targets=targets, go=_ENTER_REGION)
    if _narrows(scene, by):
        values = grouping_named(by).keys(scene.filtered.launches).unique()
        targets = _as_drawn({value: GROUP_FILTERS[by].to(value or grouping_named(by).blank) for value in values})
        return chart(draw, column=by, targets=targets, go=cleared(BY))
    return chart(draw)


def longest_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("duration_ns", ascending=False, kind="stable")


def _stand_ins(launches: CachedProfile, rows: pd.DataFrame, grouping: Grouping) -> pd.Series:
    if grouping is KERNEL_IN_REGION:
        return rows[grouping.name].map(launches.derived(_longest_in_each_region))
    return rows["kernel"].map(launches.longest_launches)


def _longest_in_each_region(launches: CachedProfile) -> pd.Series:
    ranked = most_telling_first(launches.launches)
    placed = KERNEL_IN_REGION.membership(launches.profile, ranked)
    first = pd.Series(np.arange(len(ranked))[placed.rows]).groupby(placed.codes).min()
    return ranked["launch"].iloc[first].set_axis(placed.groups)


def _choose(kernel: str, launch: int) -> Query:
    return KERNEL.to(kernel_key(kernel)) | LAUNCH.to(launch)


def _as_drawn(targets: Mapping[Any, Query]) -> dict[str, Query]:
    """Some charts hold a name as it is, and some as it is displayed."""
    return {name: target for group, target in targets.items() for name in (str(group), literal(str(group)))}


def _identity(rows: pd.DataFrame, grouping: Grouping) -> list[Column]:
    """The columns that say which group a row is."""
    label, title = grouping.label_column, grouping.label_title
    if not is_of_one_kernel(grouping):
        names = {"": grouping.blank, **grouping.names}
        if grouping.name == "category":
            colours = {name: category_colour(name) for name in rows[label].unique()}
            return [Column(label, title, style="long", labels=names, colours=colours)]
        return [Column(label, title, style="path", labels=names)]
    columns = [Column(label, title, style="name", tips="kernel", saved="short_name")]
    if grouping.name == LAUNCH.name:
        columns.insert(0, Column("launch", "#", "id", help="The launch's id, in file order"))
    if "region" in grouping.details and "region" in rows and (rows["region"] != "").any():
        columns.append(Column("region", "Region", style="path"))
    return columns


def _if_any_value(rows: pd.DataFrame, column: Column | Mix | None) -> Sequence[Column | Mix | None]:
    return with_values(rows, column) if isinstance(column, Column) else [column]


def _region_table(
    regions: pd.DataFrame, rows: pd.DataFrame, columns: Sequence[Column | Mix | None], *, height: str, download: str
) -> Table:
    """A tree, which shows what includes what. Rows that make none go by their whole paths."""
    is_tree = len(rows) == len(regions) and rows["region"].is_unique
    if is_tree:
        rows = rows.iloc[np.argsort(regions.index.get_indexer(pd.Index(rows["region"])))]
    found = named_by_domain(regions).loc[rows["region"]].set_axis(rows.index)
    rows = rows.assign(key=found["key"], depth=found["depth"], name=found["name" if is_tree else "title"])
    rows = rows.assign(region=found["region"])
    name = Column("name", "Region", style="long" if is_tree else "path", help=NESTED_NOTE, saved="region")
    return table(
        rows,
        [name, *columns],
        links={REGION: "key"},
        go=_ENTER_REGION,
        chosen_by=REGION,
        height=height,
        download=download,
        depths="depth" if is_tree else None,
    )


def _with_values(whole: CachedProfile) -> list[By]:
    launches = whole.launches
    special = {"category": (launches["category"] != OTHER).any(), "report": launches["report"].nunique() > 1}
    several = (found for found in GROUPINGS.values() if not is_of_one_kernel(found))
    return [found.name for found in several if special.get(found.name, (found.keys(launches) != "").any())]


def _narrows(scene: Scene, by: By) -> bool:
    return by in GROUP_FILTERS and not scene.offline
