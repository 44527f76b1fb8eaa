"""Columns that several tables have."""

import pandas as pd

from kernelscope.analysis.groupings import By
from kernelscope.analysis.kernel.stalls import may_hold_stalls, stalls
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.plots.bottlenecks import LIMITER_COLOURS
from kernelscope.plots.stalls import STALL_COLOURS
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.tables import Column, Mix

STALL_LABELS = {key: reason.label for key, reason in REASONS.items()}

TIME = Column("duration_ns", "Time", "ns")
SHARE = Column("share", "Share", "share", bar=True)
LIMITER = Column("limiter", "Limiter", labels=LIMITER_LABELS, colours=LIMITER_COLOURS, tips="evidence")


def stall_mix(shares: pd.DataFrame) -> Mix:
    """`shares` has a column for each reason."""
    return Mix("Stalls", shares, STALL_LABELS, STALL_COLOURS)


def stall_mix_of_groups(filtered: CachedProfile, by: By, rows: pd.DataFrame) -> Mix | None:
    if not filtered.result(may_hold_stalls) or (found := filtered.result(stalls, by=by)).empty:
        return None
    shares = found.pivot(index=by, columns="reason", values="share")
    return stall_mix(shares.reindex(index=rows[by], columns=list(STALL_COLOURS)).set_axis(rows.index))


def cap_text(capped_by: str) -> str:
    return capped_by.replace("_", " ").replace("+", " and ").capitalize()
