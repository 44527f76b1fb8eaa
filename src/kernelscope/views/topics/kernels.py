"""The kernel table: by kernel or by launch, with any metric as a further column."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.any_metric import find_metrics, resolve_metric
from kernelscope.analysis.groupings import GroupedLaunches
from kernelscope.catalog.name_units import LISTS_OF_NAMES
from kernelscope.errors import ReportError
from kernelscope.model.profile import metric_values
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card
from kernelscope.views.runs import Selection
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column
from kernelscope.views.topics import common


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = common.grouping(scene, "kernel", "launch")
    controls = [switch]
    if not scene.offline:
        offered = scene.run.whole.derived(metric_suggestions)
        adder = blocks.entry("columns", "", suggestions=offered, placeholder="Add a metric as a column", append=True)
        controls.insert(0, adder | {"width": "280px"})
    note = "rates are means, weighted by time" if by == "kernel" else ""
    yield Card("kernels", "Kernels", lambda: _table(scene, by), note=note, controls=controls)


def metric_suggestions(selection: Selection) -> dict[str, str]:
    """Metrics by name with their labels, the labelled ones first."""
    catalog = selection.result(find_metrics)
    catalog = catalog[~catalog["metric"].str.startswith(LISTS_OF_NAMES)].sort_values("label", na_position="last")
    return dict(zip(catalog["metric"], catalog["label"].fillna(""), strict=True))


def _table(scene: Scene, by: str) -> Iterator[Block | None]:
    rows = scene.selection.derived(common.diagnosed, by, common.limits(scene))
    typed = list(dict.fromkeys(filter(None, scene.state.columns.split(";"))))
    added, problems = _resolved(scene, typed)
    if typed and not scene.offline:
        yield blocks.buttons(*(_remover(name, typed) for name in typed))
    yield from (blocks.notice(problem, "warn") for problem in problems)
    repeated = by == "kernel" and (rows["launches"] > 1).any()
    columns = [
        Column("launches", "Launches", "") if repeated else None,
        common.TIME,
        Column("share", "Share", "share", bar=True),
        Column("each_ns", "Each", "ns", help="Time per launch") if repeated else None,
        *_metric_columns(scene, added),
        common.LIMITER,
        Column("sm_pct", "SM", "%", bar=True, help="Compute throughput, as a share of its peak"),
        Column("dram_pct", "DRAM", "%", bar=True, help="DRAM throughput, as a share of its peak"),
        None if added else common.stall_mix(scene.selection, by, rows),
    ]
    shown = rows.join(_metric_values(scene, by, added), on=by)
    yield common.kernel_table(scene, shown, by, columns, download="kernels", height=common.WHOLE_HEIGHT)
    yield common.missing(rows)


def _resolved(scene: Scene, typed: list[str]) -> tuple[list[str], list[str]]:
    names, problems = [], []
    for name in typed:
        try:
            names.append(resolve_metric(scene.run.whole.profile, name))
        except ReportError as error:
            problems.append(str(error))
    return list(dict.fromkeys(names)), problems


def _remover(name: str, typed: list[str]) -> Block:
    return blocks.action(f"{name} ×", {"columns": ";".join(other for other in typed if other != name)}, "Remove")


def _metric_columns(scene: Scene, names: list[str]) -> Iterator[Column]:
    catalog = scene.run.whole.profile.catalog.set_index("metric").fillna("")
    for name in names:
        label, unit, description = (catalog[column][name] for column in ("label", "unit", "description"))
        yield Column(name, label or name, unit, bar=True, help=f"{name}\n{description}")


def _metric_values(scene: Scene, by: str, names: list[str]) -> pd.DataFrame:
    """By kernel, counts (`.sum`) add up and everything else is weighted by time."""
    profile = scene.selection.profile
    values = metric_values(profile, names)
    if by == "launch" or not names:
        return values if names else pd.DataFrame(index=pd.Index(profile.launches[by].unique()))
    groups = GroupedLaunches(profile, "kernel")
    counts = [name for name in names if name.endswith(".sum")]
    return pd.concat([groups.total(values[counts]), groups.mean(values.drop(columns=counts))], axis=1)
