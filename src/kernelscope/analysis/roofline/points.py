"""Places launches, kernels or regions under their roofs: summed work over summed time and bytes."""

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import Rollup
from kernelscope.analysis.counter_coverage import COUNTER_SHARE
from kernelscope.analysis.counters import Counters, Values, first_known, ratio, sum_known
from kernelscope.analysis.groupings import GroupedLaunches
from kernelscope.analysis.roofline.counts import Flow
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import Dtypes, conform

POINTS: Dtypes = {
    "precision": TEXT,
    "level": TEXT,
    "ops": "float64",
    "bytes": "float64",
    "ops_per_s": "float64",
    "ops_per_byte": "float64",
    "roof_ops_per_s": "float64",
    "share_of_roof": "float64",
    "roof": TEXT,
    "compute_ceiling": TEXT,
    "peak_ops_per_s": "float64",
    "peak_bytes_per_s": "float64",
    "main": "bool",
    "duration_ns": "float64",
}
# Compilers load constants with HFMA2.MMA, so FP16 has to lead clearly before it names a kernel's work.
FP16_DISCOUNT = 1 / 8


class Groups(Rollup):
    """Groups of launches, timed as the counters time them: a hand-picked list of metrics may hold no duration."""

    def __init__(self, grouped: GroupedLaunches, counters: Counters) -> None:
        seconds, invocations = counters.seconds, counters.launches["invocations"].to_numpy()
        timed = seconds[seconds > 0]
        # Rates can be placed without a duration. Such a launch then weighs as much as a typical one.
        self.launch_weights = invocations * np.where(seconds > 0, seconds, np.median(timed) if len(timed) else 1)
        labels = grouped.launches.index
        super().__init__(grouped.groups, grouped.codes, labels, rows=grouped.rows, weights=self.launch_weights)
        self._counted_ns = seconds * invocations * 1e9
        self._launch_ns = first_known(counters.launches["duration_ns"].to_numpy(), self._counted_ns)
        self.identity = grouped.identity().drop(columns=COUNTER_SHARE, errors="ignore")  # all have counters
        self.identity["duration_ns"] = first_known(self.identity["duration_ns"].to_numpy(), self.total(self._launch_ns))

    def mean_among(self, rates: Values, among: np.ndarray) -> Values:
        """NaN if one of these launches lacks the rate, so that work, bytes and peaks all cover the same launches."""
        return np.where(self.any(among & np.isnan(rates)), np.nan, self.mean(np.where(among, rates, np.nan)))

    def duration_ns(self, among: np.ndarray) -> Values:
        return self.total(np.where(among, self._launch_ns, 0))

    def counted_ns(self, among: np.ndarray) -> Values:
        """What the rates are per. After a join it differs from the duration, which is the trace's."""
        return self.total(np.where(among, self._counted_ns, 0))


def place(groups: Groups, operations: list[Flow], traffic: list[Flow]) -> pd.DataFrame:
    """One row per group, precision that it uses and level, indexed by the group's position."""
    precisions = dict.fromkeys(flow.kind for flow in operations if flow.active.any())
    parts = [
        _place(groups, [flow for flow in operations if flow.kind == precision], level)
        for precision in precisions
        for level in traffic
    ]
    if not parts:
        return conform(None, POINTS)
    points = pd.concat(parts).sort_index(kind="stable")
    return points.assign(main=_is_main(points))[list(POINTS)].astype(POINTS)


def _place(groups: Groups, paths: list[Flow], level: Flow) -> pd.DataFrame:
    rate = sum_known(path.rate for path in paths)
    measured = ~np.isnan(rate) & ~np.isnan(level.rate)
    ops_per_s, bytes_per_s = groups.mean_among(rate, measured), groups.mean_among(level.rate, measured)
    peak, ceiling = _compute_roof(groups, paths, measured)
    bandwidth = groups.mean_among(level.peak, measured)
    with np.errstate(divide="ignore", invalid="ignore"):  # a kernel may move no bytes at a level
        intensity = ops_per_s / bytes_per_s
        memory_roof = intensity * bandwidth
    roof = np.minimum(peak, memory_roof)
    counted_ns = groups.counted_ns(measured)
    table = pd.DataFrame(
        {
            "precision": paths[0].kind,
            "level": level.kind,
            "ops": ops_per_s * counted_ns / 1e9,
            "bytes": bytes_per_s * counted_ns / 1e9,
            "ops_per_s": ops_per_s,
            "ops_per_byte": intensity,
            "roof_ops_per_s": roof,
            "share_of_roof": ratio(ops_per_s, roof),
            "roof": pd.Series(np.where(memory_roof < peak, level.label, ceiling)).where(~np.isnan(roof)),
            "compute_ceiling": ceiling,
            "peak_ops_per_s": peak,
            "peak_bytes_per_s": bandwidth,
            "duration_ns": groups.duration_ns(measured),
        }
    )
    return table[ops_per_s > 0]


def _compute_roof(groups: Groups, paths: list[Flow], measured: np.ndarray) -> tuple[Values, np.ndarray]:
    """Paths of one precision share the tensor cores, so their times at peak add. Named after the busiest path."""
    rates = np.array([groups.mean_among(np.nan_to_num(path.rate), measured) for path in paths])
    peaks = np.array([groups.mean_among(path.peak, measured) for path in paths])
    busy = np.where(rates > 0, ratio(rates, peaks), 0).sum(axis=0)
    return ratio(rates.sum(axis=0), busy), np.array([path.label for path in paths])[rates.argmax(axis=0)]


def _is_main(points: pd.DataFrame) -> np.ndarray:
    """The precision that keeps its pipe busiest, or with peaks unknown, the one with the most operations."""
    group = [points.index, points["level"].to_numpy()]
    busy = points["ops_per_s"] / points["peak_ops_per_s"]
    load = busy.where(busy.notna().groupby(group).transform("all"), points["ops_per_s"])
    load = load * np.where(points["precision"] == "fp16", FP16_DISCOUNT, 1)
    return (load.groupby(group).rank(method="first", ascending=False) == 1).to_numpy()
