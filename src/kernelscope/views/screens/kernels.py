"""The kernel table: by kernel, launch or another grouping, with any metric as a further column."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from kernelscope.analysis.any_metric import resolve_metric
from kernelscope.analysis.counter_coverage import has_counters
from kernelscope.analysis.groupings import By, GroupedLaunches
from kernelscope.errors import ReportError
from kernelscope.model.profile import metric_values
from kernelscope.views import blocks, paging, state
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import BY, ONE_RUN, THRESHOLDS
from kernelscope.views.parts import advice
from kernelscope.views.parts.columns import LIMITER, SHARE, TIME, stall_mix_of_groups
from kernelscope.views.parts.groups import group_table, grouping_choice
from kernelscope.views.parts.metric_names import metric_suggestions
from kernelscope.views.payloads import Action, Block, Control, Table
from kernelscope.views.scene import Scene
from kernelscope.views.tables import WHOLE_HEIGHT, Column, legends
from kernelscope.views.view import Card, View

COLUMNS = state.listed("columns", ";")
"""Metrics, by name or label."""


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = grouping_choice(scene, without=["region"])  # regions have a tab of their own
    controls: list[Control] = [switch]
    if not scene.offline:
        offered, hint = scene.run.whole.derived(metric_suggestions), "Add a metric as a column"
        controls.insert(0, blocks.entry(COLUMNS, "", suggestions=offered, placeholder=hint, append=True, width="280px"))
    note = "" if by == "launch" else "rates are means, weighted by time"
    long = by == "launch" and len(scene.filtered.launches) > paging.PAGED_ABOVE and not scene.state[COLUMNS]
    preview = partial(_first_launches, scene) if long else None
    yield Card("kernels", "Kernels", lambda: _table(scene, by), note=note, controls=controls, preview=preview)


def _first_launches(scene: Scene) -> Iterator[Block | None]:
    """Analyses only the launches of the first page, and a few more that bring in the columns of all the others."""
    launches = scene.filtered.launches
    kinds = pd.DataFrame({"counted": has_counters(launches), "in_region": launches["region"] != ""}).drop_duplicates()
    by_kernel = advice.limiter_rows(scene, "kernel")
    some = scene.filtered.take(sorted({*launches.index[: paging.PAGE_ROWS], *kinds.index, *by_kernel["launch"]}))
    rows = advice.limiter_rows_among(scene, some)
    table = _group_table(scene, some, rows, "launch", [])
    yield paging.first_page(table, len(launches))
    yield from legends(table)
    yield blocks.missing_metrics(by_kernel)


def _table(scene: Scene, by: By) -> Iterator[Block | None]:
    rows = advice.limiter_rows(scene, by)
    typed = list(dict.fromkeys(scene.state[COLUMNS]))
    added, problems = _resolved(scene, typed)
    if typed and not scene.offline:
        yield blocks.buttons(*(_remover(name, typed) for name in typed))
    yield from (blocks.notice(problem, "warn") for problem in problems)
    yield (table := _group_table(scene, scene.filtered, rows, by, added))
    yield from legends(table)
    yield blocks.missing_metrics(rows)


def _group_table(scene: Scene, among: CachedProfile, rows: pd.DataFrame, by: By, added: list[str]) -> Table:
    repeated = by != "launch" and (rows["launches"] > 1).any()
    columns = [
        Column("launches", "Launches", "") if repeated else None,
        TIME,
        SHARE,
        Column("each_ns", "Each", "ns", help="Time per launch") if repeated else None,
        *_metric_columns(scene, added),
        LIMITER,
        Column("sm_pct", "SM", "%", bar=True, help="Compute throughput, as a share of its peak"),
        Column("dram_pct", "DRAM", "%", bar=True, help="DRAM throughput, as a share of its peak"),
        None if added else stall_mix_of_groups(among, by, rows),
    ]
    shown = rows.join(_metric_values(scene, by, added), on=by) if added else rows
    return group_table(scene, shown, by, columns, download="kernels", height=WHOLE_HEIGHT)


def _resolved(scene: Scene, typed: list[str]) -> tuple[list[str], list[str]]:
    names, problems = [], []
    for name in typed:
        try:
            names.append(resolve_metric(scene.run.whole.profile, name))
        except ReportError as error:
            problems.append(str(error))
    return list(dict.fromkeys(names)), problems


def _remover(name: str, typed: list[str]) -> Action:
    return blocks.action(f"{name} ×", COLUMNS.to(tuple(other for other in typed if other != name)), "Remove")


def _metric_columns(scene: Scene, names: list[str]) -> Iterator[Column]:
    catalog = scene.run.whole.profile.catalog.set_index("metric").fillna("")
    for name in names:
        label, unit, description = (catalog[column][name] for column in ("label", "unit", "description"))
        yield Column(name, label or name, unit, bar=True, help=f"{name}\n{description}")


def _metric_values(scene: Scene, by: By, names: list[str]) -> pd.DataFrame:
    values = metric_values(scene.filtered.profile, names)
    return values if by == "launch" else GroupedLaunches(scene.filtered.profile, by).metrics(values)


VIEW = View("kernels", "Kernels", cards, reads=(*ONE_RUN, BY, THRESHOLDS, COLUMNS), narrows_in_browser=True)
