"""The roofline of a whole run."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from kernelscope.analysis.groupings import By
from kernelscope.analysis.roofline import Roofline, roofline
from kernelscope.analysis.summary import summary
from kernelscope.catalog.roofline_metrics import LEVEL_LABELS, precision_label, rate_unit
from kernelscope.plots.roofline import roofline_chart
from kernelscope.views import blocks, state
from kernelscope.views.parameters import BY, CEILINGS, ONE_RUN
from kernelscope.views.parts.columns import TIME
from kernelscope.views.parts.groups import group_chart, group_table, grouping_choice, longest_first, shown_groups
from kernelscope.views.parts.roofline_notices import roofline_notices
from kernelscope.views.payloads import Block, Control
from kernelscope.views.scene import Scene
from kernelscope.views.state import Parameter
from kernelscope.views.tables import HALF_HEIGHT, Column
from kernelscope.views.view import Card, View

_LEVELS = {**LEVEL_LABELS, "all": "All"}
_CEILINGS_HELP = "Roofs of your own, in operations or bytes per second, such as fp32=19.5T; dram=1555G"
_COUNTED_TIME = Column("duration_ns", "Counted time", "ns", help="Of the launches that this row has counts for")

LEVEL = state.one_of("level", _LEVELS, "", "variant")
EVERY_PRECISION = Parameter[bool]("precision", lambda given: given == "all", lambda on: "all" * on, "cleared")


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = grouping_choice(scene)
    controls: list[Control] = [blocks.choice(LEVEL, scene.state[LEVEL] or "dram", _LEVELS), switch]
    if not scene.offline:
        typed, precisions = scene.state.text(CEILINGS), {False: "Main precision", True: "Every precision"}
        controls[:0] = [
            blocks.entry(CEILINGS, typed, "Ceilings", placeholder="fp32=19.5T", help=_CEILINGS_HELP, width="110px"),
            blocks.choice(EVERY_PRECISION, scene.state[EVERY_PRECISION], precisions, menu=True),
        ]
    yield Card("roofline", "Roofline", lambda: _chart(scene, by), controls=controls, slow=True)
    yield Card("points", "Distance to the roof", lambda: _points(scene, by), slow=True)


def _roofline(scene: Scene, by: By) -> Roofline:
    result = scene.filtered.result(roofline, by=by, ceilings=scene.state[CEILINGS])
    points, unplaced, used = (
        shown_groups(scene, rows, by) for rows in (result.points, result.unplaced, result.utilization)
    )
    return replace(result, points=points, unplaced=unplaced, utilization=used)


def _time(scene: Scene, rows: pd.DataFrame, by: By) -> Column:
    """A point leaves out the launches that hold no counts, and those of another GPU."""
    whole = rows[by].map(scene.filtered.result(summary, by=by).set_index(by)["duration_ns"]).astype(float)
    return (
        TIME if np.allclose(rows["duration_ns"], whole.fillna(rows["duration_ns"]), equal_nan=True) else _COUNTED_TIME
    )


def _level(scene: Scene, result: Roofline) -> str:
    """The chosen level, or by default the outermost that the report has."""
    measured = [level for level in LEVEL_LABELS if (result.points["level"] == level).any()]
    return scene.state[LEVEL] or next(iter(measured), "dram")


def _chart(scene: Scene, by: By) -> Iterator[Block | None]:
    result = _roofline(scene, by)
    precisions = "all" if scene.state[EVERY_PRECISION] else None
    # A snapshot narrows this chart to any region, where the whole run's counts in its title would be wrong.
    narrows = scene.offline and by == "launch"
    drawn = replace(result, unplaced=result.unplaced[:0], warnings=result.warnings[:0]) if narrows else result
    draw = partial(
        roofline_chart,
        drawn if len(result.points) else result,
        levels=_level(scene, result),
        precisions=precisions,
        height=540,
    )
    yield group_chart(scene, draw, by, mark_chosen=True)
    yield from roofline_notices(result)


def _points(scene: Scene, by: By) -> Iterator[Block | None]:
    result = _roofline(scene, by)
    level, points = _level(scene, result), result.points
    points = points[(points["main"] | scene.state[EVERY_PRECISION]) & ((points["level"] == level) | (level == "all"))]
    points = longest_first(points)
    points = points.assign(unit=points["precision"].map(rate_unit), note=points["note"].replace("", None))
    columns = [
        _time(scene, points, by),
        Column("precision", "Work", labels={name: precision_label(name) for name in points["precision"].unique()}),
        Column("level", "Level", labels=LEVEL_LABELS) if level == "all" else None,
        Column("ops_per_s", "Rate", "", units="unit"),
        Column("ops_per_byte", "Per byte", ""),
        Column("roof", "Roof"),
        Column("share_of_roof", "Of the roof", "share", bar=True),
        Column("note", "Note", style="long"),
    ]
    if len(points):
        yield group_table(scene, points, by, columns, download="roofline", height=HALF_HEIGHT)
    if len(result.unplaced):
        reasons = [_time(scene, result.unplaced, by), Column("reason", "Why it is not on the roofline", style="wrap")]
        yield group_table(scene, result.unplaced, by, reasons, height=HALF_HEIGHT)


VIEW = View(
    "roofline", "Roofline", cards, reads=(*ONE_RUN, BY, LEVEL, EVERY_PRECISION, CEILINGS), narrows_in_browser=True
)
