"""Where to start, what limits each kernel, and the flags, under thresholds that the reader can set."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.advice.flags import flags
from kernelscope.analysis.advice.opportunities import opportunities
from kernelscope.catalog.thresholds import THRESHOLDS
from kernelscope.model.dtypes import TEXT
from kernelscope.plots.bottlenecks import throughput_map
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card
from kernelscope.views.runs import Selection
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column
from kernelscope.views.topics import common

ESTIMATES = "savings are estimates, and may overlap"
SEVERITY_TONES = {"critical": "bad", "error": "bad", "warning": "warn", "optimization": "warn"}

_SOURCES = {"kernelscope": "kernelscope", "nvidia": "NVIDIA", "both": "both"}
_RULE_OF_THUMB = "A rule of thumb from SM% against DRAM%. It misleads when neither is busy: prefer the limiter."
_BOUNDS = {"compute_bound": "compute", "memory_bound": "memory"}


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = common.grouping(scene)
    yield Card("start", "Where to start", lambda: ranked(scene), note=ESTIMATES)
    yield Card("limiters", "Limiters", lambda: _limiters(scene, by), controls=[switch], slow=True)
    yield Card("flags", "Flags", lambda: _flags(scene, by), slow=True)
    if not scene.offline:
        yield Card("throughput", "Compute against memory", lambda: [_map(scene, by)], span=7, slow=True)
        reset = blocks.action("Reset", {"thresholds": ""})
        yield Card("thresholds", "Thresholds", lambda: [_thresholds(scene)], span=5, controls=[reset])


def ranked(scene: Scene, top: int | None = None) -> Iterator[Block | None]:
    found = scene.selection.derived(savings, common.limits(scene))
    rows = found.head(top) if top else found
    columns = [
        Column("label", "Finding", tips="remedy"),
        Column("estimated_saving_ns", "Could save", "ns"),
        Column("estimated_share", "Of all time", "share", bar=True),
        Column("evidence", "Evidence", style="wrap"),
        None if top else Column("source", "From", labels=_SOURCES),
    ]
    if len(rows):
        options = {} if top else {"download": "findings", "height": common.HALF_HEIGHT}
        yield common.kernel_table(scene, rows, "kernel", columns, **options)
    elif not found.attrs.get("missing"):
        yield blocks.notice(
            "Every launch failed." if scene.selection.launches["failed"].all() else "Nothing stands out."
        )
    if not top or rows.empty:
        yield common.missing(found)


def flagged(selection: Selection, by: str, thresholds: common.Limits) -> pd.DataFrame:
    found = flags(selection.profile, by=by, thresholds=dict(thresholds))  # type: ignore[arg-type]
    return found.assign(tone=found["severity"].astype(TEXT).map(SEVERITY_TONES))


def savings(selection: Selection, thresholds: common.Limits) -> pd.DataFrame:
    return opportunities(selection.profile, thresholds=dict(thresholds))


def _limiters(scene: Scene, by: str) -> Iterator[Block | None]:
    rows = scene.selection.derived(common.diagnosed, by, common.limits(scene))
    columns = [
        common.TIME,
        common.LIMITER,
        Column("evidence", "Evidence", style="wrap"),
        Column("bound", "Bound (rule of thumb)", labels=_BOUNDS, help=_RULE_OF_THUMB),
    ]
    yield common.kernel_table(scene, rows, by, columns, download="limiters", height=common.HALF_HEIGHT)
    yield common.missing(rows)


def _flags(scene: Scene, by: str) -> Iterator[Block | None]:
    rows = scene.selection.derived(flagged, by, common.limits(scene))
    columns = [
        Column("label", "Flag", tips="remedy"),
        Column("severity", "Severity", tones="tone"),
        Column("evidence", "Evidence", style="wrap"),
    ]
    if len(rows):
        yield common.kernel_table(scene, rows, by, columns, download="flags", height=common.HALF_HEIGHT)
    else:
        yield blocks.notice("No flag is raised.")
    yield common.missing(rows)


def _map(scene: Scene, by: str) -> Block | None:
    rows = scene.selection.derived(common.diagnosed, by, common.limits(scene))
    return common.kernel_chart(scene, lambda: throughput_map(rows), by, highlight=True)


def _thresholds(scene: Scene) -> Block:
    given = common.typed_thresholds(scene)
    inputs = (
        blocks.entry(
            "thresholds",
            given.get(name, ""),
            name,
            placeholder=f"{threshold.default:g}",
            help=threshold.meaning,
            append=True,
            prefix=f"{name}=",
            width="56px",
        )
        for name, threshold in THRESHOLDS.items()
    )
    return blocks.buttons(*inputs) | {"form": True}
