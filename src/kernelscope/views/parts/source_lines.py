"""The source lines and SASS instructions that hold a launch's stall samples."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.source.hotspots import SAMPLES_PREFIX, hotspots, place_labels
from kernelscope.model.profile import source_providers
from kernelscope.plots.stalls import STALL_COLOURS
from kernelscope.views import blocks, state
from kernelscope.views.parameters import REASON
from kernelscope.views.parts.columns import STALL_LABELS, stall_mix
from kernelscope.views.payloads import Block
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, Mix, legends, table, with_values
from kernelscope.views.view import Card

_LISTINGS = {"line": "Lines", "instruction": "SASS"}
CODE = state.one_of("code", _LISTINGS, "line", "cleared")

_ROWS_IN_SNAPSHOT = 40
WITHHELD = "Source text and SASS were left out of this snapshot."


def has_source(scene: Scene, launch: int) -> bool:
    return launch in source_providers(scene.run.only(launch).profile)


def cards(scene: Scene, launch: int) -> Iterator[Card]:
    """A snapshot has no switch between the two listings, and so shows both."""
    by, reason = scene.state[CODE], scene.state[REASON]
    reasons = {"": "Every reason", **STALL_LABELS}
    controls = [blocks.choice(REASON, reason, reasons), blocks.choice(CODE, by, _LISTINGS)]
    offered = controls if has_source(scene, launch) and not scene.offline else []
    note = "by stall samples"
    yield Card("source", "Source", lambda: _lines(scene, launch, by, reason), note, controls=offered, slow=True)
    if scene.offline and scene.source_text and has_source(scene, launch):
        note = f"the {_ROWS_IN_SNAPSHOT} instructions with the most stall samples"
        yield Card("sass", "SASS", lambda: _lines(scene, launch, "instruction", reason), note)


def _lines(scene: Scene, launch: int, by: str, reason: str) -> Iterator[Block | None]:
    found = scene.run.only(launch).result(hotspots, launch, by=by, reason=reason or None)
    if found.empty:
        yield blocks.missing_metrics(found, full_set=True) or blocks.notice("No instruction holds a sample of this.")
        return
    rows = found.head(_ROWS_IN_SNAPSHOT) if scene.offline else found
    rows = rows.assign(place=place_labels(rows))
    code = Column("sass", "Instruction", style="code") if "sass" in rows else Column("source", "Source", style="code")
    counts = [
        Column("excess_sectors", "Excess sectors", "", help="Global sectors beyond those that coalesced access needs"),
        Column("excess_wavefronts", "Excess wavefronts", "", help="Shared-memory wavefronts that bank conflicts add"),
        Column("local_sectors", "Local sectors", "", help="Local memory traffic, from spills or indexed arrays"),
    ]
    mix = _mix(rows)
    columns = [
        Column("offset", "Offset", labels={at: f"0x{at:04x}" for at in rows["offset"]}) if "offset" in rows else None,
        Column("place", "Line") if rows["line"].notna().any() else None,
        *(with_values(rows, code) if scene.source_text else []),
        *with_values(rows, Column("share", "Samples", "share", bar=True)),
        mix,
        *with_values(rows, Column("waits_for", "Waits for", help="The load whose result it needs")),
        *(column for column in counts if (rows[column.key] > 0).any()),
    ]
    yield (shown := table(rows, columns, download="source", height="320px"))
    yield from legends(shown)
    yield blocks.missing_metrics(found, full_set=True)
    if not scene.source_text:
        yield blocks.notice(WITHHELD, "plain")


def _mix(rows: pd.DataFrame) -> Mix:
    reasons = [reason for reason in STALL_COLOURS if SAMPLES_PREFIX + reason in rows]
    samples = rows[[SAMPLES_PREFIX + reason for reason in reasons]].set_axis(reasons, axis=1)
    return stall_mix(samples.div(rows["samples"], axis=0))
