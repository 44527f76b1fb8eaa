"""Memory traffic, occupancy and host transfers across a run."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.kernel.memory import combine, memory
from kernelscope.analysis.kernel.occupancy import occupancy
from kernelscope.catalog.memory_metrics import PATHS
from kernelscope.plots.memory import memory_diagram
from kernelscope.plots.occupancy import occupancy_chart
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card
from kernelscope.views.charts import chart
from kernelscope.views.runs import Selection
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, held, table
from kernelscope.views.topics import common

_CHARTED = 14
_UNIT_MEASURES = ["bytes", "bytes_per_s", "share_of_peak", "hit_rate", "sectors_per_request", "bank_conflicts"]


def memory_cards(scene: Scene) -> Iterator[Card]:
    by, switch = common.grouping(scene)
    selection = scene.selection
    yield Card("diagram", "Memory", lambda: diagram(selection), note="all launches shown, summed", slow=True)
    yield Card("traffic", "Traffic", lambda: [_traffic(scene, by)], controls=[switch], slow=True)
    yield Card("paths", "Paths", lambda: [paths(selection)], note="all launches shown, summed", slow=True)


def diagram(selection: Selection) -> Iterator[Block | None]:
    rows = selection.result(memory, by="kernel")
    drawn = chart(lambda: memory_diagram(rows, height=420))
    yield drawn
    if drawn and drawn["kind"] == "chart":
        yield common.missing(rows)


def paths(selection: Selection) -> Block | None:
    rows = combine(selection.result(memory, by="kernel"), ["path"])
    rows = rows.reindex([name for name in PATHS if name in rows.index]).reset_index()
    columns = held(
        rows,
        Column("bytes", "Bytes", "byte"),
        Column("bytes_per_s", "Rate", "byte/s"),
        Column("share_of_peak", "Of peak", "share", bar=True),
        Column("hit_rate", "Hit rate", "share"),
        Column("requests", "Requests", ""),
        Column("sectors_per_request", "Sectors per request", ""),
        Column("bank_conflicts", "Bank conflicts", ""),
    )
    used = rows[(rows["bytes"] > 0) | (rows["requests"] > 0) | (rows["share_of_peak"] > 0) | (rows["hit_rate"] > 0)]
    labels = {name: path.label for name, path in PATHS.items()}
    return (
        table(used, [Column("path", "Path", labels=labels), *columns])
        if columns
        else blocks.notice("No traffic was counted.")
    )


def _traffic(scene: Scene, by: str) -> Block:
    found = scene.selection.result(memory, by=by)
    rows = found[found["path"] == "dram"].set_index(by, drop=False).rename_axis(None)
    for path in ("l2", "l1", "shared", "global_load"):
        rows = rows.join(found[found["path"] == path].set_index(by)[_UNIT_MEASURES].add_prefix(f"{path}_"))
    columns = [
        common.TIME,
        Column("bytes", "DRAM", "byte"),
        Column("bytes_per_s", "DRAM rate", "byte/s"),
        Column("share_of_peak", "Of peak", "share", bar=True),
        Column("l2_hit_rate", "L2 hits", "share"),
        Column("l1_hit_rate", "L1 hits", "share"),
        Column("global_load_sectors_per_request", "Sectors/load", "", help="Sectors per global load request"),
        Column("shared_bank_conflicts", "Bank conflicts", ""),
    ]
    return common.kernel_table(scene, _longest_first(rows), by, columns, download="memory", height=common.HALF_HEIGHT)


def occupancy_cards(scene: Scene) -> Iterator[Card]:
    by, switch = common.grouping(scene)
    rows = scene.selection.result(occupancy, by=by)
    if rows[["theoretical_pct", "achieved_pct"]].isna().all(axis=None):
        yield Card("caps", "Occupancy", lambda: [common.missing(rows)])
        return

    def bars() -> list[Block | None]:
        return [common.kernel_chart(scene, lambda: occupancy_chart(rows, top=_CHARTED), by)]

    yield Card("occupancy-bars", "Occupancy", bars, controls=[switch], slow=True)
    yield Card("caps", "What caps it", lambda: _caps(scene, rows, by), note="hover over a cap for what would lift it")


def cap_text(capped_by: str) -> str:
    return capped_by.replace("_", " ").replace("+", " and ").capitalize()


def _caps(scene: Scene, rows: pd.DataFrame, by: str) -> Iterator[Block | None]:
    columns = [
        common.TIME,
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
    yield common.kernel_table(scene, _longest_first(rows), by, columns, download="occupancy", height=common.HALF_HEIGHT)
    yield common.missing(rows)


def transfer_cards(scene: Scene) -> Iterator[Card]:
    transfers = scene.run.whole.profile.transfers
    totals = transfers.groupby("direction")[["invocations", "bytes", "duration_ns"]].sum(skipna=False).reset_index()
    totals = _longest_first(totals.assign(bytes_per_s=1e9 * totals["bytes"] / totals["duration_ns"]))
    columns = [
        Column("direction", "Direction"),
        Column("bytes", "Bytes", "byte", bar=True),
        Column("duration_ns", "Time", "ns", bar=True),
        Column("bytes_per_s", "Rate", "byte/s", bar=True),
    ]
    counted = [columns[0], Column("invocations", "Count", ""), *columns[1:]]
    note = "copies and memsets of the whole trace; they are not kernel time, and filters do not apply"
    yield Card("transfer-totals", "Transfers", lambda: [table(totals, counted)], note=note)
    options = {"download": "transfers", "height": common.HALF_HEIGHT}
    yield Card("transfers", "Each transfer", lambda: [table(_longest_first(transfers), columns, **options)], slow=True)  # type: ignore[arg-type]


def _longest_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("duration_ns", ascending=False, kind="stable")
