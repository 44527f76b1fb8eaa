"""The roofline of a whole run."""

from collections.abc import Iterator
from functools import partial

from kernelscope.analysis.roofline import Roofline, roofline
from kernelscope.catalog.roofline_metrics import LEVEL_LABELS, precision_label, rate_unit
from kernelscope.errors import ReportError
from kernelscope.plots.roofline import roofline_chart
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card
from kernelscope.views.runs import Selection
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column
from kernelscope.views.topics import common

LEVELS = {**LEVEL_LABELS, "all": "All"}

_CEILINGS_HELP = "Roofs of your own, in operations or bytes per second, such as fp32=19.5e12; dram=1.55e12"


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = common.grouping(scene)
    controls = [blocks.choice("level", scene.option("level", LEVELS), LEVELS), switch]
    if not scene.offline:
        typed = scene.state.ceilings
        controls[:0] = [
            blocks.entry("ceilings", typed, "Ceilings", placeholder="fp32=19e12", help=_CEILINGS_HELP, width="110px"),
            blocks.choice(
                "precision", scene.state.precision, {"": "Main precision", "all": "Every precision"}, menu=True
            ),
        ]
    yield Card("roofline", "Roofline", lambda: _chart(scene, by), controls=controls, slow=True)
    yield Card("points", "Distance to the roof", lambda: _points(scene, by), slow=True)


def placed(scene: Scene, selection: Selection, by: str) -> Roofline:
    return selection.derived(_roofline, by, scene.state.ceilings)


def doubts(result: Roofline) -> Iterator[Block | None]:
    yield from (blocks.notice(warning, "warn") for warning in result.warnings["message"])
    if result.basis != "none":
        yield blocks.notice(result.missing)


def _roofline(selection: Selection, by: str, typed: str) -> Roofline:
    terms = [term.partition("=") for term in typed.replace(";", " ").split()]
    try:
        ceilings = {name: float(value) for name, _, value in terms}
    except ValueError:
        raise ReportError(f"a ceiling is NAME=NUMBER, such as fp32=19.5e12, not {typed!r}") from None
    return roofline(selection.profile, by=by, ceilings=ceilings)  # type: ignore[arg-type]


def _level(scene: Scene, result: Roofline) -> str:
    """The chosen level, or by default the outermost that the report has."""
    held = [level for level in LEVEL_LABELS if (result.points["level"] == level).any()]
    return scene.state.level if scene.state.level in LEVELS else next(iter(held), "dram")


def _chart(scene: Scene, by: str) -> Iterator[Block | None]:
    result = placed(scene, scene.selection, by)
    precisions = "all" if scene.state.precision == "all" else None
    draw = partial(roofline_chart, result, levels=_level(scene, result), precisions=precisions, height=540)
    yield common.kernel_chart(scene, draw, by, highlight=True)
    yield from doubts(result)


def _points(scene: Scene, by: str) -> Iterator[Block | None]:
    result = placed(scene, scene.selection, by)
    level, points = _level(scene, result), result.points
    points = points[
        (points["main"] | (scene.state.precision == "all")) & ((points["level"] == level) | (level == "all"))
    ]
    points = points.sort_values("duration_ns", ascending=False, kind="stable")
    points = points.assign(unit=points["precision"].map(rate_unit), note=points["note"].replace("", None))
    columns = [
        common.TIME,
        Column("precision", "Work", labels={name: precision_label(name) for name in points["precision"].unique()}),
        Column("level", "Level", labels=LEVEL_LABELS) if level == "all" else None,
        Column("ops_per_s", "Rate", "", units="unit"),
        Column("ops_per_byte", "Per byte", ""),
        Column("roof", "Roof"),
        Column("share_of_roof", "Of the roof", "share", bar=True),
        Column("note", "Note", style="long"),
    ]
    if len(points):
        yield common.kernel_table(scene, points, by, columns, download="roofline", height=common.HALF_HEIGHT)
    if len(result.unplaced):
        reasons = [common.TIME, Column("reason", "Why it is not on the roofline", style="wrap")]
        yield common.kernel_table(scene, result.unplaced, by, reasons, height=common.HALF_HEIGHT)
