"""Finds for each traced launch the launch of one ncu report whose counters stand for it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.linking.spellings import same_kernels
from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT
from kernelscope.model.metric_store import Ids

# What replaying adds to a launch's duration: between 1.0 and 1.7 µs on average in the recorded models.
REPLAY_OVERHEAD_NS = 1500


class Replays(NamedTuple):
    found: pd.DataFrame
    """Indexed by traced launch. `replay` is ncu's launch, `same_launch` says that it is this very one, and
    `same_place` that it has the same place in a sequence, as in another step of a model."""
    of_summaries: dict[int, Ids]
    """For a traced row that stands for launches of any shape, all of ncu's launches of its kernel."""
    in_trace: Ids
    """Those of ncu's launches whose kernel and shape the trace holds."""


def find_replays(traced: pd.DataFrame, replayed: pd.DataFrame) -> Replays:
    """Both are rows of `launches`, with the private columns, of one report each."""
    ours, theirs = (
        _in_order_of_calls(rows[(rows["kind"] == "kernel") & ~rows["failed"]]) for rows in (traced, replayed)
    )
    ours["kernel"] = ours["kernel"].map(same_kernels(_mangled_names(ours), _mangled_names(theirs))).astype(TEXT)
    ours = ours.dropna(subset="kernel")
    keys = ["kernel", *(name for name in schema.DIMENSION_COLUMNS if _both_state(name, ours, theirs))]
    if theirs["device"].nunique() > 1 and set(theirs["device"].dropna()) == set(ours["device"].dropna()):
        keys.append("device")
    ours["problem"], theirs["problem"] = _problems(ours, theirs)
    keys.append("problem")
    jobs = pd.concat([ours[keys], theirs[keys]]).groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    ours["job"], theirs["job"] = jobs[: len(ours)], jobs[len(ours) :]
    ours, theirs = ours[ours["job"].isin(theirs["job"])], theirs[theirs["job"].isin(ours["job"])]
    in_steps = _runs_it_repeatedly(ours, theirs)
    replays_of = dict(list(theirs.groupby("job")))
    parts = [_links(ours[:0], np.zeros(0, np.int64))]
    of_summaries: dict[int, Ids] = {}
    for job, launches in ours.groupby("job"):
        replays = replays_of[job]
        ids = replays.index.to_numpy()
        if _are_in_sequence(launches) and _are_in_sequence(replays) and (in_steps or len(launches) == len(replays)):
            parts.append(_links(launches, np.resize(ids, len(launches)), len(launches) == len(replays), True))
            continue
        parts.append(_links(launches, _nearest_in_time(launches, replays)))
        if len(replays) > 1:
            of_summaries |= dict.fromkeys(launches.index[launches["invocations"] > 1], ids)
    return Replays(pd.concat(parts).sort_index(), of_summaries, theirs.index.to_numpy())


def _in_order_of_calls(launches: pd.DataFrame) -> pd.DataFrame:
    """A trace lists launches as they ran, which across streams is not as they were called and replayed."""
    ordered = launches.sort_values("correlation", kind="stable") if not launches["correlation"].hasnans else launches
    return ordered.set_index("launch").assign(each_ns=lambda rows: rows["duration_ns"] / rows["invocations"])


def _mangled_names(launches: pd.DataFrame) -> dict[str, str]:
    kernels = launches.drop_duplicates("kernel")
    return dict(zip(kernels["kernel"].tolist(), kernels["mangled"].fillna("").tolist(), strict=True))


def _both_state(column: str, *sides: pd.DataFrame) -> bool:
    return all(side[column].notna().any() for side in sides)


def _problems(*sides: pd.DataFrame) -> list[pd.Series]:
    """One grid can serve several sizes, which the operator's shapes tell apart where both tools recorded them."""
    described = [side.loc[side["shapes"].notna(), "kernel"] for side in sides]
    bare = [side.loc[side["shapes"].isna(), "kernel"] for side in sides]
    comparable = set(described[0].unique()) & set(described[1].unique()) - {
        name for names in bare for name in names.unique()
    }
    # The profiler nests a list of tensors, and emit_nvtx does not.
    return [
        side["shapes"].where(side["kernel"].isin(comparable)).str.replace(r"[\[\] ]", "", regex=True) for side in sides
    ]


def _links(launches: pd.DataFrame, replays: Ids, same_launch: bool = False, same_place: bool = False) -> pd.DataFrame:
    return pd.DataFrame({"replay": replays, "same_launch": same_launch, "same_place": same_place}, launches.index)


def _are_in_sequence(launches: pd.DataFrame) -> bool:
    """Whether the order of their calls is known. ncu runs one launch at a time, and has no start times."""
    by_start_alone = launches["correlation"].hasnans and launches["start_ns"].notna().any()
    queues = launches[["process", "device", *["stream"] * bool(by_start_alone)]]
    return bool((launches["invocations"] == 1).all() and (queues.nunique() <= 1).all())


def _runs_it_repeatedly(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    """As when the trace has several steps and ncu one. A single kernel in a loop makes no sequence."""
    jobs, step = ours["job"].to_numpy(), theirs["job"].to_numpy()
    return len(set(step)) > 1 and len(jobs) % len(step) == 0 and np.array_equal(jobs, np.resize(step, len(jobs)))


def _nearest_in_time(launches: pd.DataFrame, replays: pd.DataFrame) -> Ids:
    """Without shapes, the duration is all that tells the sizes under one grid apart."""
    times = replays["each_ns"].dropna().sort_values(kind="stable")
    if times.empty:
        return np.full(len(launches), replays.index[0])
    between = np.sqrt(times.to_numpy()[1:] * times.to_numpy()[:-1])
    expected = (launches["each_ns"] + REPLAY_OVERHEAD_NS).fillna(times.median())
    return times.index.to_numpy()[np.searchsorted(between, expected)]
