"""A trace's copies and memsets."""

from collections.abc import Iterator

from kernelscope.analysis.aggregate import Rollup
from kernelscope.views.parameters import SIDE
from kernelscope.views.parts.groups import longest_first
from kernelscope.views.payloads import Block
from kernelscope.views.scene import Scene
from kernelscope.views.tables import HALF_HEIGHT, Column, table
from kernelscope.views.view import Card, View


def cards(scene: Scene) -> Iterator[Card]:
    transfers = scene.run.whole.profile.transfers
    by_direction = Rollup.of_rows(transfers, ["direction"], sort=True)
    totals = by_direction.total(transfers[["invocations", "bytes", "duration_ns"]]).reset_index()
    totals = longest_first(totals.assign(bytes_per_s=1e9 * totals["bytes"] / totals["duration_ns"]))
    columns = [
        Column("direction", "Direction"),
        Column("bytes", "Bytes", "byte", bar=True),
        Column("duration_ns", "Time", "ns", bar=True),
        Column("bytes_per_s", "Rate", "byte/s", bar=True),
    ]
    with_count = [columns[0], Column("invocations", "Count", ""), *columns[1:]]
    note = "copies and memsets of the whole trace; they are not kernel time, and filters do not apply"
    yield Card("transfer-totals", "Transfers", lambda: [table(totals, with_count)], note=note)

    def each() -> list[Block]:
        return [table(longest_first(transfers), columns, download="transfers", height=HALF_HEIGHT)]

    yield Card("transfers", "Each transfer", each, slow=True)


def _has_transfers(scene: Scene) -> bool:
    return not scene.run.whole.profile.transfers.empty


VIEW = View("transfers", "Transfers", cards, reads=(SIDE,), offered=_has_transfers, needs_launches=False)
