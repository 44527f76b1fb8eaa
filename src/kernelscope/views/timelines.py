"""A run's lanes as the block that `static/timeline.js` draws."""

import numpy as np
import pandas as pd

from kernelscope.analysis.lanes.clock import Span
from kernelscope.analysis.lanes.layout import Group, Lane
from kernelscope.analysis.timeline.work import ABSENT
from kernelscope.plots.timeline.bars import ColouredLanes, Drawn
from kernelscope.plots.timeline.texts import TEXTS
from kernelscope.views import payloads
from kernelscope.views.tables import vector

_HELP = {
    "ranges": "NVTX ranges and annotations, as the host timed them. # is the thread.",
    "calls": "Calls of the GPU's API. # is the thread.",
    "regions": "From the start of each range's first launch to the end of its last",
    "stream": "Kernels, graph replays and copies",
    "idle": "When no stream of this GPU ran anything, and why",
}


def groups(lanes: ColouredLanes, heading: str) -> list[payloads.LaneGroup]:
    def lane(found: Lane) -> payloads.Lane:
        first, explained = lanes.first_rows[found], f"{found.label}\n{_HELP[found.kind]}"
        return payloads.Lane(kind=found.kind, label=found.label, help=explained, row=first, rows=found.rows)

    def group(found: Group) -> payloads.LaneGroup:
        return {"title": " · ".join(filter(None, [heading, found.title])), "lanes": list(map(lane, found.lanes))}

    return list(map(group, lanes.groups))


def styles(lanes: ColouredLanes) -> list[payloads.BarStyle]:
    return [
        payloads.BarStyle(section=style.section, label=style.label, colour=style.colour, faded=style.faded)
        for style in lanes.styles
    ]


def bars(drawn: Drawn, window: Span, rows: int) -> payloads.Bars:
    found = drawn.bars
    kind = found.groupby([*TEXTS, "style"], sort=False).ngroup().to_numpy()
    kinds = found.take(np.unique(kind, return_index=True)[1])
    title, name, note, kernel = (vector(kinds[text]) for text in TEXTS)
    return payloads.Bars(
        window=window,
        resolution=drawn.resolution,
        lengths=np.bincount(found["row"], minlength=rows).tolist(),
        steps=np.diff(found["start"], prepend=0).tolist(),
        duration=(found["end"] - found["start"]).tolist(),
        kind=kind.tolist(),
        merged=_unless_all(found["merged"], 0),
        busy=_unless_all(found["busy"], 0),
        launch=_unless_all(found["launch"], ABSENT),
        call=_unless_all(found["call"], ABSENT),
        kinds=payloads.BarKinds(title=title, name=name, note=note, kernel=kernel, style=kinds["style"].tolist()),
    )


def _unless_all(values: pd.Series, default: int) -> list[int]:
    return [] if (values == default).all() else values.tolist()
