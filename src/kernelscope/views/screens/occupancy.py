"""Occupancy across a run, and what caps it."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.groupings import By
from kernelscope.analysis.kernel.occupancy import occupancy
from kernelscope.plots.occupancy import occupancy_chart
from kernelscope.views import blocks
from kernelscope.views.parameters import BY, ONE_RUN
from kernelscope.views.parts.columns import TIME, cap_text
from kernelscope.views.parts.groups import group_chart, group_table, grouping_choice, longest_first, shown_groups
from kernelscope.views.payloads import Block
from kernelscope.views.scene import Scene
from kernelscope.views.tables import HALF_HEIGHT, Column
from kernelscope.views.view import Card, View

_CHARTED = 14


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = grouping_choice(scene)
    rows = shown_groups(scene, scene.filtered.result(occupancy, by=by), by)
    if rows[["theoretical_pct", "achieved_pct"]].isna().all(axis=None):
        yield Card("caps", "Occupancy", lambda: [blocks.missing_metrics(rows)])
        return

    def bars() -> list[Block | None]:
        return [group_chart(scene, lambda: occupancy_chart(rows, top=_CHARTED), by)]

    yield Card("occupancy-bars", "Occupancy", bars, controls=[switch], slow=True)
    yield Card("caps", "What caps it", lambda: _caps(scene, rows, by), note="hover over a cap for what would lift it")


def _caps(scene: Scene, rows: pd.DataFrame, by: By) -> Iterator[Block | None]:
    columns = [
        TIME,
        Column("achieved_pct", "Achieved", "%", bar=True),
        Column("theoretical_pct", "Theoretical", "%", bar=True),
        Column(
            "capped_by", "Capped by", labels={cap: cap_text(cap) for cap in rows["capped_by"].unique()}, tips="advice"
        ),
        Column("block_size", "Block", ""),
        Column("registers_per_thread", "Registers", ""),
        Column("shared_bytes_per_block", "Shared", "byte"),
        Column("waves", "Waves", ""),
    ]
    yield group_table(scene, longest_first(rows), by, columns, download="occupancy", height=HALF_HEIGHT)
    yield blocks.missing_metrics(rows)


VIEW = View("occupancy", "Occupancy", cards, reads=(*ONE_RUN, BY))
