"""More than two runs: each kernel across the steps of a tuning series."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from kernelscope.analysis.comparison import TuningSeries
from kernelscope.analysis.comparison.display import time_text
from kernelscope.analysis.comparison.fairness import OF_ONE_PAIR
from kernelscope.analysis.comparison.result import in_doubt
from kernelscope.model.dtypes import TEXT
from kernelscope.plots.comparison import series_chart
from kernelscope.views import blocks
from kernelscope.views.charts import chart
from kernelscope.views.parameters import (
    BASELINE,
    CANDIDATE,
    FILTERS,
    KERNEL,
    LAUNCH,
    MATCHES,
    NOISE,
    PAIR,
    PER_LAUNCH,
    SPANS,
    STEPS,
    VIEW_NAME,
)
from kernelscope.views.parts import comparing
from kernelscope.views.parts.comparing import CAUSE_TITLES, VERDICT_TONES, warning_notices
from kernelscope.views.parts.matches import in_step_order
from kernelscope.views.payloads import Action, Block
from kernelscope.views.runs import common_cache
from kernelscope.views.scene import Scene
from kernelscope.views.state import cleared
from kernelscope.views.tables import HALF_HEIGHT, Column, table
from kernelscope.views.view import Card, View

_FILTERED_UNEVENLY = (
    "The filters keep different kernels of one run against the run before it and the run after it. "
    "To follow a kernel that was renamed, include each of its names."
)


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
    stems = [PurePosixPath(name).stem for name in names]
    labels = stems if len(set(stems)) == len(stems) else list(names)
    steps = [comparing.compared_runs(both, scene.state, in_step_order(scene.state)) for both in pairwise(runs)]
    return common_cache([*scene.compared, *runs]).get(
        (TuningSeries, *labels, *steps), lambda: TuningSeries(labels, steps, scene.state[PER_LAUNCH])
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
        compared=(rows["baseline_ns"].map(time_text) + " → " + rows["candidate_ns"].map(time_text)).iloc[1:],
    )
    rows["tone"] = rows["tone"].mask(
        np.array([False, *(in_doubt(step, step.total) for step in result.comparisons)]), "warn"
    )
    times = rows["duration_ns"]
    as_listed = np.allclose(
        [times[:-1], times[1:]], [rows["baseline_ns"][1:], rows["candidate_ns"][1:]], equal_nan=True
    )
    scaled = "Per launch, as if each run had launched its kernels as often as the first"
    columns = [
        Column("name", "Run", style="name"),
        Column("launches", "Launches", ""),
        Column("duration_ns", "Time", "ns", bar=True, help=scaled if scene.state[PER_LAUNCH] else None),
        Column("speedup", "Against the first", "×"),
        None
        if as_listed
        else Column("compared", "Compared as", help="The totals of the comparison that a click opens"),
        Column("step_speedup", "Against the previous", "×", tones="tone"),
        comparing.verdict_column(result.comparisons[0].threshold),
        Column("caveat", "Caveat") if (rows["caveat"] != "").any() else None,
    ]
    go = VIEW_NAME.to("compare") | cleared(PAIR, KERNEL, LAUNCH, *SPANS.values()) | STEPS.to(names)
    go |= MATCHES.to(in_step_order(scene.state))
    yield table(rows, columns, links={} if scene.offline else {BASELINE: "before", CANDIDATE: "after"}, go=go)
    if not (as_listed or scene.state[PER_LAUNCH]):
        yield blocks.notice(_FILTERED_UNEVENLY, "warn")
    warnings = result.warnings[~result.warnings["kind"].isin(OF_ONE_PAIR)]  # those are on the pairs' pages
    warnings = warnings.groupby(["message", "caveat"], sort=False)["name"].agg(", ".join).reset_index()
    yield from warning_notices(warnings.assign(message=warnings["name"].astype(TEXT) + ": " + warnings["message"]))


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
    return comparing.with_warnings(table(rows, columns, download="series", height=HALF_HEIGHT), *result.comparisons)


VIEW = View(
    "series",
    "Series",
    cards,
    reads=(*FILTERS, STEPS, MATCHES, NOISE, PER_LAUNCH),
    offered=_offered,
    needs_launches=False,
    cached=False,  # its menu of further steps lists a visitor's own uploads
)
