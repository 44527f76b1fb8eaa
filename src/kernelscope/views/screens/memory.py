"""Memory traffic across a run."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.groupings import By
from kernelscope.analysis.kernel.memory import memory
from kernelscope.plots.memory_layout import is_measured
from kernelscope.views import blocks
from kernelscope.views.parameters import BY, ONE_RUN
from kernelscope.views.parts import memory_traffic
from kernelscope.views.parts.columns import TIME
from kernelscope.views.parts.groups import group_table, grouping_choice, longest_first
from kernelscope.views.payloads import Block
from kernelscope.views.scene import Scene
from kernelscope.views.tables import HALF_HEIGHT, Column
from kernelscope.views.view import Card, View

_SUMMED = "all launches shown, summed"
_MEASURES = ["bytes", "bytes_per_s", "share_of_peak", "hit_rate", "sectors_per_request", "bank_conflicts"]


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = grouping_choice(scene)
    whole = scene.filtered.result(memory, by="kernel")
    yield Card("diagram", "Memory", lambda: _diagram(whole), note=_SUMMED, slow=True)
    if is_measured(whole):
        yield Card("traffic", "Traffic", lambda: [_traffic(scene, by)], controls=[switch], slow=True)
        yield Card("paths", "Paths", lambda: [memory_traffic.path_table(whole)], note=_SUMMED)


def _diagram(traffic: pd.DataFrame) -> list[Block | None]:
    return [memory_traffic.diagram(traffic), memory_traffic.hit_rate_caveat(traffic), blocks.missing_metrics(traffic)]


def _traffic(scene: Scene, by: By) -> Block:
    found = scene.filtered.result(memory, by=by)
    rows = found[found["path"] == "dram"].set_index(by, drop=False).rename_axis(None)
    for path in ("l2", "l1", "shared", "global_load"):
        rows = rows.join(found[found["path"] == path].set_index(by)[_MEASURES].add_prefix(f"{path}_"))
    columns = [
        TIME,
        Column("bytes", "DRAM bytes", "byte"),
        Column("bytes_per_s", "DRAM rate", "byte/s"),
        Column("share_of_peak", "Of peak", "share", bar=True),
        Column("l2_hit_rate", "L2 hits", "share"),
        Column("l1_hit_rate", "L1 hits", "share"),
        Column("global_load_sectors_per_request", "Sectors/load", "", help="Sectors per global load request"),
        Column("shared_bank_conflicts", "Bank conflicts", ""),
    ]
    return group_table(scene, longest_first(rows), by, columns, download="memory", height=HALF_HEIGHT)


VIEW = View("memory", "Memory", cards, reads=(*ONE_RUN, BY))
