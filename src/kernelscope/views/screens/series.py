"""More than two runs: each kernel across the steps of a tuning series."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import pandas as pd

from kernelscope.analysis.comparison import TuningSeries, series
from kernelscope.plots.comparison import series_chart
from kernelscope.views import blocks
from kernelscope.views.charts import chart
from kernelscope.views.parameters import (
    BASELINE,
    CANDIDATE,
    FILTERS,
    LAUNCH,
    MATCHES,
    NOISE,
    PAIR,
    PER_LAUNCH,
    STEPS,
    VIEW_NAME,
)
from kernelscope.views.parts import comparing
from kernelscope.views.parts.comparing import CAUSE_TITLES, VERDICT_TONES, warning_notices
from kernelscope.views.payloads import Action, Block
from kernelscope.views.runs import common_cache
from kernelscope.views.scene import Scene
from kernelscope.views.state import cleared
from kernelscope.views.tables import HALF_HEIGHT, Column, table
from kernelscope.views.view import Card, View


def _step_names(scene: Scene) -> tuple[str, ...]:
    return scene.state[STEPS] or tuple(filter(None, [scene.state[BASELINE], scene.state[CANDIDATE]]))


def _offered(scene: Scene) -> bool:
    return bool(scene.state[STEPS]) or (scene.comparing and not scene.offline and len(scene.runs.names()) > 2)


def cards(scene: Scene) -> Iterator[Card]:
    names = _step_names(scene)
    yield Card(
        "steps",
        "Steps",
        lambda: _steps(scene, names),
        note="click one to compare it with the one before",
        controls=comparing.settings(scene),
    )
    if len(names) > 1:
        yield Card(
            "series", "Kernels across the steps", lambda: [chart(lambda: series_chart(_series(scene)))], slow=True
        )
        yield Card(
            "tracks", "Times", lambda: [_tracks(_series(scene))], note="hover for the cause of a change", slow=True
        )


def _series(scene: Scene) -> TuningSeries:
    names = _step_names(scene)
    runs = [scene.runs.open(name) for name in names]
    steps = [run.filtered(scene.state, None) for run in runs]
    stems = [PurePosixPath(name).stem for name in names]
    labels = stems if len(set(stems)) == len(stems) else names
    threshold, per_launch = scene.state[NOISE] / 100, scene.state[PER_LAUNCH]
    return common_cache([*scene.compared, *runs]).get(
        (series, *steps, threshold, per_launch),
        lambda: series(*(step.profile for step in steps), names=labels, threshold=threshold, per_launch=per_launch),
    )


def _steps(scene: Scene, names: tuple[str, ...]) -> Iterator[Block | None]:
    if not scene.offline:
        yield _editor(scene, names)
    if len(names) < 2:
        yield blocks.notice("Add the runs of a tuning series in order, to follow each kernel through them.")
        return
    result = _series(scene)
    rows = result.steps
    rows = rows.assign(
        tone=rows["verdict"].map(VERDICT_TONES),
        before=pd.Series([None, *names[:-1]]),
        after=pd.Series([None, *names[1:]]),
    )
    columns = [
        Column("name", "Run", style="name"),
        Column("launches", "Launches", ""),
        Column("duration_ns", "Time", "ns", bar=True),
        Column("speedup", "Against the first", "×"),
        Column("step_speedup", "Against the previous", "×", tones="tone"),
        Column("verdict", "Verdict", tones="tone"),
    ]
    go = VIEW_NAME.to("compare") | cleared(MATCHES, PAIR, LAUNCH) | STEPS.to(names)
    yield table(rows, columns, links={} if scene.offline else {BASELINE: "before", CANDIDATE: "after"}, go=go)
    yield from warning_notices(f"{row.name}: {row.message}" for row in result.warnings.itertuples())


def _editor(scene: Scene, names: tuple[str, ...]) -> Block:
    def without(position: int) -> Action:
        return blocks.action(f"{names[position]} ×", STEPS.to(names[:position] + names[position + 1 :]), "Remove")

    further = {(*names, name): name for name in scene.runs.names() if name not in names}
    adder = blocks.choice(STEPS, (), {(): "Add a step…", **further}, menu=True)
    return blocks.buttons(*map(without, range(len(names))), *([adder] if further else []))


def _tracks(result: TuningSeries) -> Block:
    kernels = result.kernels
    times = result.wide().set_axis(kernels["track"].unique())
    rows = times.index.to_frame(name="track").assign(label=kernels.groupby("track")["title"].first())
    columns = [Column("label", "Kernel", style="name")]
    for step, name in enumerate(times.columns):
        own = kernels[kernels["step"] == step].set_index("track")
        rows[f"{name}_ns"] = times[name]
        rows[f"{name}_tone"] = own["verdict"].map(VERDICT_TONES)
        rows[f"{name}_cause"] = own["cause"].map(CAUSE_TITLES)
        columns.append(Column(f"{name}_ns", name, "ns", tones=f"{name}_tone", tips=f"{name}_cause"))
    return table(rows, columns, download="series", height=HALF_HEIGHT)


VIEW = View(
    "series",
    "Series",
    cards,
    reads=(*FILTERS, STEPS, NOISE, PER_LAUNCH),
    offered=_offered,
    needs_launches=False,
    cached=False,  # its menu of further steps lists a visitor's own uploads
)
