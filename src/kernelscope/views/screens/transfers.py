"""A trace's copies and memsets."""

from collections.abc import Iterator

from kernelscope.analysis.lanes.spans import with_transfers_within
from kernelscope.analysis.timeline.summaries import PAGEABLE_NOTE, transfer_summary
from kernelscope.model import schema
from kernelscope.model.profile import Profile, full_table
from kernelscope.views import blocks
from kernelscope.views.parameters import SIDE, SPANS
from kernelscope.views.parts.groups import longest_first
from kernelscope.views.payloads import Block
from kernelscope.views.scene import Scene
from kernelscope.views.tables import HALF_HEIGHT, Column, table, with_values
from kernelscope.views.view import Card, View

_MOST_ROWS = 50_000
_DIRECTION = Column("direction", "Direction")
_AMOUNTS = (
    Column("bytes", "Bytes", "byte", bar=True),
    Column("duration_ns", "Time", "ns", bar=True),
    Column("bytes_per_s", "Rate", "byte/s", bar=True),
)
_PAGEABLE = Column(
    "pageable_share", "Pageable", "share", help="The share of the time, through memory that is not pinned"
)


def cards(scene: Scene) -> Iterator[Card]:
    span = scene.run.before_span[1] if scene.run.before_span else scene.state[SPANS[scene.side]]
    profile = with_transfers_within(scene.run.whole.profile, span)
    note = f"copies and memsets of the {'span' if span else 'whole trace'}; they are not kernel time"
    yield Card(
        "transfer-totals", "Transfers", lambda: _totals(profile), note=f"{note}, and kernels' filters do not apply"
    )
    yield Card("transfers", "Each transfer", lambda: _each(profile), slow=True)


def _totals(profile: Profile) -> Iterator[Block | None]:
    totals = transfer_summary(profile)
    yield table(totals, [_DIRECTION, Column("transfers", "Count", ""), *_AMOUNTS, *with_values(totals, _PAGEABLE)])
    yield blocks.notice(PAGEABLE_NOTE if (totals["pageable_share"] > 0).any() else "")


def _each(profile: Profile) -> Iterator[Block | None]:
    rows = longest_first(full_table(profile, schema.TRANSFERS))
    if len(rows) > _MOST_ROWS:
        yield blocks.notice(f"These are the {_MOST_ROWS:,} longest of {len(rows):,}.", "plain")
        rows = rows.head(_MOST_ROWS)
    rows = rows.assign(memory=rows["pageable"].map({True: "pageable", False: "pinned"}))
    columns = [_DIRECTION, *_AMOUNTS, *with_values(rows, Column("memory", "Host memory"))]
    yield table(rows, columns, download="transfers", height=HALF_HEIGHT)


def _has_transfers(scene: Scene) -> bool:
    return not scene.run.whole.profile.transfers.empty


VIEW = View(
    "transfers", "Transfers", cards, reads=(SIDE, *SPANS.values()), offered=_has_transfers, needs_launches=False
)
