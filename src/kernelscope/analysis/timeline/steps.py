"""A run's steps: the profiler's own, else a range that repeats, else repeats of one sequence of launches."""

import numpy as np
import pandas as pd

from kernelscope.analysis.timeline.intervals import Integers
from kernelscope.analysis.timeline.repeats import find_repeats
from kernelscope.analysis.timeline.work import ABSENT, DeviceWork, integers, once_per_device
from kernelscope.model import schema
from kernelscope.model.range_names import OPERATOR, parse_range_name
from kernelscope.model.scopes import numberless

PROFILER, RANGE, REPEAT = "profiler", "range", "repeat"

_LEAST_COVERED = 0.6
_MOST_OVERLAP = 0.2
_NAMES_TRIED = 8


@once_per_device
def find_steps(work: DeviceWork) -> pd.DataFrame:
    """Each step's `step` (its name), `basis`, `start` and `end`. They are in order, and none overlap.

    A step lasts from when the host began it until both the host and the GPU are done with it. While the GPU is still
    busy with the step before, that time belongs to the step before.
    """
    ranges = work.host_ranges
    ranges = ranges[ranges["process"].isna() | ranges["process"].isin(np.unique(work.of_call("process")))]
    numbered = ranges[ranges["range_name"].str.startswith("ProfilerStep#")]
    if len(steps := _of_ranges(work, numbered)):
        return steps.assign(basis=PROFILER)
    if len(steps := _of_ranges(work, _repeated_range(work, ranges))):
        return steps.assign(basis=RANGE)
    return _of_repeats(work).assign(basis=REPEAT)


def _range_around(work: DeviceWork, ranges: pd.DataFrame) -> Integers:
    """For each row of `work`, the position of the range in which any thread called for it, as autograd's does."""
    called = work.of_call("start")
    latest = np.searchsorted(ranges["start"].to_numpy(), called, "right") - 1
    inside = (work.call != ABSENT) & (latest >= 0) & (called <= np.r_[ranges["end"].to_numpy(), ABSENT][latest])
    return np.where(inside, latest, ABSENT)


def _repeated_range(work: DeviceWork, ranges: pd.DataFrame) -> pd.DataFrame:
    """The outermost ranges that differ at most in a number, follow one another, and hold most of the work."""
    codes, names = pd.factorize(ranges["range_name"])
    parsed = map(parse_range_name, names)
    patterns = pd.Series([None if name.kind == OPERATOR else numberless(name.plain) for name in parsed])
    families = ranges.groupby([ranges["depth"].to_numpy(), np.r_[patterns.to_numpy(object), None][codes]])
    sizes = families["duration_ns"].agg(["size", "sum"])
    longest = sizes.loc[sizes["size"] > 1, "sum"].nlargest(_NAMES_TRIED)
    for key in sorted(longest.index, key=lambda key: key[0]):
        family = families.get_group(key)
        around = _range_around(work, family)
        in_turn = (family["start"].to_numpy()[1:] >= family["end"].to_numpy()[:-1]).all()
        if in_turn and np.mean(around != ABSENT) >= _LEAST_COVERED and len(np.unique(around[around != ABSENT])) > 1:
            return family
    return ranges.iloc[:0]


def _of_ranges(work: DeviceWork, ranges: pd.DataFrame) -> pd.DataFrame:
    step = _range_around(work, ranges)
    on_gpu = work.rows[step != ABSENT].groupby(step[step != ABSENT]).agg(start=("start", "min"), end=("end", "max"))
    ranges = ranges.iloc[on_gpu.index]
    first_work, last_work = on_gpu["start"].to_numpy(), on_gpu["end"].to_numpy()
    # Earlier work that is still running is not this step's, and the host's clock may be a little off the GPU's.
    begun = np.minimum(np.maximum(ranges["start"].to_numpy(), _idle_since(work, first_work)), first_work)
    names = ranges["range_name"].tolist()
    if len(set(names)) < len(names):
        names = [f"{name} #{at + 1}" for at, name in enumerate(names)]
    return _in_turn(work, names, begun, np.maximum(ranges["end"].to_numpy(), last_work))


def _of_repeats(work: DeviceWork) -> pd.DataFrame:
    launches, transfers = work.tables[schema.LAUNCHES.name], work.tables[schema.TRANSFERS.name]
    kernels, names = pd.factorize(launches["kernel"])
    directions = pd.factorize(transfers["direction"], use_na_sentinel=False)[0] + len(names)
    of_launch = np.r_[kernels, 0][np.searchsorted(integers(launches["launch"]), work["launch"])]
    codes = np.where(work["launch"] == ABSENT, np.r_[directions, 0][work["transfer"]], of_launch)
    # Streams overtake one another, but the host asks in the same order each time.
    asked = (work["correlation"] != ABSENT).all() and np.ptp(work["process"]) == 0
    order = np.argsort(work["correlation"], kind="stable") if asked else np.arange(len(work))
    repeats = find_repeats(codes[order])
    rows = order[repeats.first :][: repeats.covered].reshape(repeats.times, -1) if repeats else order[:0, None]
    rows = rows if len(rows) and _could_be_steps(work, rows) else rows[:0]
    first_work = work["start"][rows].min(axis=1)
    begun = np.r_[first_work[:1], _idle_since(work, first_work[1:])]
    return _in_turn(work, [f"repeat {at + 1}" for at in range(len(rows))], begun, work["end"][rows].max(axis=1))


def _could_be_steps(work: DeviceWork, rows: Integers) -> bool:
    """Not the layers of one graph, nor the chunks that a pipeline works on side by side."""
    calls = work.call[rows[:, 0]]
    starts, ends = work["start"][rows].min(axis=1), work["end"][rows].max(axis=1)
    overlap = np.median((ends[:-1] - starts[1:]) / np.maximum(ends - starts, 1)[:-1])
    return bool(overlap <= _MOST_OVERLAP and not (calls[0] == calls[1] != ABSENT))


def _idle_since(work: DeviceWork, instants: Integers) -> Integers:
    """When the GPU finished the work that began before each instant, or the instant itself if it had not."""
    reached = np.r_[work["start"][0], np.maximum.accumulate(work["end"])]
    return np.minimum(reached[np.searchsorted(work["start"], instants)], instants)


def _in_turn(work: DeviceWork, names: list[str], starts: Integers, ends: Integers) -> pd.DataFrame:
    starts = np.maximum.accumulate(starts)
    ends = np.maximum(np.minimum(ends, np.r_[starts[1:], work.span.ends][: len(starts)]), starts)
    return pd.DataFrame({"step": names, "start": starts, "end": ends})
