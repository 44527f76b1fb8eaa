"""Where to start, what limits each kernel, and the flags, under thresholds that the reader can set."""

from collections.abc import Iterator

from kernelscope.analysis.advice.flags import flags
from kernelscope.analysis.groupings import By
from kernelscope.catalog import thresholds
from kernelscope.model.dtypes import TEXT
from kernelscope.plots.bottlenecks import placed_throughputs, throughput_map
from kernelscope.views import blocks
from kernelscope.views.parameters import BY, ONE_RUN, THRESHOLDS, threshold_texts
from kernelscope.views.parts import advice
from kernelscope.views.parts.columns import LIMITER, TIME
from kernelscope.views.parts.groups import group_chart, group_table, grouping_choice, shown_groups
from kernelscope.views.payloads import Block
from kernelscope.views.scene import Scene
from kernelscope.views.state import cleared
from kernelscope.views.tables import HALF_HEIGHT, Column
from kernelscope.views.view import Card, View

_RULE_OF_THUMB = "A rule of thumb from SM% against DRAM%. It misleads when neither is busy: prefer the limiter."
_BOUNDS = {"compute_bound": "compute", "memory_bound": "memory"}


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = grouping_choice(scene)
    yield Card("start", "Where to start", lambda: advice.plan(scene), note=advice.ESTIMATES)
    if advice.has_findings(scene):
        yield Card("findings", "All findings", lambda: advice.finding_table(scene))
    yield Card("limiters", "Limiters", lambda: _limiters(scene, by), controls=[switch], slow=True)
    yield Card("flags", "Flags", lambda: _flags(scene, by), slow=True)
    if not scene.offline:
        if is_placed := len(placed_throughputs(advice.limiter_rows(scene, "kernel"))):
            yield Card("throughput", "Compute against memory", lambda: [_map(scene, by)], span=7, slow=True)
        reset = blocks.action("Reset", cleared(THRESHOLDS))
        yield Card(
            "thresholds", "Thresholds", lambda: [_thresholds(scene)], span=5 if is_placed else 12, controls=[reset]
        )


def _limiters(scene: Scene, by: By) -> Iterator[Block | None]:
    rows = advice.limiter_rows(scene, by)
    columns = [
        TIME,
        LIMITER,
        Column("evidence", "Evidence", style="wrap"),
        Column("bound", "Bound (rule of thumb)", labels=_BOUNDS, help=_RULE_OF_THUMB),
    ]
    if rows["busiest_pct"].notna().any() or not rows.attrs["missing"]:
        yield group_table(scene, rows, by, columns, download="limiters", height=HALF_HEIGHT)
    yield blocks.missing_metrics(rows, full_set=True)


def _flags(scene: Scene, by: By) -> Iterator[Block | None]:
    found = shown_groups(scene, scene.filtered.result(flags, by=by, thresholds=scene.state[THRESHOLDS]), by)
    rows = found.assign(tone=found["severity"].astype(TEXT).map(advice.SEVERITY_TONES))
    columns = [
        Column("label", "Flag", tips="remedy"),
        Column("severity", "Severity", tones="tone"),
        Column("evidence", "Evidence", style="wrap"),
    ]
    if len(rows):
        yield group_table(scene, rows, by, columns, download="flags", height=HALF_HEIGHT)
    else:  # beside a table, the plan above has said what went unchecked
        yield blocks.missing_metrics(found, full_set=True) or blocks.notice("No flag is raised.")


def _map(scene: Scene, by: By) -> Block | None:
    rows = advice.limiter_rows(scene, by)
    return group_chart(scene, lambda: throughput_map(rows), by, mark_chosen=True)


def _thresholds(scene: Scene) -> Block:
    given = threshold_texts(scene.state.text(THRESHOLDS))
    inputs = (
        blocks.entry(
            THRESHOLDS,
            given.get(name, ""),
            name,
            placeholder=f"{threshold.default:g}",
            help=threshold.meaning,
            append=True,
            prefix=f"{name}=",
            width="56px",
        )
        for name, threshold in thresholds.THRESHOLDS.items()
    )
    return blocks.buttons(*inputs, form=True)


VIEW = View("findings", "Findings", cards, reads=(*ONE_RUN, BY, THRESHOLDS))
