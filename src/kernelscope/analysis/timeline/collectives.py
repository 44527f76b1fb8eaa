"""Collectives across the devices of a job, and who waited for whom.

A collective's kernel starts when its device arrives, and ends on all devices together. So the shortest is that of the
last to arrive, and what any other took beyond that was waiting. This needs no common clock.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from kernelscope.analysis.timeline.intervals import Integers
from kernelscope.analysis.timeline.jobs import jobs
from kernelscope.analysis.timeline.tracks import Track
from kernelscope.analysis.timeline.work import ABSENT, Kind, integers
from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import conform
from kernelscope.model.profile import Profile, full_table, once_per_profile

_DEVICE = {"report": TEXT, "device": "Int64", "rank": "Int64"}
_COLLECTIVES = {
    **{"collective": "int64", **_DEVICE, "launch": "int64", "title": TEXT},
    **dict.fromkeys(["start_ns", "duration_ns", "waiting_ns", "delay_ns"], "int64"),
    "last_to_arrive": "bool",
}
_RANKS = {
    **_DEVICE,
    **dict.fromkeys(["collectives", "duration_ns", "waiting_ns"], "int64"),
    **{"waiting_share": "float64", "last_to_arrive": "int64", "delay_ns": "int64", "straggler": "bool"},
}
_NOTABLE_WAITING = 0.05
_CLEAR_LEAD = 1.5
_SHIFTS = sorted(range(-8, 9), key=abs)
_END_TOLERANCE_NS = 50_000


@once_per_profile
def collective_table(profile: Profile) -> pd.DataFrame:
    """`delay_ns` is on the row of the last to arrive: the waiting of all the others."""
    reports = full_table(profile, schema.REPORTS).set_index("report")
    parts, numbered = [], 0
    for position, job in enumerate(jobs(profile)):
        members = [rows for track in job.tracks if len(rows := _communication(track, reports))]
        for matched in _matched(members) if len(members) > 1 else []:
            parts += [rows.assign(collective=numbered + np.arange(len(rows)), job=position) for rows in matched]
            numbered += len(matched[0])
    if not numbered:
        return conform(None, {**_COLLECTIVES, "job": "int64"})
    table = pd.concat(parts, ignore_index=True)
    times = table.groupby("collective")["duration_ns"]
    waiting = table["duration_ns"] - times.transform("min")
    last = table.index.isin(times.idxmin())
    table = table.assign(
        waiting_ns=waiting,
        last_to_arrive=last,
        delay_ns=waiting.groupby(table["collective"]).transform("sum") * last,
        rank=table["report"].map(reports["rank"]),
        begun=table.groupby("collective")["start_ns"].transform("first"),
    )
    table = table[table["selected"]].sort_values(["job", "begun", "collective"], kind="stable")
    table["collective"] = pd.factorize(table["collective"])[0]
    return conform(table[[*_COLLECTIVES, "job"]], _COLLECTIVES)


def rank_table(profile: Profile) -> pd.DataFrame:
    """A job has a straggler only if the waiting is notable, and one device causes clearly more of it than any other."""
    groups = collective_table(profile).groupby(["job", *_DEVICE], sort=False, dropna=False)
    table = groups[["duration_ns", "waiting_ns", "last_to_arrive", "delay_ns"]].sum()
    table = table.assign(collectives=groups.size()).reset_index()
    delays = table.groupby("job")["delay_ns"]
    leads = table["delay_ns"] > _CLEAR_LEAD * delays.transform(lambda own: own.nlargest(2).iloc[-1])
    notable = table["delay_ns"] > _NOTABLE_WAITING * table.groupby("job")["duration_ns"].transform("sum")
    table = table.assign(waiting_share=table["waiting_ns"] / table["duration_ns"], straggler=leads & notable)
    return conform(table[list(_RANKS)], _RANKS)


def _communication(track: Track, reports: pd.DataFrame) -> pd.DataFrame:
    work, epoch = track.work, reports["epoch_ns"][track.work.report]
    own = work["kind"] == Kind.COMMUNICATION
    launches = work.tables[schema.LAUNCHES.name]
    named = launches[["kernel", "title"]].take(np.searchsorted(integers(launches["launch"]), work["launch"][own]))
    return named.reset_index(drop=True).assign(
        report=work.report,
        device=None if work.device == ABSENT else work.device,
        launch=work["launch"][own],
        selected=track.selected[own],
        start_ns=work["start"][own],
        duration_ns=(work["end"] - work["start"])[own],
        end=work["end"][own] + (0 if pd.isna(epoch) else int(epoch)),
    )


def _matched(members: Sequence[pd.DataFrame]) -> Iterator[list[pd.DataFrame]]:
    """For each kernel, the rows of each device that ran it. Rows in the same place are one collective."""
    for kernel in pd.concat([rows["kernel"] for rows in members]).unique():
        first, *others = [own for rows in members if len(own := rows[rows["kernel"] == kernel])]
        if others:
            partners = np.array([np.arange(len(first)), *(_partners(first, other) for other in others)])
            everyone = partners[:, (partners != ABSENT).all(axis=0)]
            yield [rows.iloc[places] for rows, places in zip([first, *others], everyone, strict=True)]


def _partners(first: pd.DataFrame, other: pd.DataFrame) -> Integers:
    """For each row of `first`, the position of the row of `other` that ran and ended with it."""
    ends, other_ends = first["end"].to_numpy(), other["end"].to_numpy()
    one_clock = first["report"].iloc[0] == other["report"].iloc[0]
    attempts = [_ending_with(first, other, offset) for offset in ([0] if one_clock else _offsets(ends, other_ends))]
    return max(attempts, key=lambda partners: int((partners != ABSENT).sum()))


def _offsets(ends: Integers, other_ends: Integers) -> list[int]:
    """By how much two hosts' clocks may differ, if their traces began within a few collectives of each other."""
    shifted = ((ends[max(-shift, 0) :], other_ends[max(shift, 0) :]) for shift in _SHIFTS)
    differences = (np.sort(theirs[: len(ours)] - ours[: len(theirs)]) for ours, theirs in shifted)
    return [0, *(int(found[len(found) // 2]) for found in differences if len(found))]


def _ending_with(first: pd.DataFrame, other: pd.DataFrame, offset: int) -> Integers:
    ends = first["end"].to_numpy() + offset
    order = np.argsort(other["end"].to_numpy(), kind="stable")
    other_ends = other["end"].to_numpy()[order]
    nearest = order[np.searchsorted(other_ends[:-1] + np.diff(other_ends) // 2, ends)]
    apart = np.abs(other["end"].to_numpy()[nearest] - ends)
    shorter = np.minimum(first["duration_ns"].to_numpy(), other["duration_ns"].to_numpy()[nearest])
    closest = np.full(len(other), np.iinfo(np.int64).max)
    np.minimum.at(closest, nearest, apart)
    return np.where((apart <= np.maximum(shorter, _END_TOLERANCE_NS)) & (apart == closest[nearest]), nearest, ABSENT)
